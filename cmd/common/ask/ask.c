/* Chooses between countd and reading directly. */
#include "common/ask/ask.h"

#include "common/ask/follow.h"
#include "common/ask/gather.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "common/request/losses.h"
#include "snapshot/copy.h"

#include <assert.h>
#include <errno.h>

/* Names the option that wanted countd, and the way to do without it if there is one. */
static int explain_absence(int result, const struct request *request, struct ctr_error *error)
{
    const char *option = "--daemon", *way_out = "";

    if (result != -ENOENT)
        return result;
    if (request->times.since || request->times.until || request->times.at) {
        option = "the past";
    } else if (request->type == REQUEST_HISTORY) {
        option = "history";
    } else if (request->type == REQUEST_TOTALS) {
        option = "--total";
    } else if (!request->daemon) {
        option = "-w";
        way_out = ", or add --direct to wait that long";
    }
    return ctr_fail(error, ENOENT, "%s needs countd, which is not running: start it%s", option,
                    way_out);
}

/* A window starts at a sample, so one as long as countd's interval covers up to twice as much. */
static bool is_overlong(int64_t covered, int64_t asked)
{
    return covered / 5 > asked / 2;
}

void warn_of_coverage(struct ctr_snapshot *snapshot, int64_t covered, int64_t asked)
{
    char covered_text[NUMBER_SIZE], asked_text[NUMBER_SIZE];

    format_duration(covered_text, (double)covered);
    format_duration(asked_text, (double)asked);
    if (covered < asked - asked / 20)
        must_succeed(ctr_snapshot_warn(snapshot,
                                       "countd's history covers only %s of the %s asked for",
                                       covered_text, asked_text));
    else if (asked && is_overlong(covered, asked))
        must_succeed(ctr_snapshot_warn(
            snapshot,
            "countd's samples are too far apart for %s, so this covers %s: --direct is exact",
            asked_text, covered_text));
}

static bool has_gauge(const struct ctr_snapshot *snapshot)
{
    ctr_each_series(series, snapshot)
        if (is_gauge(series))
            return true;
    return false;
}

int ask_countd_for_span(struct request *request, struct period period, struct answer *answer,
                        struct ctr_error *error)
{
    struct ctr_snapshot *increase = &answer->increase;
    int result = client_snapshot(request, REQUEST_INCREASE, period, increase, error);

    if (!result && request->rates && has_gauge(increase)) {
        /* JSON's times are cut to the microsecond, which would put this one before its sample. */
        struct period start = {.at = increase->since + MICROSECOND};

        if (period.window)
            start = (struct period){.ago = increase->window};
        result = client_snapshot(request, REQUEST_TOTALS, start, &answer->start, error);
    }
    return explain_absence(result, request, error);
}

/* Leaves the follower with a reading at either end of the window. Close it whatever the result. */
static int follow_window(struct follower *follower, const struct request *request, int64_t window,
                         struct ctr_error *error)
{
    int64_t wall_start = wall_clock();

    follower_open(follower, request);
    int result = follower_read(follower, error);

    if (result)
        return result;
    if (request->paths.count && (follower->after.time < wall_start || !can_read_again(request)))
        return ctr_fail(error, EINVAL,
                        "a saved snapshot has no window or rate: compare two with ctr-diff");
    follower_wait(follower, follower->read_at + window);
    return follower_read(follower, error);
}

static int read_span(const struct request *request, int64_t window, struct answer *answer,
                     struct ctr_error *error)
{
    struct follower follower;
    int result = follow_window(&follower, request, window, error);

    if (!result) {
        answer_between(answer, &follower.before, &follower.after, follower.elapsed);
        ctr_snapshot_release(&answer->present);
        ctr_pool_adopt(&answer->increase.pool, &follower.after.pool);
    }
    follower_close(&follower);
    return result;
}

/* countd may be new, or sample seldom, or not look at other libraries' counters. */
static bool is_good_enough(const struct request *request, const struct ctr_snapshot *increase)
{
    each_pointer(selector, request->filter.selectors)
        if (!ctr_snapshot_has_match(increase, selector))
            return false;
    each_pointer(name, request->filter.needed)
        if (!name->test_count && !ctr_snapshot_has_match(increase, name))
            return false;
    return increase->window >= SECOND / 2 && !is_overlong(increase->window, SECOND);
}

