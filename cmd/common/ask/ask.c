/* Picks the source of an answer, and has what that gives finished. */
#include "common/ask/ask.h"

#include "common/ask/exchange.h"
#include "common/ask/follow.h"
#include "common/ask/gather.h"
#include "common/ask/group.h"
#include "common/ask/saved.h"
#include "common/ask/shape.h"
#include "common/base/draft.h"
#include "common/base/numbers.h"
#include "common/history/store/load.h"
#include "common/request/health.h"
#include "common/request/losses.h"
#include "common/request/url.h"
#include "common/request/wire.h"
#include "format/lifetime.h"
#include "read/find.h"
#include "snapshot/copy.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One question on its way. */
struct asking {
    struct request *request;
    struct answer *answer;
    struct ctr_error *error;
    struct ctr_snapshot range_losses; /* of a history: all that may bear on some step */
    bool has_steps;
    int failure; /* in finishing a step; no more are given after it */
};

/* The whole range is left with the losses that bear on some step; with no step, it keeps all. */
static void finish_step(void *context, struct ctr_snapshot *previous,
                        const struct history_sample *sample)
{
    struct asking *asking = context;
    const struct request *request = asking->request;
    struct ctr_snapshot *whole = &asking->answer->increase;
    struct answer step = {.source = asking->answer->source, .is_step = true};

    if (asking->failure)
        return;
    if (sample->elapsed && !asking->has_steps) {
        must_succeed(ctr_snapshot_copy_losses(&asking->range_losses, whole));
        whole->loss_count = 0;
        asking->has_steps = true;
    }
    answer_between(&step, previous, &sample->totals, sample->elapsed);
    step.windowed = !request->step_totals;
    step.gap = sample->gap;
    if (sample->elapsed) {
        must_succeed(ctr_snapshot_copy_losses(&step.increase, &asking->range_losses));
        settle_losses(&step.increase, request);
        must_succeed(ctr_snapshot_copy_warnings(whole, &step.increase));
    }
    asking->failure = answer_group_and_shape(&step, request, asking->error);
    if (!asking->failure)
        request->take_step(request->step_context, &step);
    answer_release(&step);
}

/* The option that only a history can serve, or NULL. */
static const char *need_of_history(const struct request *request)
{
    const struct period *period = &request->period;

    if (period_is_moment(period) || period_has_times(period) || request->earlier.count ||
        request->trends)
        return "the past";
    if (request->type == REQUEST_HISTORY)
        return "history";
    return request->type == REQUEST_TOTALS ? "--total" : NULL;
}

static int explain_absence_of_countd(const struct request *request, struct ctr_error *error)
{
    const char *need = need_of_history(request);

    if (!need && !request->daemon)
        return ctr_fail(error, ESRCH,
                        "-w needs countd, which is not running: start it, or add --direct to wait "
                        "that long");
    return ctr_fail(error, ESRCH, "%s needs countd, which is not running: start it",
                    need ? need : "--daemon");
}

static int ask_countd(struct asking *asking, struct answer *answer)
{
    struct request *request = asking->request;
    struct exchange exchange;
    struct ctr_error cause;
    int result =
        exchange_open(&exchange, ANSWER_ROUTE, request, answer_values(answer), asking->error);

    if (result == -ESRCH)
        return explain_absence_of_countd(request, asking->error);
    if (result)
        return result;
    answer->source = FROM_COUNTD;
    result = answer_read(exchange.body, answer, finish_step, asking, &cause);
    if (!result && request->as_store)
        copy_rest(exchange.body, request->store_file);
    return exchange_close(&exchange, result ? &cause : NULL, asking->error);
}

static bool countd_has_unseen(uid_t user)
{
    char *path = allocate(strlen(ctr_directory()) + CTR_HEARTBEAT_NAME_SIZE, 1);
    struct stat status;

    ctr_heartbeat_path(path, ctr_directory(), user);
    bool has_unseen = lstat(path, &status) == 0 && ctr_heartbeat_is_genuine(&status, user) &&
                      status.st_mode & CTR_HEARTBEAT_UNSEEN;

    free(path);
    return has_unseen;
}

/* A connection would cost more than reading the arenas does, so it is made only if it can help. */
static bool countd_can_add_to_present(const struct request *request)
{
    if (!request_allows_countd(request) || request->pids.count)
        return false;
    return filter_wants_any_health(&request->filter) || countd_has_unseen(0) ||
           (geteuid() != 0 && countd_has_unseen(geteuid()));
}

