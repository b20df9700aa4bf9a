/* Holds losses against a request, and fetches and hides overflow series. */
#include "common/request/losses.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/format/loss.h"
#include "common/request/health.h"

#include <string.h>

/* A total lacks what was lost for good. But a warning that never ended would soon be ignored. */
#define LOSS_LINGERS (86400 * SECOND)

static bool tests_labels_of(const struct ctr_selector *selector, const char *name)
{
    return selector->test_count && (!name || ctr_selector_matches_name(selector, name));
}

static bool any_tests_labels_of(const struct ctr_selectors *selectors, const char *name)
{
    each_pointer(selector, *selectors)
        if (tests_labels_of(selector, name))
            return true;
    return false;
}

/* Whether the request's options do, whatever its selectors. */
static bool options_tell_labels_apart(const struct request *request, const char *name)
{
    return request->by.count || request->filter.labels.count ||
           any_tests_labels_of(&request->filter.excluded, name);
}

bool tells_labels_apart(const struct request *request, const char *name)
{
    each_item(expression, request->expressions)
        each_term(term, expression)
            if (tests_labels_of(&term->selector, name))
                return true;
    return any_tests_labels_of(&request->filter.selectors, name) ||
           options_tell_labels_apart(request, name);
}

static bool are_kin(const struct ctr_series *a, const struct ctr_series *b)
{
    return a->origin == b->origin && !strcmp(a->name, b->name);
}

/* Whether a selector or -l allows a key just one value. */
static bool is_pinned(const struct request *request, const struct ctr_selector *selector,
                      const char *key)
{
    for (size_t i = 0; i < selector->test_count; i++)
        if (!selector->tests[i].is_glob && !selector->tests[i].negated &&
            !strcmp(selector->tests[i].key, key))
            return true;
    each_item(label, request->filter.labels)
        if (!strncmp(label, key, strlen(key)) && label[strlen(key)] == '=' &&
            !strpbrk(label, "*?["))
            return true;
    return false;
}

/*
 * Whether an overflow series may have counted some of what a selector matches. It has not if that
 * is one series, and the family has it. But where processes have been added up, another's family
 * may have been full before that series came.
 */
static bool may_hide(const struct ctr_snapshot *snapshot, const struct request *request,
                     const struct ctr_selector *selector, const struct ctr_series *overflow)
{
    const struct ctr_series *first = overflow, *end = snapshot->series + snapshot->series_count;

    for (const char *const *label = overflow->labels; *label; label += 2)
        if (!is_pinned(request, selector, *label))
            return true;
    if (overflow->origin->live_processes > 1)
        return true;
    while (first > snapshot->series && are_kin(first - 1, overflow))
        first--;
    for (const struct ctr_series *each = first; each < end && are_kin(each, overflow); each++)
        if (each != overflow && ctr_selector_matches(selector, each))
            return false;
    return true;
}

static bool spoils_selector(const struct ctr_snapshot *snapshot, const struct request *request,
                            const struct ctr_selector *selector, bool labels_apart,
                            const struct ctr_series *overflow)
{
    return ctr_selector_matches_name(selector, overflow->name) &&
           (labels_apart || selector->test_count ||
            options_tell_labels_apart(request, overflow->name)) &&
           may_hide(snapshot, request, selector, overflow);
}

static bool spoils_request(const struct ctr_snapshot *snapshot, const struct request *request,
                           const struct ctr_series *overflow)
{
    each_pointer(selector, request->filter.selectors)
        if (spoils_selector(snapshot, request, selector, false, overflow))
            return true;
    each_item(expression, request->expressions)
        each_term(term, expression)
            if (spoils_selector(snapshot, request, &term->selector, false, overflow))
                return true;
    return !request->filter.selectors.count && !request->expressions.count &&
           options_tell_labels_apart(request, overflow->name);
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

/* A program's health is not from its source, and "up" is right while only the source is down. */
static bool is_stalled(const struct ctr_series *series, const struct ctr_loss *stall)
{
    if (strcmp(series->origin->program, stall->program) != 0 ||
        health_named(series->name) != HEALTH_SERIES)
        return false;
    return stall->cause != CTR_LOSS_SOURCE_DOWN || strcmp(series->name, CTR_UP) != 0;
}

/* An ended arena cannot know that its relay has been started again. */
static bool has_successor(const struct ctr_snapshot *snapshot, const struct ctr_loss *stop)
{
    ctr_each_origin(origin, snapshot)
        if (*stop->arena && origin->state == CTR_STATE_LIVE &&
            !strcmp(origin->program, stop->program))
            return true;
    return false;
}

static bool stall_bears_on(const struct ctr_loss *stall, const struct request *request,
                           const struct ctr_snapshot *snapshot)
{
    /* A history has its series in its steps, and each of those is judged by itself. */
    if (request->type == REQUEST_HISTORY && !snapshot->series_count)
        return true;
    if (stall->until && stall->until < snapshot->time)
        return false;
    if (stall->cause == CTR_LOSS_RELAY_STOPPED && has_successor(snapshot, stall))
        return false;
    ctr_each_series(series, snapshot)
        if (is_stalled(series, stall) && ctr_filter_wants_name(&request->filter, series->name))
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
    if (ctr_loss_is_stall(loss->cause))
        return stall_bears_on(loss, request, snapshot);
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

static struct ctr_loss full_family(const struct ctr_series *overflow)
{
    return (struct ctr_loss){CTR_LOSS_FULL_FAMILY, overflow->origin->program, .arena = "",
                             .name = overflow->name, .detail = ""};
}

static void note_full_family(struct ctr_snapshot *snapshot, const struct request *request,
                             const struct ctr_series *overflow, bool is_listed)
{
    struct ctr_loss loss = full_family(overflow);
    struct text sentence = {0};

    if (spoils_request(snapshot, request, overflow)) {
        must_succeed(ctr_snapshot_add_loss(snapshot, &loss));
    } else if (is_listed) {
        /* Nothing is missing from a listing, but its row of _other needs explaining. */
        text_add_loss(&sentence, &loss);
        must_succeed(ctr_snapshot_warn(snapshot, "%s", sentence.data));
        text_release(&sentence);
    }
}

void settle_losses(struct ctr_snapshot *snapshot, const struct request *request)
{
    struct ctr_filter strict = request->filter;

    strict.overflows = false;
    drop_unrelated_losses(snapshot, request);
    ctr_each_series(series, snapshot)
        if (series->reading.value && ctr_is_overflow(series))
            note_full_family(snapshot, request, series,
                             !request->adds_labels && ctr_filter_wants(&strict, series));
    if (!request->filter.overflows)
        return;
    ctr_each_series(series, snapshot)
        if (ctr_is_overflow(series) && !ctr_filter_wants(&strict, series))
            series->origin = NULL;
    ctr_snapshot_drop(snapshot);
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
    ctr_each_loss(loss, snapshot) {
        *found = *loss;
        if (loss->cause != CTR_LOSS_FULL_FAMILY && bears_on(loss, &narrow, snapshot))
            return true;
        if (loss->cause == CTR_LOSS_FULL_FAMILY &&
            ctr_selector_matches_name(selector, loss->name) &&
            (labels_apart || selector->test_count ||
             options_tell_labels_apart(request, loss->name)))
            return true;
    }
    ctr_each_series(series, snapshot) {
        if (series->reading.value && ctr_is_overflow(series) &&
            spoils_selector(snapshot, request, selector, labels_apart, series)) {
            *found = full_family(series);
            return true;
        }
    }
    return false;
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
