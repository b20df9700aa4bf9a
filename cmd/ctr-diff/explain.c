/* Says what a selector that matched nothing on either side might have meant. */
#include "common/format/names.h"
#include "ctr-diff/diff.h"

static const struct ctr_series *find_namesake(const struct ctr_snapshot *snapshot,
                                              const struct ctr_selector *selector)
{
    ctr_each_series(series, snapshot)
        if (ctr_selector_matches_name(selector, series->name))
            return series;
    return NULL;
}

char *explain_no_match(const struct sides *sides, const struct ctr_selector *selector)
{
    const struct ctr_snapshot *snapshot =
        sides->after.series_count ? &sides->after : &sides->before;
    const struct ctr_series *namesake = find_namesake(snapshot, selector);
    const char *nearest = namesake ? NULL : nearest_name(snapshot, selector);
    struct text hint = {0};

    text_add(&hint, "");
    if (nearest) {
        text_printf(&hint, ": did you mean %s?", nearest);
    } else if (namesake && !ctr_statistic_applies(selector->statistic, namesake->kind)) {
        text_printf(&hint, ": %s is a %s", namesake->name, ctr_kind_name(namesake->kind));
    } else if (namesake) {
        text_add(&hint, ": there is ");
        text_add_name(&hint, namesake, (struct ctr_statistic){0});
    }
    return hint.data;
}
