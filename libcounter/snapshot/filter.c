/* Builds and applies filters. */
#include "snapshot/filter.h"

#include "format/name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int add_selector(struct ctr_filter *filter, struct ctr_selectors *list, const char *text,
                        struct ctr_error *error)
{
    struct ctr_selector *items =
        ctr_grow(list->items, list->count, &list->capacity, sizeof(*items));

    if (!items)
        return ctr_fail_system(error, ENOMEM);
    list->items = items;
    int result = ctr_selector_parse(&filter->pool, text, &items[list->count], error);

    if (result)
        return result;
    if (filter->kinds & 1U << CTR_KIND_GAUGE)
        items[list->count].gauge_extremes = true;
    list->count++;
    return 0;
}

static int add_word(struct ctr_filter *filter, struct ctr_words *list, const char *text,
                    struct ctr_error *error)
{
    const char **items = ctr_grow(list->items, list->count, &list->capacity, sizeof(*items));

    if (!items)
        return ctr_fail_system(error, ENOMEM);
    list->items = items;
    items[list->count] = ctr_pool_text(&filter->pool, text);
    if (!items[list->count])
        return ctr_fail_system(error, ENOMEM);
    list->count++;
    return 0;
}

int ctr_filter_select(struct ctr_filter *filter, const char *selector, struct ctr_error *error)
{
    return add_selector(filter, &filter->selectors, selector, error);
}

int ctr_filter_need(struct ctr_filter *filter, const char *selector, struct ctr_error *error)
{
    return add_selector(filter, &filter->needed, selector, error);
}

int ctr_filter_narrow(struct ctr_filter *filter, const char *selector, struct ctr_error *error)
{
    return add_selector(filter, &filter->narrowed, selector, error);
}

int ctr_filter_exclude(struct ctr_filter *filter, const char *selector, struct ctr_error *error)
{
    return add_selector(filter, &filter->excluded, selector, error);
}

int ctr_filter_program(struct ctr_filter *filter, const char *glob, struct ctr_error *error)
{
    return add_word(filter, &filter->programs, glob, error);
}

int ctr_filter_label(struct ctr_filter *filter, const char *key_glob, struct ctr_error *error)
{
    if (!strchr(key_glob, '=') || *key_glob == '=')
        return ctr_fail(error, EINVAL, "expected KEY=GLOB, such as code='5*'");
    return add_word(filter, &filter->labels, key_glob, error);
}

int ctr_filter_kinds(struct ctr_filter *filter, const char *names, struct ctr_error *error)
{
    char *rest = ctr_pool_copy(&filter->pool, names, strlen(names) + 1);

    if (!rest)
        return ctr_fail_system(error, ENOMEM);
    while (rest) {
        const char *name = strsep(&rest, ",");
        enum ctr_kind kind = ctr_kind_named(name + strspn(name, " "));

        if (!kind)
            return ctr_fail(error, EINVAL, "expected counter, gauge, histogram or timer");
        filter->kinds |= 1U << kind;
    }
    if (filter->kinds & 1U << CTR_KIND_GAUGE)
        for (size_t i = 0; i < filter->selectors.count; i++)
            filter->selectors.items[i].gauge_extremes = true;
    return 0;
}

bool ctr_filter_wants_program(const struct ctr_filter *filter, const char *program)
{
    for (size_t i = 0; filter && i < filter->programs.count; i++)
        if (ctr_glob_matches(filter->programs.items[i], program))
            return true;
    return !filter || !filter->programs.count;
}

static bool wants_any_name(const struct ctr_filter *filter)
{
    return !filter->selectors.count && !filter->needed.count;
}

static bool any_has_name(const struct ctr_selectors *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (ctr_selector_matches_name(&list->items[i], name))
            return true;
    return false;
}

bool ctr_filter_wants_name(const struct ctr_filter *filter, const char *name)
{
    return !filter || wants_any_name(filter) || any_has_name(&filter->selectors, name) ||
           any_has_name(&filter->needed, name);
}

bool ctr_selectors_match(const struct ctr_selectors *list, const struct ctr_series *series)
{
    for (size_t i = 0; i < list->count; i++)
        if (ctr_selector_matches(&list->items[i], series))
            return true;
    return false;
}

static bool has_label(const char *const *labels, const char *key_glob)
{
    size_t length = strcspn(key_glob, "=");

    for (; *labels; labels += 2)
        if (!strncmp(*labels, key_glob, length) && !(*labels)[length])
            return ctr_glob_matches(key_glob + length + 1, labels[1]);
    return false;
}

bool ctr_is_overflow(const struct ctr_series *series)
{
    for (const char *const *label = series->labels; *label; label += 2)
        if (strcmp(label[1], CTR_OVERFLOW_LABEL) != 0)
            return false;
    return *series->labels != NULL;
}

bool ctr_filter_wants(const struct ctr_filter *filter, const struct ctr_series *series)
{
    if (!filter)
        return true;
    if (filter->kinds && !(filter->kinds & 1U << series->kind))
        return false;
    if (filter->narrowed.count && !ctr_selectors_match(&filter->narrowed, series))
        return false;
    if (filter->overflows && ctr_is_overflow(series))
        return ctr_filter_wants_name(filter, series->name);
    for (size_t i = 0; i < filter->labels.count; i++)
        if (!has_label(series->labels, filter->labels.items[i]))
            return false;
    if (ctr_selectors_match(&filter->excluded, series))
        return false;
    return wants_any_name(filter) || ctr_selectors_match(&filter->selectors, series) ||
           ctr_selectors_match(&filter->needed, series);
}

void ctr_snapshot_filter(struct ctr_snapshot *snapshot, const struct ctr_filter *filter)
{
    ctr_each_origin(origin, snapshot)
        if (!ctr_filter_wants_program(filter, origin->program))
            origin->dropped = true;
    ctr_each_series(series, snapshot)
        if (!ctr_filter_wants(filter, series))
            series->origin = NULL;
    ctr_snapshot_drop(snapshot);
}

void ctr_filter_release(struct ctr_filter *filter)
{
    free(filter->selectors.items);
    free(filter->needed.items);
    free(filter->narrowed.items);
    free(filter->excluded.items);
    free(filter->programs.items);
    free(filter->labels.items);
    ctr_pool_release(&filter->pool);
    *filter = (struct ctr_filter){0};
}
