/* Sorts an answer's series into groups, and adds them up there. */
#include "common/ask/group.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "format/name.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LABEL_WORDS (2 * CTR_MAX_LABELS + 1)

struct selector_sum {
    struct ctr_series parts[ANSWER_PARTS]; /* the name is NULL where nothing matched */
    const struct ctr_series *namesake;
};

struct grouping {
    struct groups *groups;
    struct answer *answer;
    const struct request *request;
    void *index;          /* the groups, for tsearch() */
    struct group *latest; /* that of the last series, and so most often of the next */
};

static bool has_key(const struct ctr_words *keys, const char *key)
{
    each_item(each, *keys)
        if (!strcmp(each, key))
            return true;
    return false;
}

/* Returns how many words it has kept, before the NULL. */
static size_t keep_labels(const char *kept[MAX_LABEL_WORDS], const char *const *labels,
                          const struct ctr_words *keys)
{
    size_t count = 0;

    for (; *labels; labels += 2) {
        if (!has_key(keys, labels[0]))
            continue;
        kept[count++] = labels[0];
        kept[count++] = labels[1];
    }
    kept[count] = NULL;
    return count;
}

void merge_by_labels(struct ctr_snapshot *snapshot, const struct ctr_words *keys)
{
    ctr_each_series(series, snapshot) {
        const char *kept[MAX_LABEL_WORDS];
        size_t count = keep_labels(kept, series->labels, keys);

        /* Values are never added up, so they stay apart. */
        if (!series->is_value)
            series->labels =
                must(ctr_pool_copy(&snapshot->pool, kept, (count + 1) * sizeof(*kept)));
    }
    must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM));
}

/* A program's whole, which has NULL for its labels, comes before its groups. */
static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = strcmp(a->program, b->program);

    if (order)
        return order;
    if (!a->labels || !b->labels)
        return (a->labels != NULL) - (b->labels != NULL);
    return ctr_labels_compare(a->labels, b->labels);
}

static int compare_group_pointers(const void *a, const void *b)
{
    return compare_groups(*(const struct group *const *)a, *(const struct group *const *)b);
}

/* Makes the group if it is new. */
static struct group *find_group(struct grouping *grouping, const char *program,
                                const char *const *labels)
{
    struct groups *groups = grouping->groups;
    struct group key = {program, .labels = labels};
    struct group **found = tfind(&key, &grouping->index, compare_groups);

    if (found)
        return *found;
    size_t size = groups->selectors.count * sizeof(*key.sums);
    struct group *group = must(ctr_pool_copy(&groups->pool, &key, sizeof(key)));

    group->sums = memset(must(ctr_pool_alloc(&groups->pool, size)), 0, size);
    if (labels) {
        group->labels = must((void *)ctr_labels_copy(&groups->pool, labels));
        group->whole = find_group(grouping, program, NULL);
        APPEND(&groups->list, group);
    }
    must(tsearch(group, &grouping->index, compare_groups));
    return group;
}

/* With --by code, the selector a{code="500"} is about that one group, and not 0 in all others. */
static bool concerns_group(const struct ctr_selector *selector, const struct ctr_words *keys,
                           const char *const *labels)
{
    for (size_t i = 0; i < selector->test_count; i++) {
        const struct ctr_label_test *test = &selector->tests[i];

        if (has_key(keys, test->key) &&
            !ctr_label_test_passes(test, ctr_label_value(labels, test->key)))
            return false;
    }
    return true;
}

static int add_series(struct grouping *grouping, size_t index, enum answer_part part,
                      const struct ctr_series *series, struct ctr_error *error)
{
    const struct request *request = grouping->request;
    const struct ctr_selector *selector = grouping->groups->selectors.items[index];
    const char *program = request->across_programs ? "" : series->origin->program;
    const char *labels[MAX_LABEL_WORDS];
    struct ctr_error cause;

    keep_labels(labels, series->labels, &request->by);
    if (!concerns_group(selector, &request->by, labels)) {
        if (part != ANSWER_START)
            find_group(grouping, program, NULL)->sums[index].namesake = series;
        return 0;
    }
    struct group *group = grouping->latest;

    if (!group || compare_groups(group, &(struct group){program, .labels = labels}))
        group = find_group(grouping, program, labels);
    struct selector_sum *sum = &group->sums[index];

    grouping->latest = group;
    group->origin = series->origin;
    if (part != ANSWER_START) {
        sum->namesake = series;
        group->whole->sums[index].namesake = series;
    }
    if (!is_gauge(series) && series->reading.value)
        ((struct group *)group->whole)->has_counted = true;
    if (!ctr_selector_matches(selector, series))
        return 0;
    if (sum->parts[part].name && is_gauge(series) && ctr_statistic_is_extreme(selector->statistic))
        must_succeed(ctr_snapshot_warn(
            answer_values(grouping->answer),
            "'%s' adds up several gauges' extremes, which may have come at different times",
            selector->text));
    int result = ctr_total_add(&grouping->groups->pool, &sum->parts[part], series,
                               request->several_names, &cause);

    return result ? ctr_fail(error, -result, "'%s': %s", selector->text, cause.text) : 0;
}

