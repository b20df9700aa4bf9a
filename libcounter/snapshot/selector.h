/* Selectors, GLOB{KEY="VALUE",...}:STATISTIC, which say which series and which of their numbers. */
#ifndef CTR_SNAPSHOT_SELECTOR_H
#define CTR_SNAPSHOT_SELECTOR_H

#include "snapshot/statistic.h"

/* One condition in a selector's braces. */
struct ctr_label_test {
    const char *key, *value;
    bool is_glob; /* ~ or !~ */
    bool negated; /* != or !~ */
};

struct ctr_selector {
    const char *text; /* as given */
    const char *glob; /* folded */
    bool literal;     /* the glob has no wildcard */
    size_t prefix;    /* if its only wildcard is a * at the end, the length before that; else 0 */

    const struct ctr_label_test *tests; /* all must pass */
    size_t test_count;
    bool unlabelled; /* the braces were empty, which asks for a series with no labels */

    /* For reading it as one series' name, which it can be only if all its tests are =. */
    const char *const *labels; /* key, value, ..., NULL; itself NULL when there were no braces */
    bool has_label_patterns;   /* some test is not =, and so is not among the labels */

    struct ctr_statistic statistic;
    /*
     * :min, :max and :mean take in gauges too. Not for any glob, so that '*:max' stays a
     * histograms' matter.
     */
    bool gauge_extremes;
};

/* The selector's memory comes from the pool. The error gives the cause, without the text. */
int ctr_selector_parse(struct ctr_pool *pool, const char *text, struct ctr_selector *selector,
                       struct ctr_error *error);

bool ctr_selector_matches_name(const struct ctr_selector *selector, const char *name);

/*
 * The tools set this, so that a test on a C++ symbol also takes its name as that is in the source.
 * It gives that name to free(), or NULL. The library itself has no demangler, and leaves it NULL.
 */
extern char *(*ctr_demangler)(const char *symbol, bool with_parameters);

/* value is NULL for a missing label, which fails an = and is empty to the other operators. */
bool ctr_label_test_passes(const struct ctr_label_test *test, const char *value);

/* Whether a series of that kind has the selector's statistic. */
bool ctr_selector_applies(const struct ctr_selector *selector, enum ctr_kind kind);

/* Name and labels match, and the series' kind has the statistic. */
bool ctr_selector_matches(const struct ctr_selector *selector, const struct ctr_series *series);

bool ctr_snapshot_has_match(const struct ctr_snapshot *snapshot,
                            const struct ctr_selector *selector);

/* As fnmatch(), but text such as "worker[1]" also matches itself. */
bool ctr_glob_matches(const char *glob, const char *text);

/* How many bytes come before the first of the stops that is outside a selector's braces. */
size_t ctr_span_outside_braces(const char *text, const char *stops);

/* Undoes \xNN, \\ and \" in place. Returns text. */
char *ctr_unescape(char *text);

#endif