static bool has_arena(const struct ctr_snapshot *snapshot, const char *arena)
{
    ctr_each_origin(origin, snapshot)
        if (*arena && !strcmp(origin->arena, arena))
            return true;
    return false;
}

static bool is_any_series(const struct ctr_series *series)
{
    return true;
}

/*
 * Adds what countd gave, or that it failed, to what the arenas gave. One of those may have been
 * deleted since, or be held open.
 */
static void add_unseen(struct asking *asking, int result, struct ctr_snapshot *unseen)
{
    struct ctr_snapshot *present = &asking->answer->present;

    if (!result) {
        ctr_each_origin(origin, unseen)
            origin->dropped = has_arena(present, origin->arena);
        ctr_snapshot_drop(unseen);
        must_succeed(ctr_snapshot_copy(present, unseen, is_any_series));
        must_succeed(ctr_snapshot_copy_warnings(present, unseen));
    } else if (result != -ESRCH) {
        struct ctr_loss loss = {CTR_LOSS_UNREADABLE, .detail = asking->error->text};

        must_succeed(ctr_snapshot_add_loss(present, &loss));
    }
}

static void ask_for_unseen(struct asking *asking)
{
    struct request *request = asking->request, asked = *request;
    struct answer unseen = {0};

    if (!countd_can_add_to_present(request))
        return;
    asked.type = REQUEST_PRESENT;
    asked.period = (struct period){0};
    asked.only_unseen = true;
    asking->request = &asked;
    int result = ask_countd(asking, &unseen);

    asking->request = request;
    add_unseen(asking, result, &unseen.present);
    answer_release(&unseen);
}

/* What is unseen of the present comes by the same connection. */
static int ask_for_range_and_unseen(struct asking *asking, struct answer *range)
{
    struct request *request = asking->request;

    if (!countd_can_add_to_present(request))
        return ask_countd(asking, range);
    request->with_present = true;
    request->only_unseen = true;
    int result = ask_countd(asking, range);

    request->with_present = false;
    request->only_unseen = false;
    add_unseen(asking, result, &range->present);
    return result;
}

static int read_present(struct asking *asking)
{
    int result =
        gather(&(struct gathering){asking->request, &asking->answer->present}, asking->error);

    if (!result)
        ask_for_unseen(asking);
    return result;
}

static int ask_history(struct asking *asking, struct answer *answer)
{
    if (asking->request->store)
        return ask_saved_store(asking->request, answer, finish_step, asking, asking->error);
    return ask_countd(asking, answer);
}

/* With no range, an increase is over a second, or a follower's interval. */
static int64_t window_of(const struct request *request)
{
    if (period_is_span(&request->period))
        return request->period.window;
    return request->follower ? request->follower->interval : SECOND;
}

static int ask_history_for_window(struct asking *asking, struct answer *answer)
{
    struct request *request = asking->request;

    if (period_is_span(&request->period))
        return ask_history(asking, answer);
    request->period.window = window_of(request);
    int result = ask_history(asking, answer);

    request->period.window = 0;
    return result;
}

/* A window starts at a sample, so one as long as countd's interval covers up to twice as much. */
static bool is_overlong(const struct coverage *coverage)
{
    return coverage->length / 5 > coverage->asked / 2;
}

/* countd may be new, or sample seldom, or not look at other libraries' counters. */
static bool is_good_enough(const struct request *request, const struct answer *answer)
{
    each_pointer(selector, request->filter.selectors)
        if (!ctr_snapshot_has_match(&answer->increase, selector))
            return false;
    each_pointer(name, request->filter.needed)
        if (!name->test_count && !ctr_snapshot_has_match(&answer->increase, name))
            return false;
    return answer->coverage.length >= SECOND / 2 && !is_overlong(&answer->coverage);
}

static void warn_of_refusal(struct asking *asking, int refusal, const struct answer *refused)
{
    struct ctr_snapshot *increase = &asking->answer->increase;

    must_succeed(ctr_snapshot_copy_warnings(increase, answer_values(refused)));
    if (refusal != -ESRCH)
        must_succeed(
            ctr_snapshot_warn(increase, "%s: reading the arenas instead", asking->error->text));
}

/* A second is not long to wait, so countd is only a short cut here. */
static int ask_for_last_second(struct asking *asking)
{
    struct answer from_countd = {.windowed = true};
    int refusal = ask_history_for_window(asking, &from_countd);

    if (!refusal && is_good_enough(asking->request, &from_countd)) {
        *asking->answer = from_countd;
        return 0;
    }
    if (refusal)
        warn_of_refusal(asking, refusal, &from_countd);
    answer_release(&from_countd);
    return follow_window(asking->request, SECOND, asking->answer, asking->error);
}

