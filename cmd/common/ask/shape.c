/* Filters an answer, turns expressions into series, and applies --by. */
#include "common/ask/shape.h"

#include "common/ask/evaluate.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/request/losses.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <stdio.h>

static void add_derived(struct ctr_snapshot *derived, const struct group *group, const char *name,
                        const char *help, struct number number)
{
    struct ctr_origin origin = *group->origin;
    struct ctr_series series = {
        .reading.value = derived_value(number),
        .name = name,
        .labels = group->labels,
        .help = help,
        .kind = CTR_KIND_GAUGE,
        .is_value = true,
        .is_derived = true,
        .is_time = number.unit == UNIT_NANOSECONDS,
    };

    /* This origin will be merged with the real one, so it must add nothing to that. */
    ctr_origin_keep_identity(&origin);
    series.origin = must(ctr_snapshot_add_origin(derived, &origin));
    must(ctr_snapshot_add_series(derived, &series));
}

/* Those with no name of their own are expr1, expr2 and so on, by their place among all. */
static int derive_series(struct ctr_snapshot *derived, const struct groups *groups,
                         const struct expression *expression, size_t place, bool keep_unknown,
                         struct ctr_error *error)
{
    bool applied = false;
    char name[32];

    snprintf(name, sizeof(name), "expr%zu", place);
    each_item(group, groups->list) {
        struct number number;

        if (!program_has_terms(groups, group, expression) ||
            !group_has_term(groups, group, expression))
            continue;
        applied = true;
        if (evaluate_number(groups, group, expression, &number, error))
            return -EINVAL;
        if (number.type != NUMBER_NONE || keep_unknown)
            add_derived(derived, group, expression->name ? expression->name : name,
                        expression->text, number);
    }
    if (!applied)
        return ctr_fail(
            error, ENOENT,
            "-x '%.200s': no one program has all of its series: ctr-get adds programs up",
            expression->text);
    return 0;
}

/* One expression's failure does not keep the others from being worked out. */
static int derive(struct ctr_snapshot *derived, struct answer *answer,
                  const struct request *request, struct ctr_error *error)
{
    struct groups groups = {0};

    groups_select_terms(&groups, request);
    int result = groups_add_up(&groups, answer, request, error);

    for (size_t i = 0; i < request->expressions.count && (!result || result == -ENOENT); i++) {
        int failure = derive_series(derived, &groups, request->expressions.items[i], i + 1,
                                    request->keeps_unknown, error);

        if (failure)
            result = failure;
    }
    groups_release(&groups);
    if (result && result != -ENOENT)
        return result;
    return check_terms_exist(answer, request, error) ? -ENOENT : result;
}

static void keep_selected(struct ctr_snapshot *snapshot, const struct ctr_filter *filter)
{
    ctr_each_series(series, snapshot)
        if (!ctr_selectors_match(&filter->selectors, series))
            series->origin = NULL;
    ctr_snapshot_drop(snapshot);
}

int answer_shape(struct answer *answer, const struct request *request, struct ctr_error *error)
{
    struct ctr_snapshot derived = {0}, *values = answer_values(answer);
    int result = 0;

    if (request->expressions.count)
        result = derive(&derived, answer, request, error);
    if (result == -ENOENT) {
        answer->lacking = must((char *)ctr_pool_text(&values->pool, error->text));
        result = 0;
    }
    for (enum answer_part part = 0; part < ANSWER_PARTS; part++) {
        if (request->filter.needed.count)
            keep_selected(answer_part(answer, part), &request->filter);
        if (request->by.count)
            merge_by_labels(answer_part(answer, part), &request->by);
    }
    answer->selected = request->by.count > 0;
    if (derived.series_count) {
        must_succeed(ctr_snapshot_borrow(values, &derived));
        must_succeed(ctr_snapshot_merge(values, CTR_BY_PROGRAM));
        ctr_pool_adopt(&values->pool, &derived.pool);
    }
    ctr_snapshot_release(&derived);
    return result;
}

static void list_unmatched(struct answer *answer, const struct request *request)
{
    each_pointer(selector, request->filter.selectors)
        if (!ctr_snapshot_has_match(&answer->present, selector) &&
            !ctr_snapshot_has_match(&answer->increase, selector))
            APPEND(&answer->unmatched, selector);
}

int answer_group_and_shape(struct answer *answer, const struct request *request,
                           struct ctr_error *error)
{
    answer_group(answer, request);
    return request->adds_labels ? 0 : answer_shape(answer, request, error);
}

static void settle_answer(struct answer *answer, const struct request *request)
{
    answer_filter(answer, request);
    settle_losses(&answer->present, request);
    settle_losses(&answer->increase, request);
    list_unmatched(answer, request);
}

/* The earlier answers of a request with expressions are only there to be read by those. */
int answer_finish(struct answer *answer, const struct request *request, struct ctr_error *error)
{
    settle_answer(answer, request);
    for (size_t i = 0; i < answer->earlier.count; i++) {
        struct answer *earlier = &answer->earlier.items[i];
        bool is_range = i < request->earlier.count;

        earlier->source = answer->source;
        earlier->windowed = answer->windowed && is_range;
        settle_answer(earlier, request);
        if (request->expressions.count) {
            answer_group(earlier, request);
            if (!request->for_verdict)
                must_succeed(
                    ctr_snapshot_copy_warnings(answer_values(answer), answer_values(earlier)));
            continue;
        }
        int result = answer_group_and_shape(earlier, request, error);

        if (result)
            return result;
    }
    return answer_group_and_shape(answer, request, error);
}
