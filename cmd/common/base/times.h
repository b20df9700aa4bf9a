/*
 * Reads times, as nanoseconds since the epoch. An error points at the place in the text, and shows
 * a form that would do.
 */
#ifndef COMMON_BASE_TIMES_H
#define COMMON_BASE_TIMES_H

#include "snapshot/error.h"

#include <stdint.h>

/* A time in a file: RFC 3339, which may have a space for its T. It must give its zone. */
int parse_time(const char *text, int64_t *time, struct ctr_error *error);

/*
 * A time as people type it; libcounter-query(7) has the forms. One with no zone is local, and is
 * refused if the clocks changed so that it came twice or never. A bare time of day is the first
 * such after the time `after`; or, if that is 0, the latest such until now.
 */
int parse_typed_time(const char *text, int64_t now, int64_t after, int64_t *time,
                     struct ctr_error *error);

/*
 * The first time after one at which the local clock shows a whole multiple of a step. Where the
 * clocks skip that, as some zones skip a midnight, it is when they do.
 */
int64_t next_local_multiple(int64_t time, int64_t step);

#endif
