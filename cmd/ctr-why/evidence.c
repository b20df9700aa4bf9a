#include "ctr-why/evidence.h"

#include "common/ask/ask.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "common/format/names.h"
#include "common/request/url.h"
#include "snapshot/copy.h"
#include "snapshot/sort.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#define RANGE_STEPS 5
#define BASELINE_STEPS 30

/* The suspects' range is read again in this many, to tell just when a brief change came. */
#define FINE_STEPS 40
/*
 * Their past has so many steps for each doubling of its age, which makes about 1,100 for a month.
 * Where there are many suspects it has fewer, so that the answer comes no later.
 */
#define MOST_STEPS_PER_DOUBLING 128
#define FEWEST_STEPS_PER_DOUBLING 32
#define STATISTICS_AT_MOST_STEPS 40

/* The visit to a history's steps. */
struct history_visit {
    struct recording *recording;
    const struct answer *whole;
    bool skips_gaps; /* before the range, where a time with no samples would pass for a stall */

    bool has_gap;          /* in the range */
    bool is_shaped;        /* -x and --by found their series at some step of it */
    struct ctr_error lack; /* or what they lacked at the last */
};

static void take_step(void *context, struct answer *step)
{
    struct history_visit *visit = context;
    struct recorded_period *range = &visit->recording->periods[RANGE];
    /* Times are not enough to go by, since the wall clock may have been set back. */
    enum period_role role = range->since ? RANGE : BASELINE;

    if (step->present.time == visit->whole->coverage.since)
        range->since = step->present.time;
    if (role == RANGE) {
        visit->has_gap |= step->gap;
        if (step->lacking)
            ctr_error_format(&visit->lack, "%s", step->lacking);
        else
            visit->is_shaped = true;
    }
    /* Only increases are judged, and totals would double the work of making rows. */
    step->present.series_count = 0;
    if (role == RANGE || !step->gap || !visit->skips_gaps)
        recording_add(visit->recording, role, step);
}

static int ask_for_steps(struct request *request, struct history_visit *visit, struct answer *whole,
                         struct ctr_error *error)
{
    visit->whole = whole;
    visit->recording->selectors = &request->filter.selectors;
    request->type = REQUEST_HISTORY;
    request->take_step = take_step;
    request->step_context = visit;
    return ask(request, whole, error);
}

/* The mean length of the range's steps, which are few and long where samples are far apart. */
static int64_t step_of_range(const struct evidence_of_change *evidence)
{
    return evidence->range.coverage.length /
           (int64_t)evidence->recording.periods[RANGE].steps.count;
}

static int check_baseline(struct evidence_of_change *evidence, struct ctr_error *error)
{
    const struct recorded_period *baseline = &evidence->recording.periods[BASELINE];
    int64_t step = MAX(step_of_range(evidence), evidence->range.coverage.asked / RANGE_STEPS);
    char had[NUMBER_SIZE], needed[NUMBER_SIZE];
    int64_t sampled = 0;

    each_pointer(each, baseline->steps)
        sampled += each->length;
    format_duration(had, (double)sampled);
    format_duration(needed, (double)step * FEWEST_BASELINE_STEPS);
    if (baseline->steps.count < FEWEST_BASELINE_STEPS)
        return ctr_fail(error, ERANGE,
                        "too little history to tell what is usual: that takes %s before the range, "
                        "and countd has %s: wait, or try a shorter -w",
                        needed, sampled ? had : "none");
    if (baseline->steps.count < BASELINE_STEPS / 2)
        must_succeed(ctr_snapshot_warn(&evidence->warnings,
                                       "countd has only %s of history before the range, so what "
                                       "is rare may pass for new",
                                       had));
    return 0;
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
    struct history_visit visit = {&evidence->recording, .skips_gaps = true};

    request->period.steps = RANGE_STEPS;
    request->period.before.steps = BASELINE_STEPS;
    request->filter.slowest = true;
    request->marks = true;
    request->processes = true;
    int result = ask_for_steps(request, &visit, &evidence->range, error);

    must_succeed(ctr_snapshot_copy_warnings(&evidence->warnings, &evidence->range.increase));
    if (result)
        return result;
    if (!evidence->recording.periods[RANGE].steps.count)
        return ctr_fail(error, ERANGE, "countd has no samples in that range");
    if (visit.has_gap)
        must_succeed(ctr_snapshot_warn(&evidence->warnings,
                                       "countd missed samples in the range, so a brief change may "
                                       "not show"));
    /* A series that an expression needs may well be absent at some steps. */
    if (!visit.is_shaped) {
        *error = visit.lack;
        return -ENOENT;
    }
    keep_wanted_marks(evidence, request);
    return check_baseline(evidence, error);
}

/* Narrows a filter to as many subjects as a request has room for. Returns their statistics. */
static size_t narrow_to(struct ctr_filter *filter, const struct subjects *subjects)
{
    struct text name = {0};
    struct ctr_error ignored; /* a series that no selector can name just has no past */
    size_t statistics = 0, bytes = 0;
    bool has_derived = false;

    filter->programs.count = 0;
    each_item(subject, *subjects) {
        const char *program = subject->series.origin->program;

        text_clear(&name);
        text_add_name(&name, &subject->series, (struct ctr_statistic){0});
        /* In a URL, a byte may take three. */
        bytes += 3 * (name.length + strlen(program)) + sizeof("&narrow=&program=");
        if (bytes > MAX_REQUEST / 4 * 3)
            break;
        if (!ctr_filter_wants_program(filter, program) || !filter->programs.count)
            must_succeed(ctr_filter_program(filter, program, &ignored));
        if (subject->series.is_derived)
            has_derived = true;
        else
            ctr_filter_narrow(filter, name.data, &ignored);
        statistics += subject->statistic_count;
    }
    for (size_t i = 0; has_derived && i < filter->needed.count; i++)
        must_succeed(ctr_filter_narrow(filter, filter->needed.items[i].text, &ignored));
    text_release(&name);
    return statistics;
}

int gather_past(struct evidence_of_change *evidence, struct request *request,
                const struct subjects *subjects, struct ctr_error *error)
{
    const struct coverage *range = &evidence->range.coverage;
    struct history_visit visit = {&evidence->past};
    struct answer whole = {0};

    if (!subjects->count)
        return 0;
    size_t statistics = narrow_to(&request->filter, subjects);
    size_t doubling =
        (size_t)MOST_STEPS_PER_DOUBLING * STATISTICS_AT_MOST_STEPS / MAX(1, statistics);

    /* A range that ran to the present may have had no sample at all. */
    int64_t until = MAX(range->until, range->since + range->interval * 3 / 2);

    /* Times come cut to the microsecond, which would put each edge before its sample. */
    request->period = (struct period){
        .since = range->since + MICROSECOND,
        .until = until + MICROSECOND,
        .steps = FINE_STEPS,
        .before.steps = INT32_MAX,
        .before.step = step_of_range(evidence),
        .before.doubling =
            (int64_t)MAX(FEWEST_STEPS_PER_DOUBLING, MIN(doubling, MOST_STEPS_PER_DOUBLING)),
    };
    request->filter.slowest = false;
    request->marks = false;
    request->processes = false;
    int result = ask_for_steps(request, &visit, &whole, error);

    answer_release(&whole);
    return result;
}

void evidence_release(struct evidence_of_change *evidence)
{
    recording_release(&evidence->recording);
    recording_release(&evidence->past);
    ctr_snapshot_release(&evidence->marks);
    answer_release(&evidence->range);
    ctr_snapshot_release(&evidence->warnings);
}
