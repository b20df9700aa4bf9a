/*
 * Lists of a timer's slowest spans. A list is always in order, the slowest first, and has no span
 * twice. An arena keeps the CTR_SLOWEST slowest of each second and minute, so only that many at the
 * start of a list are sure to be the slowest of all; the others may be of a part of its time.
 */
#ifndef CTR_SNAPSHOT_SLOWEST_H
#define CTR_SNAPSHOT_SLOWEST_H

#include "format/slowest.h"
#include "snapshot/pool.h"

#include <stdbool.h>

struct ctr_slow_span {
    int64_t time; /* of its end, in nanoseconds since the epoch */
    int64_t duration;
    int64_t pid, tid;
    const char *note; /* "" if it has none */
};

/* A zeroed one is empty. */
struct ctr_slowest {
    struct ctr_slow_span *spans;
    size_t count; /* at most CTR_SLOWEST_PLACES */
};

bool ctr_slowest_has(struct ctr_slowest list, const struct ctr_slow_span *span);

/*
 * Adds a span to a list that has room for so many, and drops the fastest if it was full. The note
 * is not copied. Returns the span's place, or NULL if it is too fast or was there already.
 */
struct ctr_slow_span *ctr_slowest_insert(struct ctr_slowest *list, size_t room,
                                         const struct ctr_slow_span *span);

/* Keeps only the spans that ended after a time. */
void ctr_slowest_keep_after(struct ctr_slowest *list, int64_t time);

/*
 * Makes a list point to a copy in the pool, whose notes are valid UTF-8. False if memory ran out.
 */
bool ctr_slowest_copy(struct ctr_pool *pool, struct ctr_slowest *list);

#endif
