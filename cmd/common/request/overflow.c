/* Fetches, reports and hides overflow series. */
#include "common/request/overflow.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "format/name.h"

#include <string.h>

static bool is_overflow(const struct ctr_series *series)
{
    for (const char *const *label = series->labels; *label; label += 2)
        if (strcmp(label[1], CTR_OVERFLOW_LABEL) != 0)
            return false;
    return *series->labels != NULL;
}

void need_overflows(struct ctr_filter *filter)
{
    each_pointer(selector, filter->selectors) {
        struct text overflow = {0};
        struct ctr_error ignored; /* its parts come from a selector that has parsed */

        if (!selector->test_count)
            continue;
        text_printf(&overflow, "%s{\"", selector->glob);
        text_add_escaped(&overflow, selector->tests[0].key, "\"");
        text_add(&overflow, "\"=" CTR_OVERFLOW_LABEL "}");
        ctr_filter_need(filter, overflow.data, &ignored);
        text_release(&overflow);
    }
}

static bool tests_labels_of(const struct ctr_selector *selector, const char *name)
{
    return selector->test_count && ctr_selector_matches_name(selector, name);
}

static bool tells_labels_apart(const struct request *request, const char *name)
{
    each_pointer(selector, request->filter.selectors)
        if (tests_labels_of(selector, name))
            return true;
    each_item(expression, request->expressions)
        each_term(term, expression)
            if (tests_labels_of(&term->selector, name))
                return true;
    return request->by.count > 0;
}

void warn_of_overflows(struct ctr_snapshot *snapshot, const struct request *request)
{
    ctr_each_series(series, snapshot) {
        if (!series->reading.value || !is_overflow(series))
            continue;
        bool incomplete = tells_labels_apart(request, series->name);

        /* One sum over all labels is exact, and shows nothing that needs explaining. */
        if (incomplete || !request->adds_labels)
            must_succeed(ctr_snapshot_warn(snapshot, incomplete,
                                           "%s: %s has too many combinations of labels, so the "
                                           "later ones count as " CTR_OVERFLOW_LABEL,
                                           series->origin->program, series->name));
    }
}

static bool are_kin(const struct ctr_series *a, const struct ctr_series *b)
{
    return a->origin == b->origin && !strcmp(a->name, b->name);
}

void drop_unused_overflows(struct ctr_snapshot *snapshot)
{
    struct ctr_series *all = snapshot->series;
    size_t count = snapshot->series_count;
    bool any = false;

    for (size_t i = 0; i < count; i++) {
        if (all[i].reading.value || !is_overflow(&all[i]))
            continue;
        if ((i > 0 && are_kin(&all[i], &all[i - 1])) ||
            (i + 1 < count && are_kin(&all[i], &all[i + 1]))) {
            all[i].origin = NULL;
            any = true;
        }
    }
    if (any)
        ctr_snapshot_drop(snapshot);
}
