/*
 * Timers: histograms of spans, less the cost of measuring. A timer's cell counts its open spans.
 *
 * Stopping a span has a quick path, which saves few registers because each call from it is its last
 * act. At any step it can hand what is left to a function that is not inlined.
 */
#include <sys/resource.h>

#include "write/clock.h"
#include "write/histogram.h"
#include "write/inherited.h"
#include "write/slowest.h"
#include "write/thread.h"
#include "write/trace.h"

#define COST_SAMPLES 128

#define INLINED static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))

/* What an empty span would measure, in nanoseconds. */
static int64_t span_cost;
static bool watches_preemption;
static bool is_prepared;

/* ctr_clock_scale, if a span is only two reads of the cycle counter. Otherwise 0. */
static int64_t quick_scale;

/* Never 0, which in a span means that preemption is not being watched. */
static uint32_t count_preemptions(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);
    return (uint32_t)usage.ru_nivcsw << 1 | 1;
}

static void add_to_open(struct ctr_timer *timer, int64_t amount)
{
    struct ctr_rows *rows = ctr_rows_of(&timer->handle);

    if (rows)
        ctr_add(&rows->open, amount);
}

OUT_OF_LINE struct ctr_span start_slowly(struct ctr_timer *timer)
{
    struct ctr_span span = {.timer = timer, .switches = load_relaxed(&ctr_era)};

    add_to_open(timer, 1);
    if (load_relaxed(&watches_preemption) && !ctr_is_settled())
        span.switches |= count_preemptions();
    span.start = ctr_clock_ticks();
    return span;
}

/* The clock is read last here and first in stop, so that little of our own work is measured. */
struct ctr_span ctr_timer_start(struct ctr_timer *timer)
{
    struct ctr_rows *rows = follow(&timer->handle.data);

    if (unlikely(!load_relaxed(&quick_scale) || !rows || !ctr_add_quickly(&rows->open, 1)))
        return start_slowly(timer);

    uint64_t era = load_relaxed(&ctr_era);

    return (struct ctr_span){.timer = timer, .start = ctr_clock_cycles(), .switches = era};
}

/*
 * The steps of recording a span follow, the last first. Each returns the span's nanoseconds. span
 * is NULL for a time that the caller measured, which is not traced.
 */
INLINED int64_t trace(const struct ctr_span *span, struct ctr_rows *rows, int64_t nanoseconds,
                      bool preempted)
{
    if (span && ctr_trace_is_on(rows->header))
        return ctr_trace_span(rows->record, span->start, nanoseconds, preempted);
    return nanoseconds;
}

OUT_OF_LINE int64_t keep_as_slowest(const struct ctr_span *span, struct ctr_rows *rows,
                                    int64_t nanoseconds, struct ctr_layout_row *row,
                                    const char *note)
{
    ctr_slowest_keep(rows, row, nanoseconds, note);
    return trace(span, rows, nanoseconds, false);
}

INLINED int64_t keep_as_last(const struct ctr_span *span, struct ctr_rows *rows,
                             int64_t nanoseconds, uint64_t now, struct ctr_layout_row *row,
                             const char *note)
{
    /* Plain stores: if two threads race here, either's span is as good a last as the other's. */
    store_relaxed(&row->last, nanoseconds);
    store_relaxed(&row->last_stamp, now);
    if (unlikely(ctr_may_be_slowest(row, nanoseconds, now)))
        return keep_as_slowest(span, rows, nanoseconds, row, note);
    return trace(span, rows, nanoseconds, false);
}

OUT_OF_LINE int64_t observe_slowly(const struct ctr_span *span, struct ctr_rows *rows,
                                   int64_t nanoseconds, uint64_t now, unsigned adds,
                                   const char *note)
{
    struct ctr_layout_row *row = ctr_rows_observe_slowly(rows, nanoseconds, adds);

    if (!row)
        return trace(span, rows, nanoseconds, false);
    return keep_as_last(span, rows, nanoseconds, now, row, note);
}

INLINED int64_t observe(const struct ctr_span *span, struct ctr_rows *rows, int64_t nanoseconds,
                        uint64_t now, bool below_floor, const char *note)
{
    struct ctr_layout_row *row;
    unsigned adds_left = ctr_rows_observe_quickly(rows, nanoseconds, below_floor, &row);

    if (unlikely(adds_left))
        return observe_slowly(span, rows, nanoseconds, now, adds_left, note);
    return keep_as_last(span, rows, nanoseconds, now, row, note);
}

static inline int64_t less_cost(int64_t elapsed, int64_t cost)
{
    return elapsed > cost ? elapsed - cost : 0;
}

/* Closes the span if that is this process's to do. Returns the duties that fall to it. */
static unsigned end_span(struct ctr_span *span, unsigned duties)
{
    if (unlikely(ctr_is_inherited(span)))
        duties = ctr_claim_inherited(span, duties);
    if (duties & CTR_CLOSE)
        add_to_open(span->timer, -1);
    span->timer = NULL;
    return duties;
}

