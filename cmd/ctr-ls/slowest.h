/* ctr-ls --slowest: a row for each of the slowest spans of each timer. */
#ifndef CTR_LS_SLOWEST_H
#define CTR_LS_SLOWEST_H

#include "common/print/output.h"

#define SLOWEST_COLUMNS "PROGRAM,PID,TID,NAME,TIME,DURATION,NOTE"

extern const struct column slowest_columns[];

/* The snapshot must hold only timers. Warns of those that have counted spans, but list none. */
void print_slowest(struct output *output, struct ctr_snapshot *snapshot);

#endif
