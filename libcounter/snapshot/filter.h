/* Which series are wanted. A zeroed filter, or NULL, wants all. */
#ifndef CTR_SNAPSHOT_FILTER_H
#define CTR_SNAPSHOT_FILTER_H

#include "snapshot/selector.h"

struct ctr_selectors {
    struct ctr_selector *items;
    size_t count, capacity;
};

struct ctr_words {
    const char **items;
    size_t count, capacity;
};

struct ctr_filter {
    struct ctr_selectors selectors; /* one must match, if there are any */
    struct ctr_selectors
        needed; /* or one of these: not asked for, but to work something out from */
    struct ctr_selectors narrowed; /* and one of these too, if there are any */
    struct ctr_selectors excluded; /* none may */
    struct ctr_words programs;     /* globs; one must match, if there are any */
    struct ctr_words labels;       /* KEY=GLOB; all must match */
    unsigned kinds;                /* a bit for each that is wanted; 0 for all */
    bool slowest;                  /* timers are to come with their slowest spans */
    bool overflows; /* a wanted name's overflow series is wanted, whatever labels are tested */
    struct ctr_pool pool;
};

/* Each copies its text. */
int ctr_filter_select(struct ctr_filter *filter, const char *selector, struct ctr_error *error);
int ctr_filter_need(struct ctr_filter *filter, const char *selector, struct ctr_error *error);
int ctr_filter_narrow(struct ctr_filter *filter, const char *selector, struct ctr_error *error);
int ctr_filter_exclude(struct ctr_filter *filter, const char *selector, struct ctr_error *error);
int ctr_filter_program(struct ctr_filter *filter, const char *glob, struct ctr_error *error);
int ctr_filter_label(struct ctr_filter *filter, const char *key_glob, struct ctr_error *error);

/* Adds kinds, by their names with commas between. */
int ctr_filter_kinds(struct ctr_filter *filter, const char *names, struct ctr_error *error);

/* Early tests, by which a source can pass over what ctr_snapshot_filter() would drop. */
bool ctr_filter_wants_program(const struct ctr_filter *filter, const char *program);
bool ctr_filter_wants_name(const struct ctr_filter *filter, const char *name);

/* Whether any of them does. */
bool ctr_selectors_match(const struct ctr_selectors *list, const struct ctr_series *series);

/* Whether it is the series in which a full family counts its further combinations of labels. */
bool ctr_is_overflow(const struct ctr_series *series);

/* Whether the filter wants a series, whatever program it is from. */
bool ctr_filter_wants(const struct ctr_filter *filter, const struct ctr_series *series);

/* Drops the series that are not wanted, and the origins and marks of unwanted programs. */
void ctr_snapshot_filter(struct ctr_snapshot *snapshot, const struct ctr_filter *filter);

void ctr_filter_release(struct ctr_filter *filter);

#endif
