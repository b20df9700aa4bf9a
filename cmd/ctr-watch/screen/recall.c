/* Turns the steps of countd's history into points. */
#include "ctr-watch/screen/trails.h"

#include "common/ask/ask.h"
#include "common/base/list.h"
#include "common/base/message.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* At most this many values are asked of countd, at one a second, so that start-up stays quick. */
#define RECALLED_VALUES 20000

/* How far one key moves the past: about half of a chart at 80 columns. */
#define POINTS_A_MOVE 30

struct recall {
    struct trails *trails;
    const struct request *request;
    int64_t interval; /* of the points */
    int64_t unspent;  /* the time that steps have covered, and points have not */
    int64_t reached;  /* the time of the latest step */
};

/* Adds so many points, of which the last is at end. Empty rows leave them blank. */
static void add_points(struct recall *recall, int64_t count, int64_t end, const struct rows *rows)
{
    for (int64_t back = MIN(count, TRAIL_POINTS) - 1; back >= 0; back--)
        trails_add_point(recall->trails, end - back * recall->interval, rows);
}

/* countd's steps need not be ours: one is passed over, or gives several points, to fit. */
static void take_step(void *context, struct answer *step)
{
    struct recall *recall = context;
    const struct request *request = recall->request;
    struct rows rows = {0};

    recall->unspent += step->increase.window;
    recall->reached = step->present.time;
    int64_t count = (recall->unspent + recall->interval / 2) / recall->interval;

    recall->unspent -= count * recall->interval;
    if (!step->gap || count < 2)
        rows_of_answer(&rows, step, &request->filter.selectors);
    add_points(recall, count, step->present.time, &rows);
    free(rows.items);
}

/* A copy of the watch's request will do, since nothing adds to the lists that the two share. */
static int ask_for_points(struct recall *recall, struct request request, struct period period,
                          struct answer *whole, struct ctr_error *error)
{
    recall->request = &request;
    request.type = REQUEST_HISTORY;
    /* A derived series is over each step, where the live one is over a window. */
    request.step_totals = !period_is_span(&request.period);
    request.period = period;
    request.follower = NULL;
    request.take_step = take_step;
    request.step_context = recall;
    int result = ask(&request, whole, error);

    recall->request = NULL;
    return result;
}

void recall_recent(struct trails *trails, struct watch *watch)
{
    int64_t affordable = RECALLED_VALUES / (int64_t)(watch->rows.count + 1) * SECOND;
    struct period period = {.window = MIN(affordable, TRAIL_POINTS * watch->interval)};
    struct recall recall = {trails, .interval = watch->interval};
    struct answer whole = {0};
    struct ctr_error error;

    /* countd's history is by program, which is more than one process's. */
    if (!request_allows_history(&watch->request) || watch->request.pids.count ||
        affordable < watch->interval)
        return;
    int result = ask_for_points(&recall, watch->request, period, &whole, &error);

    if (result && result != -ESRCH)
        warning("%s", error.text);
    answer_release(&whole);
}

void past_leave(struct past_view *past)
{
    trails_release(&past->trails);
    request_release(&past->fetched);
    *past = (struct past_view){0};
}

static void settle(struct past_view *past, const struct watch *watch)
{
    if (!request_allows_history(&watch->request))
        warning("the past comes from countd or a store, so it excludes --direct and other files");
    if (!request_allows_history(&watch->request) || (past->step <= watch->interval && !past->end))
        past_leave(past);
}

void past_zoom(struct past_view *past, const struct watch *watch, bool out)
{
    static const int64_t steps[] = {SECOND, 10 * SECOND, MINUTE, 10 * MINUTE,
                                    HOUR,   6 * HOUR,    DAY,    7 * DAY};
    int64_t from = MAX(past->step, watch->interval);

    past->step = out ? from : watch->interval;
    for (size_t i = 0; i < LENGTH(steps); i++) {
        if (out && steps[i] > from && past->step == from)
            past->step = steps[i];
        if (!out && steps[i] < from && steps[i] > past->step)
            past->step = steps[i];
    }
    settle(past, watch);
}

void past_move(struct past_view *past, const struct watch *watch, bool back)
{
    int64_t now = wall_clock();

    past->step = MAX(past->step, watch->interval);
    int64_t distance = POINTS_A_MOVE * past->step;

    if (!past->end)
        past->end = now;
    past->end = back ? MAX(past->end - distance, SECOND) : past->end + distance;
    if (past->end > now - distance / 2)
        past->end = 0;
    settle(past, watch);
}

/* A watch of everything may have too many series to fetch, so it asks for those in sight. */
static bool is_narrowed(const struct request *request)
{
    return !request->filter.selectors.count && !request->expressions.count;
}

static bool is_fetched(const struct past_view *past, const struct watch *watch,
                       const struct rows *in_sight)
{
    const struct request *fetched = &past->fetched;

    if (fetched->period.step != past->step || fetched->period.until != past->end)
        return false;
    if (!past->end && monotonic_clock() - past->fetched_at >= past->step)
        return false;
    each_pointer(row, *in_sight)
        if (is_narrowed(&watch->request) &&
            !ctr_filter_wants_name(&fetched->filter, row->series->name))
            return false;
    return true;
}

static void choose_what_to_fetch(struct past_view *past, const struct rows *in_sight, int64_t end)
{
    struct request *fetched = &past->fetched;
    struct ctr_error ignored; /* a series' name is a selector */

    request_release(fetched);
    fetched->period = (struct period){
        .since = MAX(end - TRAIL_POINTS * past->step, 1), .until = past->end, .step = past->step};
    each_pointer(row, *in_sight)
        ctr_filter_select(&fetched->filter, row->series->name, &ignored);
    past->fetched_at = monotonic_clock();
}

void past_fetch(struct past_view *past, struct watch *watch, const struct rows *in_sight)
{
    if (!past->step || !in_sight->count || is_fetched(past, watch, in_sight))
        return;
    int64_t end = past->end ? past->end : wall_clock();
    struct request request = watch->request;
    struct recall recall = {&past->trails, .interval = past->step};
    struct answer whole = {0}; /* its warnings go unsaid: a blank shows where history starts */
    struct ctr_error error;

    choose_what_to_fetch(past, in_sight, end);
    if (is_narrowed(&request))
        request.filter.selectors = past->fetched.filter.selectors;
    trails_release(&past->trails);
    if (ask_for_points(&recall, request, past->fetched.period, &whole, &error))
        warning("%s", error.text);
    add_points(&recall, (end - recall.reached) / past->step, end, &(struct rows){0});
    answer_release(&whole);
}
