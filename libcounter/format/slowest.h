/*
 * The table in which a timer keeps its slowest spans of the recent past.
 *
 * It has a list of the slowest for each of the last few seconds, so that whoever looks once a
 * second misses none, and likewise for the last few minutes, for whoever looks only after a crash.
 * The lists are used in turn, and a place is written over only when a newer span needs it.
 *
 * A writer takes a place by compare-and-swap on its key, copies a span there, and then marks the
 * key as no longer busy. Other writers pass a busy place by, so one that is killed blocks nobody.
 * Readers ignore the keys. They copy each span, and skip it unless its check is right.
 */
#ifndef CTR_FORMAT_SLOWEST_H
#define CTR_FORMAT_SLOWEST_H

#include "format/layout.h"

#include <string.h>

#define CTR_SLOWEST 5         /* places in a list */
#define CTR_SLOWEST_PERIODS 3 /* lists for seconds, and as many again for minutes */
#define CTR_SLOWEST_PLACES (2 * CTR_SLOWEST_PERIODS * CTR_SLOWEST)
#define CTR_MAX_NOTE 95

struct ctr_layout_span {
    uint64_t check;
    int64_t time; /* of its end, in nanoseconds since the epoch */
    int64_t duration;
    int32_t pid;
    int32_t tid;
    char note[CTR_MAX_NOTE + 1]; /* padded with NULs */
};

/* Aligned to CTR_LAYOUT_LINE. Each list is CTR_SLOWEST places in a row, those of seconds first. */
struct ctr_layout_slowest {
    uint64_t keys[CTR_SLOWEST_PLACES]; /* writers only */
    uint64_t reserved[2];
    struct ctr_layout_span spans[CTR_SLOWEST_PLACES];
};

_Static_assert(sizeof(struct ctr_layout_span) == CTR_LAYOUT_LINE, "frozen");
_Static_assert(sizeof(struct ctr_layout_slowest) == 4096, "frozen");

/*
 * Where a timer's link to its table is among its histogram's rows[]: just after those of stripes.
 */
static inline uint32_t ctr_layout_slowest_link(const struct ctr_layout_header *header)
{
    return ctr_layout_stripes(header);
}

/* A hash of all that follows check. It is not 0 for a place that is all zeros. */
static inline uint64_t ctr_layout_span_check(const struct ctr_layout_span *span)
{
    uint64_t words[sizeof *span / sizeof(uint64_t)];
    uint64_t hash = 1;

    memcpy(words, span, sizeof words);
    for (size_t i = 1; i < sizeof words / sizeof *words; i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

#endif
