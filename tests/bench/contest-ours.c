/* libcounter's operations, and the two clock reads that a span cannot do without. */
#include <libcounter.h>

#include "contest.h"

CTR_DEFINE_COUNTER(turns, "Bench", "Turns", "Turns of the loop");
CTR_DEFINE_COUNTER(first, "Bench", "First", "One of four in a function");
CTR_DEFINE_COUNTER(second, "Bench", "Second", "One of four in a function");
CTR_DEFINE_COUNTER(third, "Bench", "Third", "One of four in a function");
CTR_DEFINE_COUNTER(fourth, "Bench", "Fourth", "One of four in a function");
CTR_DEFINE_HISTOGRAM(values, "Bench", "Values", "The turn's low bits");
CTR_DEFINE_TIMER(spans, "Bench", "Spans", "Time to do nothing");

CONTESTANT(increment, "libcounter", CTR_INC(turns), ctr_counter_get(CTR_HANDLE(turns)));
CONTESTANT(four, "libcounter-four", CTR_INC(first); CTR_INC(second); CTR_INC(third);
           CTR_INC(fourth), ctr_counter_get(CTR_HANDLE(fourth)));
CONTESTANT(observe, "libcounter-observe", CTR_OBSERVE(values, turn & 1023),
           ctr_histogram_get(CTR_HANDLE(values)));
CONTESTANT(span, "libcounter-span", struct ctr_span span = CTR_START(spans);
           CTR_STOP(span), ctr_timer_get(CTR_HANDLE(spans)));

static inline void read_clock(void)
{
#if defined(__x86_64__)
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
#elif defined(__aarch64__)
    __asm__ volatile("mrs x15, cntvct_el0" : : : "x15");
#endif
}

CONTESTANT(clocks, "two-clock-reads", read_clock(); read_clock(), -1);
