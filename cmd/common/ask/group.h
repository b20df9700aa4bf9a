/*
 * Adds up selectors, as ctr-get does: over processes and labels, but apart for each group. A group
 * is a program, or all programs, with one value for each of the request's "by" keys.
 */
#ifndef COMMON_ASK_GROUP_H
#define COMMON_ASK_GROUP_H

#include "common/ask/row.h"

struct group {
    const char *program;             /* "" if the request adds up all programs */
    const struct ctr_origin *origin; /* that of one of its series, or NULL if it is empty */
    const char *const *labels;       /* only those of the "by" keys */
    struct selector_sum *sums;       /* one for each selector */
    const struct group *whole;       /* the same program's, with no regard to labels */
    bool has_counted;                /* in a whole: one of the selectors' counts is above 0 */
};

/* A zeroed one is empty. Add the selectors, and then add up an answer. */
struct groups {
    LIST(const struct ctr_selector *) selectors;
    LIST(struct group *) list; /* by program, then labels */
    const struct answer *answer;
    const struct request *request;
    struct ctr_pool pool;

    /* The same selectors are added up in each of the answer's earlier ones. */
    LIST(struct groups) earlier;
    const struct groups *latest; /* those of the answer itself */
    int64_t ago;                 /* how long before that these are; 0 for a moment of a trend */
};

/* Adds the selectors of the request's expressions. */
void groups_select_terms(struct groups *groups, const struct request *request);

/*
 * Makes the groups, which point into the answer and may add warnings to it. If all series are in
 * one, it exists though it be empty. The error names a selector; it is -ENOTUNIQ for several names.
 */
int groups_add_up(struct groups *groups, struct answer *answer, const struct request *request,
                  struct ctr_error *error);

/* The groups of the range so long before, or NULL if it was not asked for. 0 gives these. */
const struct groups *groups_before(const struct groups *groups, int64_t ago);

/* The group of the same program and labels as one of other groups, or NULL. */
const struct group *groups_find(const struct groups *groups, const struct group *like);

/* Any group of the same program, or NULL. */
const struct group *groups_find_program(const struct groups *groups, const struct group *like);

/* The sum of one of the selectors. Its series is the first match, or NULL if there was none. */
struct row group_row(const struct groups *groups, const struct group *group,
                     const struct ctr_selector *selector);

/* A series in the group that has the selector's name, whether or not it has its labels; or NULL. */
const struct ctr_series *group_namesake(const struct groups *groups, const struct group *group,
                                        const struct ctr_selector *selector);

/* Adds up a snapshot's series of one program and name that agree in the labels of these keys. */
void merge_by_labels(struct ctr_snapshot *snapshot, const struct ctr_words *keys);

void groups_release(struct groups *groups);

#endif