/*
 * The present is read from the arenas, and they are followed even while countd gives the range. So
 * once it has begun, a watch of a window outlives countd.
 */
static int ask_again(struct asking *asking)
{
    struct request *request = asking->request;
    struct answer *answer = asking->answer, range = {.windowed = true};
    int result = follower_read(request->follower, answer, asking->error);

    if (result)
        return result;
    if (!period_is_span(&request->period)) {
        ask_for_unseen(asking);
        return 0;
    }
    if (request_allows_countd(request)) {
        result = ask_for_range_and_unseen(asking, &range);
        if (!result) {
            answer_take_range(answer, &range);
            return 0;
        }
        bool can_go_on = request->follower->has_answered && request->period.window;

        warn_of_refusal(asking, can_go_on ? result : -ESRCH, &range);
        answer_release(&range);
        if (!can_go_on)
            return result;
    }
    follower_widen(request->follower, answer);
    return 0;
}

static bool only_history_answers(const struct request *request)
{
    return request->daemon || request->store;
}

static int fetch(struct asking *asking)
{
    struct request *request = asking->request;
    struct answer *answer = asking->answer;
    const char *need = need_of_history(request);
    bool may_read_arenas = !only_history_answers(request);

    if (need && !request_allows_history(request))
        return ctr_fail(asking->error, EINVAL,
                        "%s comes from countd or a store's file, so it excludes %s", need,
                        request->direct ? "--direct" : "--from with any other file");
    if (request->follower && may_read_arenas)
        return ask_again(asking);
    if (request->type == REQUEST_PRESENT && may_read_arenas)
        return read_present(asking);
    if (request->type != REQUEST_INCREASE)
        return ask_history(asking, answer);
    if (!request_allows_history(request))
        return follow_window(request, window_of(request), answer, asking->error);
    if (!need && !period_is_span(&request->period) && may_read_arenas)
        return ask_for_last_second(asking);
    return ask_history_for_window(asking, answer);
}

/* A window that ends now has no typed edge to warn of, so this goes by its length. */
static void warn_of_coverage(struct answer *answer, const struct request *request)
{
    const struct coverage *coverage = &answer->coverage;
    char covered[NUMBER_SIZE], asked[NUMBER_SIZE];

    if (answer->source == FROM_ARENAS || !answer->windowed || !coverage->asked ||
        period_has_times(&request->period))
        return;
    format_duration(covered, (double)coverage->length);
    format_duration(asked, (double)coverage->asked);
    if (coverage->length < coverage->asked - coverage->asked / 20)
        must_succeed(ctr_snapshot_warn(&answer->increase,
                                       "countd's history covers only %s of the %s asked for",
                                       covered, asked));
    else if (request->type == REQUEST_INCREASE && is_overlong(coverage))
        must_succeed(ctr_snapshot_warn(
            &answer->increase, "countd's samples are too far apart for %s, so this covers %s%s",
            asked, covered, request->store ? "" : ": --direct is exact"));
}

static int fetch_and_finish(struct asking *asking)
{
    struct request *request = asking->request;
    struct answer *answer = asking->answer;
    bool is_repeated = request->follower && request->follower->has_answered;
    int result = fetch(asking);

    if (result || asking->failure)
        return result ? result : asking->failure;
    if (request->follower)
        request->follower->has_answered = true;
    if (!is_repeated)
        warn_of_coverage(answer, request);
    if (request->type != REQUEST_HISTORY)
        return answer_finish(answer, request, asking->error);
    answer_group(answer, request);
    if (request->by.count)
        merge_by_labels(&answer->increase, &request->by);
    return 0;
}

int ask(struct request *request, struct answer *answer, struct ctr_error *error)
{
    struct asking asking = {request, answer, error};
    bool is_span = request->type == REQUEST_INCREASE || request->type == REQUEST_HISTORY;

    assert(request->type != REQUEST_HISTORY || request->take_step || request->as_store);
    assert(!request->follower || request->type == REQUEST_INCREASE);
    answer->windowed = is_span && (!request->follower || period_is_span(&request->period));
    if (request->paths.count == 1 && is_store_file(request->paths.items[0])) {
        request->store = request->paths.items[0];
        request->paths.count = 0;
    }
    request->with_present = request->follower && only_history_answers(request);
    int result = fetch_and_finish(&asking);

    ctr_snapshot_release(&asking.range_losses);
    return result;
}