OUT_OF_LINE int64_t stop_slowly(struct ctr_span *span, struct ctr_timer *timer, uint64_t now,
                                const char *note)
{
    if (!span->timer)
        return 0;

    uint32_t preemptions = (uint32_t)span->switches;
    bool preempted = preemptions && !ctr_is_settled() && preemptions != count_preemptions();
    int64_t cost = load_relaxed(&span_cost);
    int64_t nanoseconds = less_cost(ctr_clock_nanoseconds(now - span->start), cost);
    struct ctr_rows *rows = ctr_rows_of(&timer->handle);

    if (!(end_span(span, CTR_CLOSE | CTR_RECORD) & CTR_RECORD) || !rows)
        return nanoseconds;
    if (!preempted)
        return observe(span, rows, nanoseconds, now, nanoseconds <= cost, note);
    ctr_rows_add(rows, offsetof(struct ctr_layout_row, preempted), 1);
    return trace(span, rows, nanoseconds, true);
}

OUT_OF_LINE int64_t read_clock_and_stop(struct ctr_span *span, struct ctr_timer *timer,
                                        const char *note)
{
    return stop_slowly(span, timer, ctr_clock_ticks(), note);
}

/* Whether the span is open, of this era, and has now been closed with no call. */
INLINED bool close_quickly(const struct ctr_span *span)
{
    struct ctr_rows *rows = likely(span->timer) ? follow(&span->timer->handle.data) : NULL;

    return likely(rows) && likely(span->switches == load_relaxed(&ctr_era)) &&
           ctr_add_quickly(&rows->open, -1);
}

INLINED int64_t stop(struct ctr_span *span, struct ctr_timer *timer, const char *note)
{
    int64_t scale = load_relaxed(&quick_scale);

    if (unlikely(!scale))
        return read_clock_and_stop(span, timer, note);

    uint64_t now = ctr_clock_cycles();
    int64_t ticks = now - span->start;
    struct ctr_rows *rows = likely(span->timer) ? follow(&timer->handle.data) : NULL;
    int64_t scaled;

    if (unlikely(!rows) || unlikely(__builtin_mul_overflow(ticks, scale, &scaled)) ||
        unlikely(!close_quickly(span)))
        return stop_slowly(span, timer, now, note);
    span->timer = NULL;

    int64_t elapsed = scaled >> 32;
    int64_t cost = load_relaxed(&span_cost);

    /* Two copies, so that the usual one has no test for the floor left in it. */
    if (elapsed > 2 * cost)
        return observe(span, rows, elapsed - cost, now, false, note);
    return observe(span, rows, less_cost(elapsed, cost), now, true, note);
}

int64_t ctr_span_stop(struct ctr_span *span)
{
    return stop(span, span->timer, NULL);
}

int64_t ctr_span_stop_as(struct ctr_span *span, struct ctr_timer *timer)
{
    return stop(span, timer, NULL);
}

int64_t ctr_span_stop_noted(struct ctr_span *span, const char *note)
{
    return stop(span, span->timer, note);
}

void ctr_span_cancel(struct ctr_span *span)
{
    if (span->timer)
        end_span(span, CTR_CLOSE);
}

void ctr_timer_observe(struct ctr_timer *timer, int64_t nanoseconds)
{
    struct ctr_rows *rows = ctr_rows_of(&timer->handle);

    if (rows)
        observe(NULL, rows, ctr_observable(rows, nanoseconds), ctr_clock_ticks(), false, NULL);
}

/* Through pointers, as a program calls them, so that the compiler cannot make ours cheaper. */
static int64_t time_empty_span(void)
{
    static struct ctr_timer sink = {CTR_SINK_HANDLE};
    static struct ctr_span (*volatile start)(struct ctr_timer *) = ctr_timer_start;
    static int64_t (*volatile finish)(struct ctr_span *) = ctr_span_stop;
    struct ctr_span span = start(&sink);

    return finish(&span);
}

/* A mean, since some clocks tick only every 10 ns or more; of the middle half, to drop outliers. */
static int64_t measure_cost(void)
{
    int64_t sorted[COST_SAMPLES], sum = 0;

    for (int i = 0; i < COST_SAMPLES; i++)
        sorted[i] = time_empty_span();
    for (int i = 1; i < COST_SAMPLES; i++)
        for (int j = i; j && sorted[j - 1] > sorted[j]; j--) {
            int64_t greater = sorted[j - 1];

            sorted[j - 1] = sorted[j];
            sorted[j] = greater;
        }
    for (int i = COST_SAMPLES / 4; i < COST_SAMPLES * 3 / 4; i++)
        sum += sorted[i];
    return (sum + COST_SAMPLES / 4) / (COST_SAMPLES / 2);
}

void ctr_timer_prepare(struct ctr_writer *writer)
{
    if (follow(&is_prepared))
        return;
    ctr_clock_calibrate();
    ctr_inherited_prepare();

    bool will_watch = writer && (ctr_header_of(writer)->flags & CTR_LAYOUT_PREEMPT);
    uint64_t scale = load_relaxed(&ctr_clock_scale);

    if (!will_watch && scale != CTR_CLOCK_MONOTONIC)
        store_relaxed(&quick_scale, scale);

    /* A thread that loses this race has measured spans with the winner's cost taken off. */
    int64_t cost = publish_once(&span_cost, measure_cost());

    if (writer)
        store_relaxed(&ctr_header_of(writer)->span_cost, cost);
    store_relaxed(&watches_preemption, will_watch);
    publish(&is_prepared, true);
}
