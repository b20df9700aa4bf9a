/*
 * The range and the baseline are two requests, because a history's steps end on the clock's
 * multiples, and one of them would otherwise straddle the range's start.
 */
#include "ctr-why/evidence.h"

#include "common/ask/ask.h"
#include "common/ask/shape.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "ctr-why/surprise.h"
#include "snapshot/copy.h"
#include "snapshot/sort.h"

#include <errno.h>
#include <sys/param.h>

#define RANGE_STEPS 5
#define BASELINE_STEPS 30

/* The visit to one period's steps. */
struct period_visit {
    struct request *request;
    struct recording *recording;
    enum period_role role;

    int64_t unsampled; /* the length of the steps in which countd missed samples */
    int shaping;       /* how -x and --by fared */
    bool shaped;       /* they worked at some step */
    struct ctr_error shaping_error;
};

static void take_step(void *context, struct answer *step)
{
    struct period_visit *visit = context;

    if (step->gap)
        visit->unsampled += step->increase.window;
    if (step->increase.window) {
        step->windowed = true;
        /* Only increases are judged, and totals would double the work of grouping and of rows. */
        step->present.series_count = 0;
        answer_group(step, visit->request);
        visit->shaping = answer_shape(step, visit->request, false, &visit->shaping_error);
        if (!visit->shaping)
            visit->shaped = true;
    }
    recording_add(visit->recording, visit->role, step);
}

static int64_t length_asked(const struct period *period)
{
    int64_t now = wall_clock();

    if (period->window)
        return period->window;
    return (period->until ? MIN(period->until, now) : now) - period->since;
}

static int record_range(struct evidence_of_change *evidence, struct request *request,
                        struct ctr_error *error)
{
    struct period_visit visit = {request, &evidence->recording, RANGE};
    const struct recorded_period *range = &evidence->recording.periods[RANGE];

    request->period.step = MAX(1, length_asked(&request->period) / RANGE_STEPS);
    int result = ask_for_history(request, take_step, &visit, &evidence->warnings, error);

    if (result)
        return result;
    if (!range->steps.count)
        return ctr_fail(error, ERANGE, "countd has no samples in that range");
    if (visit.unsampled)
        must_succeed(ctr_snapshot_warn(&evidence->warnings,
                                       "countd missed samples in the range, so a brief change may "
                                       "not show"));
    /* A series that an expression needs may well be absent at some steps. */
    if (!visit.shaped) {
        *error = visit.shaping_error;
        return visit.shaping;
    }
    return 0;
}

static int check_baseline(struct evidence_of_change *evidence, int64_t step,
                          struct ctr_error *error)
{
    const struct recorded_period *baseline = &evidence->recording.periods[BASELINE];
    char had[NUMBER_SIZE], needed[NUMBER_SIZE];

    format_duration(had, (double)(baseline->until - baseline->since));
    format_duration(needed, (double)step * FEWEST_BASELINE_STEPS);
    if (baseline->steps.count < FEWEST_BASELINE_STEPS)
        return ctr_fail(error, ERANGE,
                        "too little history to tell what is usual: that takes samples for %s "
                        "before the range, and countd has %zu in %s: wait, or try a shorter -w",
                        needed, baseline->steps.count, baseline->steps.count ? had : "that time");
    if (baseline->steps.count < BASELINE_STEPS / 2)
        must_succeed(ctr_snapshot_warn(&evidence->warnings,
                                       "countd has few samples, over %s, before the range, so what "
                                       "is rare may pass for new",
                                       had));
    return 0;
}

static int record_baseline(struct evidence_of_change *evidence, struct request *request,
                           struct ctr_error *error)
{
    const struct recorded_period *range = &evidence->recording.periods[RANGE];
    struct period_visit visit = {request, &evidence->recording, BASELINE};
    struct ctr_snapshot warnings = {0};
    /* Where samples are far apart, the range's steps came out longer than was asked. */
    int64_t step = (range->until - range->since) / (int64_t)range->steps.count;

