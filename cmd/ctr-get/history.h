/* ctr-get --history: a line for each of countd's samples, or steps, with a number for each item. */
#ifndef CTR_GET_HISTORY_H
#define CTR_GET_HISTORY_H

#include "ctr-get/get.h"

/* Returns the exit status. */
int print_history(struct get_options *options);

#endif