/* A second is not long to wait, so countd is only a short cut here. */
static int ask_for_last_second(struct request *request, struct answer *answer,
                               struct ctr_error *error)
{
    struct answer from_countd = {0};
    struct ctr_error cause;
    int refusal = ask_countd_for_span(request, (struct period){SECOND}, &from_countd, &cause);

    if (!refusal && is_good_enough(request, &from_countd.increase)) {
        *answer = from_countd;
        warn_of_coverage(&answer->increase, answer->increase.window, SECOND);
        return 0;
    }
    if (refusal)
        must_succeed(ctr_snapshot_copy_warnings(&answer->increase, &from_countd.increase));
    if (refusal && refusal != -ENOENT)
        must_succeed(
            ctr_snapshot_warn(&answer->increase, "%s: reading the arenas instead", cause.text));
    answer_release(&from_countd);
    return read_span(request, SECOND, answer, error);
}

static int ask_for_span(struct request *request, struct answer *answer, struct ctr_error *error)
{
    struct period period = request->period;

    if (!period_is_span(&period))
        period.window = SECOND;
    if (!request_allows_countd(request))
        return read_span(request, period.window, answer, error);
    if (!period_is_span(&request->period) && !request->daemon)
        return ask_for_last_second(request, answer, error);
    int result = ask_countd_for_span(request, period, answer, error);

    if (!result)
        warn_of_coverage(&answer->increase, answer->increase.window, period.window);
    return result;
}

int ask_for_moment(struct request *request, struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    if (request->type == REQUEST_PRESENT && !request->daemon)
        return gather(&(struct gathering){request, snapshot}, error);
    int result = client_snapshot(request, request->type, request->period, snapshot, error);

    return explain_absence(result, request, error);
}

int ask(struct request *request, struct answer *answer, struct ctr_error *error)
{
    bool windowed = request->type == REQUEST_INCREASE;

    assert(request->type != REQUEST_HISTORY);
    int result = windowed ? ask_for_span(request, answer, error)
                          : ask_for_moment(request, &answer->present, error);

    answer->windowed = windowed;
    if (result)
        return result;
    answer_filter(answer, request);
    settle_losses(answer_values(answer), request);
    answer_group(answer, request);
    return 0;
}

static int read_both_ends(const struct request *request, struct ctr_snapshot *before,
                          struct ctr_snapshot *after, struct ctr_error *error)
{
    struct follower follower;
    int result = follow_window(&follower, request, request->period.window, error);

    *before = follower.before;
    *after = follower.after;
    follower.before = (struct ctr_snapshot){0};
    follower.after = (struct ctr_snapshot){0};
    follower_close(&follower);
    return result;
}

int ask_for_both_ends(struct request *request, struct ctr_snapshot *before,
                      struct ctr_snapshot *after, struct ctr_error *error)
{
    const struct period *period = &request->period;
    struct period start = {.at = period->since}, end = {.at = period->until};

    if (!period->since)
        start.ago = period->window ? period->window : ALL_HISTORY;
    if (!request_allows_countd(request))
        return read_both_ends(request, before, after, error);
    int result = client_snapshot(request, REQUEST_TOTALS, start, before, error);

    if (!result)
        result = client_snapshot(request, REQUEST_TOTALS, end, after, error);
    if (!result)
        warn_of_coverage(after, after->time - before->time, request->period.window);
    return explain_absence(result, request, error);
}

int ask_for_times(struct request *request, struct ctr_error *error)
{
    struct request everything = {.type = REQUEST_MARKS, .times = request->times};
    struct ctr_snapshot marks = {0};
    int result = 0;

    if (request_needs_marks(request))
        result = client_snapshot(&everything, REQUEST_MARKS, (struct period){0}, &marks, error);
    result = explain_absence(result, request, error);
    if (!result)
        result = request_resolve_times(request, wall_clock(), &marks, error);
    ctr_snapshot_release(&marks);
    return result;
}

int ask_for_history(struct request *request, step_visitor *visit, void *context,
                    struct ctr_snapshot *warnings, struct ctr_error *error)
{
    int result = client_history(request, request->period, visit, context, warnings, error);

    return explain_absence(result, request, error);
}
