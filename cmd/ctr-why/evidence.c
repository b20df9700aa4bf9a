/*
 * The range and the baseline are two requests, because a history's steps end on the clock's
 * multiples, and one of them would otherwise straddle the range's start.
 */
#include "ctr-why/evidence.h"

#include "common/ask/ask.h"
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
    struct recording *recording;
    enum period_role role;

    int64_t unsampled;     /* the length of the steps in which countd missed samples */
    bool is_shaped;        /* -x and --by found their series at some step */
    struct ctr_error lack; /* or what they lacked at the last */
};

static void take_step(void *context, struct answer *step)
{
    struct period_visit *visit = context;

    if (step->gap)
        visit->unsampled += step->increase.window;
    if (step->increase.window) {
        /* Only increases are judged, and totals would double the work of making rows. */
        step->present.series_count = 0;
        if (step->lacking)
            ctr_error_format(&visit->lack, "%s", step->lacking);
        else
            visit->is_shaped = true;
    }
    recording_add(visit->recording, visit->role, step);
}

static int ask_for_steps(struct request *request, struct period_visit *visit, struct answer *whole,
                         struct ctr_error *error)
{
    request->type = REQUEST_HISTORY;
    request->take_step = take_step;
    request->step_context = visit;
    return ask(request, whole, error);
}

static int record_range(struct evidence_of_change *evidence, struct request *request,
                        struct ctr_error *error)
{
    struct period_visit visit = {&evidence->recording, RANGE};
    const struct recorded_period *range = &evidence->recording.periods[RANGE];

    request->period.steps = RANGE_STEPS;
    request->filter.slowest = true;
    request->marks = true;
    request->processes = true;
    int result = ask_for_steps(request, &visit, &evidence->range, error);

    must_succeed(ctr_snapshot_copy_warnings(&evidence->warnings, &evidence->range.increase));
    if (result)
        return result;
    if (!range->steps.count)
        return ctr_fail(error, ERANGE, "countd has no samples in that range");
    if (visit.unsampled)
        must_succeed(ctr_snapshot_warn(&evidence->warnings,
                                       "countd missed samples in the range, so a brief change may "
                                       "not show"));
    /* A series that an expression needs may well be absent at some steps. */
    if (!visit.is_shaped) {
        *error = visit.lack;
        return -ENOENT;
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
    struct period_visit visit = {&evidence->recording, BASELINE};
    struct answer baseline = {0};
    /* Where samples are far apart, the range's steps came out longer than was asked. */
    int64_t step = (range->until - range->since) / (int64_t)range->steps.count;

    step = MAX(step, evidence->range.coverage.step);
    request->filter.slowest = false;
    request->marks = false;
    request->processes = false;
    /* Times come cut to the microsecond, which would put this end before its sample. */
    request->period =
        (struct period){.since = 1, .until = range->since + MICROSECOND, .step = step};
    if (step < range->since / BASELINE_STEPS)
        request->period.since = range->since - BASELINE_STEPS * step;
    int result = ask_for_steps(request, &visit, &baseline, error);

    must_succeed(ctr_snapshot_copy_losses(&evidence->warnings, &baseline.increase));
    answer_release(&baseline);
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

static void keep_wanted_marks(struct evidence_of_change *evidence, const struct request *request)
{
    struct ctr_snapshot *marks = &evidence->marks;
    size_t kept = 0;

    *marks = evidence->range.marks;
    evidence->range.marks = (struct ctr_snapshot){0};
    for (size_t i = 0; i < marks->mark_count; i++)
        if (is_wanted(&marks->marks[i], request, &evidence->recording.periods[RANGE]))
            marks->marks[kept++] = marks->marks[i];
    marks->mark_count = kept;
    ctr_snapshot_sort(marks);
}

struct ctr_slowest slowest_of(const struct evidence_of_change *evidence,
                              const struct ctr_series *series)
{
    const struct ctr_series *found = ctr_snapshot_find(&evidence->range.increase, series);
    struct ctr_slowest list = {0};

    if (found && found->reading.distribution)
        list = found->reading.distribution->slowest;
    list.count = MIN(list.count, CTR_SLOWEST);
    return list;
}

int gather_evidence(struct evidence_of_change *evidence, struct request *request,
                    struct ctr_error *error)
{
    evidence->recording.selectors = &request->filter.selectors;
    int result = record_range(evidence, request, error);

    if (result)
        return result;
    keep_wanted_marks(evidence, request);
    return record_baseline(evidence, request, error);
}

void evidence_release(struct evidence_of_change *evidence)
{
    recording_release(&evidence->recording);
    ctr_snapshot_release(&evidence->marks);
    answer_release(&evidence->range);
    ctr_snapshot_release(&evidence->warnings);
}
