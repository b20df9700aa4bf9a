/* Holds losses against a request, and fetches and hides overflow series. */
#include "common/request/losses.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/format/loss.h"
#include "format/name.h"

#include <string.h>

/* A total lacks what was lost for good. But a warning that never ended would soon be ignored. */
#define LOSS_LINGERS (86400 * SECOND)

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

static bool overlaps(const struct ctr_loss *loss, const struct ctr_snapshot *snapshot)
{
    int64_t from = snapshot->time - LOSS_LINGERS, to = snapshot->time;

    if (!to)
        return true;
    if (snapshot->window)
        from = snapshot->since ? snapshot->since : to - snapshot->window;
    /* A span of time takes in its end, and not its start. */
    if (loss->until && loss->until <= from)
        return false;
    return loss->since < to || (loss->since == to && loss->until <= to);
}

/* Whether a selector may match some name that begins so. */
static bool any_may_begin(const struct ctr_selectors *selectors, const char *name, size_t length)
{
    each_pointer(selector, *selectors) {
        size_t fixed = strcspn(selector->glob, "*?[\\");

        if (!strncmp(selector->glob, name, selector->literal || fixed > length ? length : fixed))
            return true;
    }
    return false;
}

static bool wants_name(const struct ctr_filter *filter, const char *name)
{
    size_t length = strcspn(name, "*");

    if (ctr_filter_wants_name(filter, name))
        return true;
    return name[length] && (any_may_begin(&filter->selectors, name, length) ||
                            any_may_begin(&filter->needed, name, length));
}

/*
 * A program's loss of unknown names is taken to be elsewhere only if the request names what it
 * wants, all of that was found, and none of it is the program's.
 */
static bool may_want_unknown_name(const struct ctr_snapshot *snapshot, const char *program,
                                  const struct ctr_filter *filter)
{
    if (!*program || (!filter->selectors.count && !filter->needed.count))
        return true;
    ctr_each_series(series, snapshot)
        if (!strcmp(series->origin->program, program) &&
            ctr_filter_wants_name(filter, series->name))
            return true;
    each_pointer(selector, filter->selectors)
        if (!ctr_snapshot_has_match(snapshot, selector))
            return true;
    each_pointer(name, filter->needed)
        if (!name->test_count && !ctr_snapshot_has_match(snapshot, name))
            return true;
    return false;
}

static bool bears_on(const struct ctr_loss *loss, const struct request *request,
                     const struct ctr_snapshot *snapshot)
{
    const struct ctr_filter *filter = &request->filter;

    if (*loss->program && !ctr_filter_wants_program(filter, loss->program))
        return false;
    /* With countd, -p has become arenas, which a process's children may share. */
    if (loss->pid && request->paths.count && !request_wants_pid(request, loss->pid))
        return false;
    if (!overlaps(loss, snapshot))
        return false;
    if (loss->cause == CTR_LOSS_FULL_FAMILY)
        return tells_labels_apart(request, loss->name);
    if (*loss->name && wants_name(filter, loss->name))
        return true;
    return (!*loss->name || loss->and_others) &&
           may_want_unknown_name(snapshot, loss->program, filter);
}

void drop_unrelated_losses(struct ctr_snapshot *snapshot, const struct request *request)
{
    size_t kept = 0;

    ctr_each_loss(loss, snapshot)
        if (bears_on(loss, request, snapshot))
            snapshot->losses[kept++] = *loss;
    snapshot->loss_count = kept;
}

static void note_full_family(struct ctr_snapshot *snapshot, const struct request *request,
                             const struct ctr_series *overflow)
{
    struct ctr_loss loss = {CTR_LOSS_FULL_FAMILY, overflow->origin->program,
                            .name = overflow->name};
    struct text sentence = {0};

    if (bears_on(&loss, request, snapshot)) {
        must_succeed(ctr_snapshot_add_loss(snapshot, &loss));
    } else if (!request->adds_labels) {
        /* Nothing is missing from a listing, but its row of _other needs explaining. */
        text_add_loss(&sentence, &loss);
        must_succeed(ctr_snapshot_warn(snapshot, "%s", sentence.data));
        text_release(&sentence);
    }
}

void settle_losses(struct ctr_snapshot *snapshot, const struct request *request)
{
    drop_unrelated_losses(snapshot, request);
    ctr_each_series(series, snapshot)
        if (series->reading.value && ctr_is_overflow(series))
            note_full_family(snapshot, request, series);
}

bool find_loss(const struct ctr_snapshot *snapshot, const struct request *request,
               const struct ctr_selector *selector, bool labels_apart, struct ctr_loss *found)
{
    /* A label's value that has never occurred is no sign that the name was lost. */
    struct ctr_selector name = *selector;
    struct request narrow = *request;

    name.test_count = 0;
    name.unlabelled = false;
    narrow.filter.selectors = (struct ctr_selectors){&name, 1};
    narrow.filter.needed.count = 0;
    labels_apart = labels_apart || selector->test_count || request->by.count;
    ctr_each_loss(loss, snapshot) {
        *found = *loss;
        if (loss->cause != CTR_LOSS_FULL_FAMILY
                ? bears_on(loss, &narrow, snapshot)
                : labels_apart && ctr_selector_matches_name(selector, loss->name))
            return true;
    }
    ctr_each_series(series, snapshot) {
        if (labels_apart && series->reading.value && ctr_is_overflow(series) &&
            ctr_selector_matches_name(selector, series->name)) {
            *found = (struct ctr_loss){CTR_LOSS_FULL_FAMILY, series->origin->program, "",
                                       .name = series->name, .detail = ""};
            return true;
        }
    }
    return false;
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
        if (all[i].reading.value || !ctr_is_overflow(&all[i]))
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
