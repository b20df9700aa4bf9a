/* Searches a timer's history for when its last span ended, and when more were opened. */
#include "common/history/report/hung.h"

#include "common/history/ledger/instance.h"
#include "common/history/ledger/share.h"

#include <sys/param.h>

/* Its count, or its open spans, as of the last sample at or before a number. */
static ctr_value read_spans(const struct timer_history *timer, int64_t number, bool open)
{
    int64_t sample = sample_at_or_before(timer->draft->span.hung_among, number);
    struct held_reading held;
    struct numbers numbers;

    if (!sample)
        return 0;
    draft_read_numbers(timer->draft, timer->series, timer->instance, sample, &numbers);
    fields_to_reading(&timer->series->definition, &numbers, &held);
    return open ? held.distribution.open : held.reading.value;
}

/* The first number from low to high at which that has reached least, or else high + 1. */
static int64_t first_reaching(const struct timer_history *timer, int64_t low, int64_t high,
                              bool open, ctr_value least)
{
    while (low <= high) {
        int64_t middle = low + (high - low) / 2;

        if (read_spans(timer, middle, open) >= least)
            high = middle - 1;
        else
            low = middle + 1;
    }
    return low;
}

/* Whether the processes that had the timer at the range's end all started after a sample. */
static bool has_restarted_since(const struct timer_history *timer, int64_t sample)
{
    bool is_known = false;

    each_item(instance, timer->draft->selected->instances) {
        if (!instance_was_live(instance, timer->draft->span.through) ||
            !instance_has_series(instance, timer->series))
            continue;
        if (instance->began_after < sample)
            return false;
        is_known = true;
    }
    return is_known;
}

/*
 * A span that is started and never ended stays open for good, so those that were open when the last
 * one ended prove nothing. Any more are hung. A server mostly hangs right after a span has ended,
 * so those that opened within the same sample count too.
 */
void find_hung_spans(const struct timer_history *timer, ctr_value count,
                     struct ctr_distribution *spans)
{
    const struct report_span *span = &timer->draft->span;
    int64_t newest = sample_at_or_before(span->hung_among, MIN(span->through, MAX_SAMPLE));
    int64_t last_end = first_reaching(timer, 1, newest, false, count);
    ctr_value abandoned = 0;

    if (count && !has_restarted_since(timer, last_end)) {
        ctr_value before = read_spans(timer, last_end - 1, true);
        ctr_value after = read_spans(timer, last_end, true);

        abandoned = MAX(0, MIN(before, after));
    }
    int64_t rise = first_reaching(timer, last_end, newest, true, abandoned + 1);

    if (spans->open <= abandoned || rise > newest)
        return;
    spans->hung = spans->open - (int64_t)abandoned;
    spans->hung_for =
        span->until_clock -
        sample_moment(span->hung_among, sample_at_or_before(span->hung_among, rise)).clock;
}
