/* Selectors: GLOB{KEY="VALUE",...}:STATISTIC. */
#ifndef CTR_SNAPSHOT_SELECTOR_H
#define CTR_SNAPSHOT_SELECTOR_H

#include "snapshot/statistic.h"

struct ctr_selector {
    const char *text;          /* as given */
    const char *glob;          /* folded */
    const char *const *labels; /* key, value, ..., NULL; itself NULL when there were no braces */
    struct ctr_statistic statistic;
    bool literal; /* the glob has no wildcard */
};

/* The selector's memory comes from the pool. The error gives the cause, without the text. */
int ctr_selector_parse(struct ctr_pool *pool, const char *text, struct ctr_selector *selector,
                       struct ctr_error *error);

bool ctr_selector_matches_name(const struct ctr_selector *selector, const char *name);

/* Name and labels match, and the series' kind has the statistic. */
bool ctr_selector_matches(const struct ctr_selector *selector, const struct ctr_series *series);

bool ctr_snapshot_has_match(const struct ctr_snapshot *snapshot,
                            const struct ctr_selector *selector);

/* Undoes \xNN, \\ and \" in place. Returns text. */
char *ctr_unescape(char *text);

#endif
