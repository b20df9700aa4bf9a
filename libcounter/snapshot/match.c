/* Holds series against selectors. */
#include "snapshot/selector.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

char *(*ctr_demangler)(const char *symbol, bool with_parameters);

bool ctr_glob_matches(const char *glob, const char *text)
{
    return !strcmp(glob, text) || !fnmatch(glob, text, 0);
}

bool ctr_selector_matches_name(const struct ctr_selector *selector, const char *name)
{
    if (selector->literal)
        return !strcmp(selector->glob, name);
    if (selector->prefix)
        return !strncmp(selector->glob, name, selector->prefix);
    return !fnmatch(selector->glob, name, 0);
}

static bool matches_text(const struct ctr_label_test *test, const char *text)
{
    return test->is_glob ? ctr_glob_matches(test->value, text) : !strcmp(test->value, text);
}

static bool matches_source_name(const struct ctr_label_test *test, const char *value,
                                bool with_parameters)
{
    if (!ctr_demangler || value[0] != '_')
        return false;
    char *name = ctr_demangler(value, with_parameters);
    bool matches = name && matches_text(test, name);

    free(name);
    return matches;
}

bool ctr_label_test_passes(const struct ctr_label_test *test, const char *value)
{
    if (!value && !test->is_glob && !test->negated)
        return false;
    if (!value)
        value = "";
    bool matches = matches_text(test, value) || matches_source_name(test, value, false) ||
                   matches_source_name(test, value, true);

    return matches != test->negated;
}

static bool matches_labels(const struct ctr_selector *selector, const char *const *labels)
{
    if (selector->unlabelled)
        return !*labels;
    for (size_t i = 0; i < selector->test_count; i++)
        if (!ctr_label_test_passes(&selector->tests[i],
                                   ctr_label_value(labels, selector->tests[i].key)))
            return false;
    return true;
}

bool ctr_selector_applies(const struct ctr_selector *selector, enum ctr_kind kind)
{
    if (kind == CTR_KIND_GAUGE && ctr_statistic_describes_level(selector->statistic))
        return selector->gauge_extremes;
    return ctr_statistic_applies(selector->statistic, kind);
}

bool ctr_selector_matches(const struct ctr_selector *selector, const struct ctr_series *series)
{
    return ctr_selector_matches_name(selector, series->name) &&
           matches_labels(selector, series->labels) && ctr_selector_applies(selector, series->kind);
}

bool ctr_snapshot_has_match(const struct ctr_snapshot *snapshot,
                            const struct ctr_selector *selector)
{
    ctr_each_series(series, snapshot)
        if (ctr_selector_matches(selector, series))
            return true;
    return false;
}
