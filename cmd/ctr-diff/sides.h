/* The two snapshots to compare, and what it means to compare them. */
#ifndef CTR_DIFF_SIDES_H
#define CTR_DIFF_SIDES_H

#include "common/request/answer.h"
#include "ctr-diff/change.h"
#include "ctr-diff/compatibility.h"

#define RANGE_AGAINST_TOTALS "one side holds increases over a window, and the other totals"

struct sides {
    /* The command sets these. */
    struct request *request;
    bool has_limits;      /* a file that is damaged or empty is trouble, and not just a warning */
    bool require_success; /* so is one whose command is not known to have succeeded */
    bool allow_failure, ignore_missing;
    enum sides_kind {
        SIDES_SAVED,       /* files */
        SIDES_AGAINST_NOW, /* files, and the present */
        SIDES_ENDS,        /* the totals at the start and at the end of one range of time */
        SIDES_RANGES,      /* what happened in an earlier range, and in a later one */
        SIDES_PAIRED,      /* the runs of two commands, which were made in pairs */
    } kind;

    struct ctr_snapshot before, after; /* filtered, merged by program and sorted */
    struct ctr_snapshot increase;      /* likewise: what happened between the ends of a range */
    struct coverage before_coverage, after_coverage; /* of a side that is from a history */
    struct compatibility compatibility;
};

/* Reads the paths in before, and has the request answered for all else. Dies in trouble. */
void sides_read(struct sides *sides, const struct ctr_words *before);

/* Leaves each side with the series that the request wants, and the losses that bear on them. */
void sides_filter(struct sides *sides);

/* Applies the request's --by and -x to both sides. Dies in trouble. */
void sides_shape(struct sides *sides);

/*
 * How a statistic moved between a series of each side, one of which may be NULL. Between ranges of
 * time, BEFORE is scaled to AFTER's length. At the ends of one, AFTER describes what happened in
 * it.
 */
struct change sides_measure(struct ctr_pool *pool, const struct sides *sides,
                            const struct ctr_series *before, const struct ctr_series *after,
                            struct ctr_statistic statistic);

/* The same for two sums, of the series that sides_measure() has put in their parts' changes. */
struct change sides_measure_sum(struct ctr_pool *pool, const struct sides *sides,
                                const struct ctr_series *before, const struct ctr_series *after,
                                struct ctr_statistic statistic);

/* Whether AFTER has the statistic from what happened between the ends of a range. */
bool is_of_range_alone(const struct sides *sides, const struct ctr_series *series,
                       struct ctr_statistic statistic);

/* Whether only AFTER has the program, so that there is nothing to compare it with. */
bool is_new_program(const struct sides *sides, const char *program);
bool sides_share_program(const struct sides *sides);

/* Adds "matches no series", and what the selector might have meant. */
void text_add_no_match(struct text *text, const struct sides *sides,
                       const struct ctr_selector *selector);

void sides_release(struct sides *sides);

#endif
