/* The two snapshots to compare, and what it means to compare them. */
#ifndef CTR_DIFF_SIDES_H
#define CTR_DIFF_SIDES_H

#include "common/request/answer.h"
#include "ctr-diff/change.h"
#include "snapshot/join.h"

#define RANGE_AGAINST_TOTALS "one side holds increases over a window, and the other totals"

enum mismatch { MISMATCH_NONE, MISMATCH_RESTARTED, MISMATCH_ENDED, MISMATCH_FEWER };

struct program_mismatch {
    const char *program;
    enum mismatch mismatch;
};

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

    LIST(struct program_mismatch) mismatches; /* in order of program; one for each at most */
    LIST(const char *) uneven; /* programs whose files, on one side, differ in their runs */
};

/* The series that a pair is about: AFTER's, if it has one. */
static inline const struct ctr_series *paired_series(const struct ctr_join *join)
{
    return join->right ? join->right : join->left;
}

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

bool has_program(const struct ctr_snapshot *side, const char *program);

/* Whether only AFTER has the program, so that there is nothing to compare it with. */
bool is_new_program(const struct sides *sides, const char *program);
bool sides_share_program(const struct sides *sides);

/* Adds "matches no series", and what the selector might have meant. */
void text_add_no_match(struct text *text, const struct sides *sides,
                       const struct ctr_selector *selector);

/* Call it once the sides are sorted, and before merging, while processes can be told apart. */
void find_mismatches(struct sides *sides);

/* The mismatch that touches one series, which one side may lack. */
enum mismatch series_mismatch(const struct sides *sides, const struct ctr_series *before,
                              const struct ctr_series *after);

/* What follows a program's name, as in "has ended since BEFORE". */
const char *mismatch_phrase(enum mismatch mismatch);

/* If so, merging has kept only the sum of the files' medians. */
bool has_uneven_runs(const struct sides *sides, const char *program);

/*
 * Why a program's counts of basic blocks cannot be judged, to free(); or NULL if they can. BEFORE
 * matters only to a limit on the change.
 */
char *fault_in_builds(const struct sides *sides, const char *program, bool on_change);

void sides_release(struct sides *sides);

#endif
