/* Timers: histograms of spans, less the cost of measuring. A timer's cell counts its open spans. */
#include "write/timer.h"

#include <sys/resource.h>

#include "write/clock.h"
#include "write/histogram.h"
#include "write/slowest.h"
#include "write/trace.h"

#define COST_SAMPLES 128

/* What an empty span would measure, in nanoseconds. */
static int64_t span_cost;
static bool watches_preemption;
static bool is_prepared;

/* One more than the count, because 0 in a span means that preemption is not being watched. */
static uint64_t count_preemptions(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw + 1;
}

/* The clock is read last here and first in stop, so that little of our own work is measured. */
struct ctr_span ctr_timer_start(struct ctr_timer *timer)
{
    struct ctr_span span = {.timer = timer};

    ctr_update_(&timer->handle, 1, false);
    if (unlikely(load_relaxed(&watches_preemption)) && !ctr_is_settled())
        span.switches = count_preemptions();
    span.start = ctr_clock_ticks();
    return span;
}

static inline __attribute__((always_inline)) void observe(struct ctr_rows *rows,
                                                          int64_t nanoseconds, bool below_floor,
                                                          uint64_t now, const char *note)
{
    struct ctr_layout_row *row = ctr_rows_observe(rows, nanoseconds, below_floor);

    /* Plain stores: if two threads race here, either's span is as good a last as the other's. */
    if (likely(row)) {
        store_relaxed(&row->last, nanoseconds);
        store_relaxed(&row->last_stamp, now);
        if (unlikely(ctr_may_be_slowest(row, nanoseconds, now)))
            ctr_slowest_keep(rows, row, nanoseconds, note);
    }
}

static inline __attribute__((always_inline)) int64_t stop(struct ctr_span *span,
                                                          struct ctr_timer *timer, const char *note)
{
    uint64_t now = ctr_clock_ticks();

    if (unlikely(!span->timer))
        return 0;

    bool preempted =
        unlikely(span->switches) && !ctr_is_settled() && span->switches != count_preemptions();
    int64_t cost = load_relaxed(&span_cost);
    int64_t nanoseconds = ctr_clock_nanoseconds(now - span->start) - cost;
    struct ctr_rows *rows = ctr_rows_of(&timer->handle);

    ctr_update_(&span->timer->handle, -1, false);
    span->timer = NULL;
    if (nanoseconds < 0)
        nanoseconds = 0;
    if (unlikely(!rows))
        return nanoseconds;
    if (unlikely(preempted))
        ctr_rows_add(rows, offsetof(struct ctr_layout_row, preempted), 1);
    else
        observe(rows, nanoseconds, nanoseconds <= cost, now, note);
    if (ctr_trace_is_on(rows->header))
        ctr_trace_span(rows->record, span->start, nanoseconds, preempted);
    return nanoseconds;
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
        ctr_update_(&span->timer->handle, -1, false);
    span->timer = NULL;
}

void ctr_timer_observe(struct ctr_timer *timer, int64_t nanoseconds)
{
    struct ctr_rows *rows = ctr_rows_of(&timer->handle);

    if (rows)
        observe(rows, nanoseconds < 0 ? 0 : nanoseconds, false, ctr_clock_ticks(), NULL);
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

    /* A thread that loses this race has measured spans with the winner's cost taken off. */
    int64_t cost = publish_once(&span_cost, measure_cost());

    if (writer) {
        struct ctr_layout_header *header = ctr_header_of(writer);

        store_relaxed(&header->span_cost, cost);
        store_relaxed(&watches_preemption, (header->flags & CTR_LAYOUT_PREEMPT) != 0);
    }
    publish(&is_prepared, true);
}