static int add_part(struct grouping *grouping, enum answer_part part, struct ctr_error *error)
{
    const struct groups *groups = grouping->groups;

    ctr_each_series(series, answer_part(grouping->answer, part)) {
        for (size_t i = 0; i < groups->selectors.count; i++) {
            const struct ctr_selector *selector = groups->selectors.items[i];

            if (!ctr_selector_matches_name(selector, series->name) ||
                !ctr_selector_applies(selector, series->kind))
                continue;
            int result = add_series(grouping, i, part, series, error);

            if (result)
                return result;
        }
    }
    return 0;
}

void groups_select_terms(struct groups *groups, const struct request *request)
{
    each_item(expression, request->expressions)
        each_term(term, expression)
            APPEND(&groups->selectors, &term->selector);
}

static int add_up_answer(struct groups *groups, struct answer *answer,
                         const struct request *request, struct ctr_error *error)
{
    struct grouping grouping = {groups, answer, request};
    int result = 0;

    groups->answer = answer;
    groups->request = request;
    if (request->across_programs && !request->by.count)
        find_group(&grouping, "", (const char *const[]){NULL});
    for (enum answer_part part = 0; part < ANSWER_PARTS && !result; part++)
        result = add_part(&grouping, part, error);
    tdestroy(grouping.index, leave_to_pool);
    if (groups->list.count)
        qsort(groups->list.items, groups->list.count, sizeof(*groups->list.items),
              compare_group_pointers);
    return result;
}

int groups_add_up(struct groups *groups, struct answer *answer, const struct request *request,
                  struct ctr_error *error)
{
    int result = add_up_answer(groups, answer, request, error);

    groups->latest = groups;
    for (size_t i = 0; i < answer->earlier.count && !result; i++) {
        struct groups earlier = {.latest = groups};

        if (i < request->earlier.count)
            earlier.ago = request->earlier.items[i];
        each_item(selector, groups->selectors)
            APPEND(&earlier.selectors, selector);
        result = add_up_answer(&earlier, &answer->earlier.items[i], request, error);
        APPEND(&groups->earlier, earlier);
    }
    return result;
}

const struct groups *groups_before(const struct groups *groups, int64_t ago)
{
    if (!ago)
        return groups;
    each_pointer(earlier, groups->latest->earlier)
        if (earlier->ago == groups->ago + ago)
            return earlier;
    return NULL;
}

static int compare_programs(const void *a, const void *b)
{
    return strcmp((*(const struct group *const *)a)->program,
                  (*(const struct group *const *)b)->program);
}

static const struct group *search(const struct groups *groups, const struct group *like,
                                  int (*compare)(const void *, const void *))
{
    if (!groups->list.count)
        return NULL;
    struct group *const *found = bsearch(&like, groups->list.items, groups->list.count,
                                         sizeof(*groups->list.items), compare);

    return found ? *found : NULL;
}

const struct group *groups_find(const struct groups *groups, const struct group *like)
{
    return search(groups, like, compare_group_pointers);
}

const struct group *groups_find_program(const struct groups *groups, const struct group *like)
{
    return search(groups, like, compare_programs);
}

static const struct selector_sum *sum_of(const struct groups *groups, const struct group *group,
                                         const struct ctr_selector *selector)
{
    size_t index = 0;

    while (index < groups->selectors.count && groups->selectors.items[index] != selector)
        index++;
    assert(index < groups->selectors.count);
    return &group->sums[index];
}

struct row group_row(const struct groups *groups, const struct group *group,
                     const struct ctr_selector *selector)
{
    const struct ctr_series *parts = sum_of(groups, group, selector)->parts;
    /* The start is there even if nothing matched then: a gauge that is new has risen from zero. */
    struct row row = {groups->answer, .statistic = selector->statistic,
                      .start = &parts[ANSWER_START].reading};

    if (parts[ANSWER_INCREASE].name) {
        row.series = &parts[ANSWER_INCREASE];
        row.increase = &row.series->reading;
    }
    if (parts[ANSWER_PRESENT].name) {
        row.series = &parts[ANSWER_PRESENT];
        row.present = &row.series->reading;
    }
    return row;
}

const struct ctr_series *group_namesake(const struct groups *groups, const struct group *group,
                                        const struct ctr_selector *selector)
{
    return sum_of(groups, group, selector)->namesake;
}

void groups_release(struct groups *groups)
{
    each_pointer(earlier, groups->earlier)
        groups_release(earlier);
    free(groups->earlier.items);
    free(groups->selectors.items);
    free(groups->list.items);
    ctr_pool_release(&groups->pool);
    *groups = (struct groups){0};
}
