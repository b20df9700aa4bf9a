/* Uses every macro, as C or as C++. Exits 1 unless each argument was evaluated exactly once. */
#include <libcounter.h>

CTR_DEFINE_COUNTER(counter, "Test", "Counter", "Ends at 8");
CTR_DEFINE_GAUGE(gauge, "Test", "Gauge", "Ends at 5");
CTR_DEFINE_HISTOGRAM(histogram, "Test", "Histogram", "Sums to 9");
CTR_DEFINE_TIMER(timer, "Test", "Timer", "Has 6 spans");
CTR_DEFINE_TIMER(failed, "Test", "Failed", "Has 1 span");
CTR_DEFINE_PROCESS_GAUGE(held, "Test", "Held", "Ends at 5");
CTR_DEFINE_VALUE(whole, "Test", "Whole", "Is past a double's precision");
CTR_DEFINE_VALUE(ratio, "Test", "Ratio", "Is 0.75");
CTR_DEFINE_VALUE(real, "Test", "Real", "Is 0.5");
CTR_DEFINE_COUNTER_FAMILY(counters, "Test", "Counters", "Has 2", "method", "code");
CTR_DEFINE_GAUGE_FAMILY(gauges, "Test", "Gauges", "Has 3", "key");
CTR_DEFINE_HISTOGRAM_FAMILY(histograms, "Test", "Histograms", "Has 1", "key");
CTR_DEFINE_TIMER_FAMILY(timers, "Test", "Timers", "Has 1 span", "key");
CTR_DEFINE_PROCESS_GAUGE_FAMILY(holdings, "Test", "Holdings", "Has 4", "key");
CTR_DEFINE_VALUE_FAMILY(values, "Test", "Values", "Has 6", "key");

static int evaluations;

static int once(int value)
{
    evaluations++;
    return value;
}

/* A series' id is no variable, so it clashes with none. */
static int leave_early(int timer)
{
    for (int i = 0;; i++) {
        CTR_SCOPE(timer);

        if (i == timer)
            return i;
    }
}

/* Returns whether the process gauges hold what they should, since they are 0 once it has ended. */
static int use_newer_kinds(void)
{
    const char *words[] = {"GET", "200"};
    CTR_SCOPE_HANDLE(CTR_WITH(timers, words[once(0)]));

    CTR_SET(held, once(4));
    CTR_INC(held);
    CTR_DEC(held);
    CTR_ADD(held, once(3));
    CTR_SUB(held, once(2));
    CTR_SET(whole, INT64_MAX - once(0));
    CTR_SET(ratio, once(3) / 4.0);
    CTR_SET_REAL(real, once(1) / 2.0);
    ctr_family_limit(CTR_HANDLE(counters), 5);
    ctr_counter_add(CTR_WITH(counters, words[once(0)], words[once(1)]), 2);
    ctr_gauge_add(CTR_WITH(gauges, "a"), 3);
    ctr_histogram_observe(CTR_WITH(histograms, "a"), 1);
    ctr_process_gauge_add(CTR_WITH(holdings, "a"), 4);
    ctr_value_set(CTR_WITH(values, "a"), 6);
#ifdef CTR_DISABLE
    return ctr_process_gauge_get(CTR_HANDLE(held)) == 0 && !ctr_settle(0) &&
           !ctr_set_directory("/");
#else
    return ctr_process_gauge_get(CTR_HANDLE(held)) == 5 &&
           ctr_process_gauge_get(CTR_WITH(holdings, "a")) == 4;
#endif
}

int main(void)
{
    struct ctr_span spans[] = {CTR_START(timer), CTR_START(timer), CTR_START(timer)};
    const char *texts[] = {"one mark"};

    CTR_INC(counter);
    CTR_ADD(counter, once(7));
    CTR_ADD(counter, once(0));
    CTR_SET(gauge, once(4));
    CTR_INC(gauge);
    CTR_DEC(gauge);
    CTR_ADD(gauge, once(3));
    CTR_SUB(gauge, once(2));
    CTR_OBSERVE(histogram, once(9));
    CTR_STOP(spans[once(0)]);
    CTR_STOP_AS(spans[once(1)], failed);
    CTR_CANCEL(spans[once(2)]);
    CTR_STOP_NOTED(spans[once(2)], texts[once(0)]);
    CTR_MARK(texts[once(0)]);
    {
        CTR_SCOPE(timer);
        CTR_SCOPE(timer);

        CTR_CONSUME(once(0) * 0.5);
        CTR_CONSUME(leave_early(2));
        CTR_CONSUME(spans[0]);
        CTR_CONSUME(texts);
    }
    return !use_newer_kinds() || evaluations != 22 ||
           !ctr_counter_define("Test", "Counter", NULL, NULL);
}
