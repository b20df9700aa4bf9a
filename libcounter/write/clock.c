/* Finds the cycle counter's rate, by timing it against CLOCK_MONOTONIC. */
#include "write/clock.h"

#include <string.h>

uint64_t ctr_clock_scale;

#ifdef CTR_CYCLE_SOURCE

/* The interval is this many times the uncertainty of its ends, so the error is at most 0.1%. */
#define PRECISION 1000
#define MIN_INTERVAL_NS 50000
#define MAX_INTERVAL_NS 2000000

struct clock_pair {
    uint64_t cycles;
    int64_t time;
    uint64_t uncertainty; /* in cycles */
};

/* The tightest of several tries, since any one may be interrupted. */
static struct clock_pair read_both_clocks(void)
{
    struct clock_pair best = {.uncertainty = UINT64_MAX};

    for (int try = 0; try < 8; try++) {
        uint64_t before = ctr_clock_cycles();
        int64_t time = ctr_system_time(CLOCK_MONOTONIC);
        uint64_t uncertainty = (ctr_clock_cycles() - before) / 2 + 1;

        if (uncertainty < best.uncertainty)
            best = (struct clock_pair){before + uncertainty, time, uncertainty};
    }
    return best;
}

static bool is_long_enough(struct clock_pair first, struct clock_pair last)
{
    int64_t interval = last.time - first.time;

    return interval >= MAX_INTERVAL_NS ||
           (interval >= MIN_INTERVAL_NS &&
            last.cycles - first.cycles >= PRECISION * (first.uncertainty + last.uncertainty));
}

/* The count of tries is bounded, in case something has frozen the time. */
static uint64_t measure_scale(void)
{
    struct clock_pair first = read_both_clocks();

    for (int try = 0; try < MAX_INTERVAL_NS / 100; try++) {
        struct clock_pair last = read_both_clocks();

        if (is_long_enough(first, last) && last.cycles > first.cycles)
            return (double)(last.time - first.time) * 0x1p32 / (double)(last.cycles - first.cycles);
    }
    return CTR_CLOCK_MONOTONIC;
}

static uint64_t find_scale(void)
{
    char source[32];

    ctr_system_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    return strcmp(source, CTR_CYCLE_SOURCE) ? CTR_CLOCK_MONOTONIC : measure_scale();
}

#else

static uint64_t find_scale(void)
{
    return CTR_CLOCK_MONOTONIC;
}

#endif

void ctr_clock_calibrate(void)
{
    if (!follow(&ctr_clock_scale))
        publish_once(&ctr_clock_scale, find_scale());
}
