/* Updates from standard input, one a line. Each counts as soon as its line has arrived. */
#ifndef CTR_PUT_LINES_H
#define CTR_PUT_LINES_H

#include "ctr-put/target.h"

/* Reads to the end. Warns of each bad line and goes on; returns whether every line counted. */
bool put_lines(struct put_target *target);

#endif
