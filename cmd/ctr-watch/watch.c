/* Keeps time, and asks the same question again and again. */
#include "ctr-watch/watch.h"

#include "common/ask/ask.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/print/report.h"

static bool is_first_step(const struct watch *watch)
{
    return !watch->due;
}

/* What is missing now may come later, so it is only a warning, and only at the start. */
static void take_answer(struct watch *watch)
{
    struct answer *answer = &watch->answer;
    struct ctr_error error;
    int result = ask(&watch->request, answer, &error);

    if (result)
        report_outcome(answer, result, &error);
    report_warnings(answer->increase.window ? &answer->increase : &answer->present);
    if (!is_first_step(watch))
        return;
    watch->unmatched_status = report_unmatched(&watch->request, answer);
    if (answer->lacking)
        warning("%s", answer->lacking);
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
    struct request *request = &watch->request;

    request->type = REQUEST_INCREASE;
    request->by_program = true;
    request->rates = true;
    request->keeps_unknown = true;
    request->follower = &watch->follower;
    follower_open(&watch->follower, request, watch->interval);
    watch_step(watch);
}

void watch_step(struct watch *watch)
{
    int64_t now = monotonic_clock();

    answer_release(&watch->answer);
    take_answer(watch);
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
