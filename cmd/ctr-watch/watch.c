/* Keeps time, and chooses where a watch's numbers come from: the arenas, or countd. */
#include "ctr-watch/watch.h"

#include "common/ask/ask.h"
#include "common/ask/shape.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/print/report.h"
#include "common/request/losses.h"

#include <errno.h>

static bool is_first_step(const struct watch *watch)
{
    return !watch->due;
}

/* The arenas are followed even while countd answers, so that a watch can outlive it. */
static void read_arenas(struct watch *watch)
{
    struct answer *answer = &watch->answer;
    struct ctr_error error;

    if (follower_read(&watch->follower, &error))
        die("%s", error.text);
    follower_answer(&watch->follower, answer);
    answer_filter(answer, &watch->request);
    if (watch->window.length && answer->increase.window)
        moving_window_add(&watch->window, answer);
}

/* Puts countd's span in place of the answer's own. Returns false if there is none to be had. */
static bool take_countds_span(struct watch *watch)
{
    struct request *request = &watch->request;
    struct period period = request->period;
    struct answer span = {0};
    struct ctr_error error;

    if (!period_is_span(&period))
        period.window = watch->interval;
    int result = ask_countd_for_span(request, period, &span, &error);

    /* The arenas can stand in for countd's window, but not for a range. */
    if (result && (is_first_step(watch) || !period.window))
        report_outcome(&span, result, &error);
    if (result) {
        if (result != -ENOENT)
            warning("%s: reading the arenas instead", error.text);
        answer_release(&span);
        return false;
    }
    if (is_first_step(watch))
        warn_of_coverage(&span.increase, span.increase.window, request->period.window);
    ctr_snapshot_release(&watch->answer.increase);
    ctr_snapshot_release(&watch->answer.start);
    watch->answer.increase = span.increase;
    watch->answer.start = span.start;
    return true;
}

static void take_answer(struct watch *watch)
{
    struct request *request = &watch->request;
    struct answer *answer = &watch->answer;
    bool windowed = period_is_span(&request->period);
    struct ctr_error error;

    if (request->daemon)
        report_outcome(answer, ask_for_moment(request, &answer->present, &error), &error);
    else
        read_arenas(watch);
    bool wants_countd = request->daemon || (windowed && request_allows_countd(request));

    if (!(wants_countd && take_countds_span(watch)) && watch->window.slices.count)
        moving_window_widen(&watch->window, answer);
    answer->windowed = windowed;
    answer_filter(answer, request);
}

/* What is missing now may come later, so it is only a warning, and only at the start. */
static void shape_answer(struct watch *watch)
{
    const struct request *request = &watch->request;
    struct answer *answer = &watch->answer;
    struct ctr_snapshot *latest = answer->increase.window ? &answer->increase : &answer->present;
    struct ctr_error error;

    settle_losses(latest, request);
    report_warnings(latest);
    if (is_first_step(watch))
        watch->unmatched_status = report_unmatched(request, latest);
    answer_group(answer, request);
    int result = answer_shape(answer, request, true, &error);

    if (result && result != -ENOENT)
        die("%s", error.text);
    if (result && is_first_step(watch))
        warning("%s", error.text);
}

/* A series whose processes have all ended stays only for as long as its last counts do. */
static void make_rows(struct watch *watch)
{
    size_t kept = 0;

    watch->rows.count = 0;
    rows_of_answer(&watch->rows, &watch->answer, &watch->request.filter.selectors);
    each_item(row, watch->rows)
        if (row.present || row.series->is_derived || (!is_gauge(row.series) && row.increase->value))
            watch->rows.items[kept++] = row;
    watch->rows.count = kept;
}

void watch_start(struct watch *watch)
{
    watch->request.by_program = true;
    watch->request.rates = true;
    watch->window.length = watch->request.period.window;
    watch->follower.news = -1;
    if (!watch->request.daemon)
        follower_open(&watch->follower, &watch->request);
    watch_step(watch);
}

void watch_step(struct watch *watch)
{
    int64_t now = monotonic_clock();

    answer_release(&watch->answer);
    take_answer(watch);
    shape_answer(watch);
    make_rows(watch);
    if (watch->answer.increase.window)
        watch->shown++;
    if (watch->rows.count)
        watch->matched = true;
    /* After a pause or a stop, keep time from now rather than catch up. */
    if (is_first_step(watch) || now - watch->due > watch->interval / 2)
        watch->due = now;
    watch->due += watch->interval;
}

bool watch_is_over(const struct watch *watch)
{
    return watch->count && watch->shown >= watch->count;
}
