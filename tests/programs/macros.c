/* Uses every macro, as C or as C++. Exits 1 unless each argument was evaluated exactly once. */
#include <libcounter.h>

CTR_DEFINE_COUNTER(counter, "Test", "Counter", "Ends at 8");
CTR_DEFINE_GAUGE(gauge, "Test", "Gauge", "Ends at 5");
CTR_DEFINE_HISTOGRAM(histogram, "Test", "Histogram", "Sums to 9");
CTR_DEFINE_TIMER(timer, "Test", "Timer", "Has 6 spans");
CTR_DEFINE_TIMER(failed, "Test", "Failed", "Has 1 span");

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

int main(void)
{
    struct ctr_span spans[] = {CTR_START(timer), CTR_START(timer), CTR_START(timer)};
    const char *texts[] = {"one mark"};

    CTR_INC(counter);
    CTR_ADD(counter, once(7));
    CTR_ADD(counter, once(-1));
    CTR_SET(gauge, once(4));
    CTR_INC(gauge);
    CTR_DEC(gauge);
    CTR_ADD(gauge, once(3));
    CTR_SUB(gauge, once(2));
    CTR_OBSERVE(histogram, once(9));
    CTR_STOP(spans[once(0)]);
    CTR_STOP_AS(spans[once(1)], failed);
    CTR_CANCEL(spans[once(2)]);
    CTR_MARK(texts[once(0)]);
    {
        CTR_SCOPE(timer);
        CTR_SCOPE(timer);

        CTR_CONSUME(once(0) * 0.5);
        CTR_CONSUME(leave_early(2));
        CTR_CONSUME(spans[0]);
        CTR_CONSUME(texts);
    }
    return evaluations != 11 || !ctr_counter_define("Test", "Counter", NULL, NULL);
}