    step = MAX(step, request->period.step);
    /* Times come cut to the microsecond, which would put this end before its sample. */
    request->period =
        (struct period){.since = 1, .until = range->since + MICROSECOND, .step = step};
    if (step < range->since / BASELINE_STEPS)
        request->period.since = range->since - BASELINE_STEPS * step;
    int result = ask_for_history(request, take_step, &visit, &warnings, error);

    must_succeed(ctr_snapshot_copy_losses(&evidence->warnings, &warnings));
    ctr_snapshot_release(&warnings);
    /* countd refuses a range that has no history at all. */
    if (result && result != -EINVAL)
        return result;
    return check_baseline(evidence, step, error);
}

/* A deploy is often marked by a program of its own, so -P narrows only starts and ends. */
static bool is_wanted(const struct ctr_mark_entry *mark, const struct request *request,
                      const struct recorded_period *range)
{
    if (mark->time < range->since || mark->time > range->until)
        return false;
    return mark->type == CTR_MARK_TEXT ||
           ctr_filter_wants_program(&request->filter, mark->origin->program);
}

static int fetch_marks(struct evidence_of_change *evidence, const struct request *request,
                       struct ctr_error *error)
{
    struct request everything = {.type = REQUEST_MARKS, .processes = true};
    struct ctr_snapshot *marks = &evidence->marks;
    int result = ask_for_moment(&everything, marks, error);
    size_t kept = 0;

    for (size_t i = 0; i < marks->mark_count; i++)
        if (is_wanted(&marks->marks[i], request, &evidence->recording.periods[RANGE]))
            marks->marks[kept++] = marks->marks[i];
    marks->mark_count = kept;
    ctr_snapshot_sort(marks);
    return result;
}

static bool has_timer(const struct recording *recording)
{
    each_item(subject, recording->subjects)
        if (subject->series.kind == CTR_KIND_TIMER)
            return true;
    return false;
}

/* A copy of the request will do, since nothing here adds to the lists that the two then share. */
static int fetch_slowest(struct evidence_of_change *evidence, struct request request,
                         struct ctr_error *error)
{
    const struct recorded_period *range = &evidence->recording.periods[RANGE];
    struct answer *timers = &evidence->timers;
    /* Times come cut to the microsecond, which would put each edge before its sample. */
    struct period period = {.since = range->since + MICROSECOND};

    if (request.period.until)
        period.until = range->until + MICROSECOND;
    request.filter.kinds = 1U << CTR_KIND_TIMER;
    request.filter.slowest = true;
    request.expressions.count = 0;
    request.rates = false;
    int result = ask_countd_for_span(&request, period, timers, error);

    if (result)
        return result;
    must_succeed(ctr_snapshot_copy_losses(&evidence->warnings, &timers->increase));
    timers->windowed = true;
    answer_filter(timers, &request);
    answer_group(timers, &request);
    return answer_shape(timers, &request, false, error);
}

struct ctr_slowest slowest_of(const struct evidence_of_change *evidence,
                              const struct ctr_series *series)
{
    const struct ctr_series *found = ctr_snapshot_find(&evidence->timers.increase, series);
    struct ctr_slowest list = {0};

    if (found && found->reading.distribution)
        list = found->reading.distribution->slowest;
    list.count = MIN(list.count, CTR_SLOWEST);
    return list;
}

int gather_evidence(struct evidence_of_change *evidence, struct request *request,
                    struct ctr_error *error)
{
    request->type = REQUEST_HISTORY;
    evidence->recording.selectors = &request->filter.selectors;
    int result = record_range(evidence, request, error);

    if (!result && has_timer(&evidence->recording))
        result = fetch_slowest(evidence, *request, error);
    if (!result)
        result = record_baseline(evidence, request, error);
    if (!result)
        result = fetch_marks(evidence, request, error);
    return result;
}

void evidence_release(struct evidence_of_change *evidence)
{
    recording_release(&evidence->recording);
    ctr_snapshot_release(&evidence->marks);
    answer_release(&evidence->timers);
    ctr_snapshot_release(&evidence->warnings);
}
