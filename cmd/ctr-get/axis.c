/* It calls nothing in libm, since loading that would be a tenth of ctr-get's usual time. */
#include "ctr-get/axis.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/times.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define MOST_VALUE_STEPS 5
#define MOST_TIME_STEPS (MOST_TICKS - 1)
/* An axis starts at 0 if the numbers then still cover this share of it. */
#define LEAST_SHARE_COVERED 0.25

struct multiple {
    double size;
    const char *suffix;
};

/* By measure; each row ends with a size of 0. The suffixes are those of the tables. */
static const struct multiple multiples[][8] = {
    [UNIT_NONE] = {{1, ""}, {1e3, "k"}, {1e6, "M"}, {1e9, "G"}, {1e12, "T"}, {1e15, "P"}},
    [UNIT_NANOSECONDS] = {{1, "ns"},
                          {1e3, "us"},
                          {1e6, "ms"},
                          {1e9, "s"},
                          {60e9, "m"},
                          {3600e9, "h"},
                          {86400e9, "d"}},
    [UNIT_BYTES] = {{1, "B"}, {0x1p10, "KiB"}, {0x1p20, "MiB"}, {0x1p30, "GiB"}, {0x1p40, "TiB"}},
};

/* The least of 1, 2 and 5 times a power of ten that is no less than a positive number. */
static double round_up(double number, int *decimals)
{
    double power = 1, divisor = 1; /* powers of ten above 1 are exact, and those below it are not */

    *decimals = 0;
    while (number > power)
        power *= 10;
    while (number <= power / divisor / 10) {
        divisor *= 10;
        ++*decimals;
    }
    if (number > power / divisor / 2)
        return power / divisor;
    if (power == 1)
        ++*decimals;
    return number > power / divisor / 5 ? power / divisor / 2 : power / divisor / 5;
}

void choose_value_axis(struct value_axis *axis, struct axis_unit unit, double low, double high)
{
    if (low > high) {
        low = 0;
        high = 0;
    }
    double furthest = MAX(fabs(low), fabs(high));
    const struct multiple *multiple = multiples[unit.measure];

    if (low == high || high - low >= LEAST_SHARE_COVERED * furthest) {
        low = MIN(low, 0);
        high = MAX(high, 0);
    }
    if (furthest == 0)
        high = 1;
    /* A unit that is twice over spares the axis from being all fractions. */
    while (multiple[1].size && furthest >= 2 * multiple[1].size)
        multiple++;
    /* A double has no more digits than that to tell ticks apart by. */
    double length = MAX(high - low, furthest * 1e-12);
    int decimals;
    double step = round_up(length / MOST_VALUE_STEPS / multiple->size, &decimals);
    double steps_to_low = low / multiple->size / step, first = (double)(int64_t)steps_to_low;

    if (first > steps_to_low)
        first--;
    axis->count = 0;
    while (axis->count < 2 || (axis->ticks[axis->count - 1] < high && axis->count < MOST_TICKS)) {
        double tick = (first + (double)axis->count) * step;

        if (tick == 0)
            strcpy(axis->labels[axis->count], "0");
        else
            snprintf(axis->labels[axis->count], NUMBER_SIZE, "%.*f%s%s", decimals, tick,
                     multiple->suffix, unit.per_second ? "/s" : "");
        axis->ticks[axis->count++] = tick * multiple->size;
    }
}

static void add_tick(struct time_axis *axis, int64_t time, int64_t step)
{
    char *label = axis->labels[axis->count];
    struct tm parts;

    localtime_r(&(time_t){time / SECOND}, &parts);
    bool is_midnight = !parts.tm_hour && !parts.tm_min && !parts.tm_sec;

    if (step > 28 * DAY)
        strftime(label, NUMBER_SIZE, "%b %Y", &parts);
    else if (step >= DAY || (is_midnight && step >= MINUTE))
        strftime(label, NUMBER_SIZE, "%a %d %b", &parts);
    else if (step >= MINUTE)
        strftime(label, NUMBER_SIZE, "%H:%M", &parts);
    else
        strftime(label, NUMBER_SIZE, "%H:%M:%S", &parts);
    if (step < SECOND)
        sprintf(label + strlen(label), ".%03d", (int)(time % SECOND / MILLISECOND));
    axis->ticks[axis->count++] = time;
}

static void add_months(struct time_axis *axis, int64_t since, int64_t until)
{
    static const int steps[] = {1, 2, 3, 6, 12, 24, 60, 120, 600};
    struct tm start;
    size_t i = 0;

    while (i + 1 < LENGTH(steps) && (until - since) / (30 * DAY) / steps[i] >= MOST_TIME_STEPS)
        i++;
    localtime_r(&(time_t){since / SECOND}, &start);
    for (int month = (start.tm_year * 12 + start.tm_mon) / steps[i] * steps[i];
         axis->count < MOST_TICKS; month += steps[i]) {
        time_t first = mktime(&(struct tm){
            .tm_year = month / 12, .tm_mon = month % 12, .tm_mday = 1, .tm_isdst = -1});

        if (first > until / SECOND)
            break;
        if (first * SECOND >= since)
            add_tick(axis, first * SECOND, 30 * DAY);
    }
}

void choose_time_axis(struct time_axis *axis, int64_t since, int64_t until)
{
    static const int64_t steps[] = {
        10 * MILLISECOND, 50 * MILLISECOND, 200 * MILLISECOND, 500 * MILLISECOND, SECOND,
        2 * SECOND,       5 * SECOND,       10 * SECOND,       30 * SECOND,       MINUTE,
        2 * MINUTE,       5 * MINUTE,       10 * MINUTE,       30 * MINUTE,       HOUR,
        2 * HOUR,         3 * HOUR,         6 * HOUR,          12 * HOUR,         DAY,
        2 * DAY,          7 * DAY,          14 * DAY,
    };

    axis->count = 0;
    for (size_t i = 0; i < LENGTH(steps); i++) {
        if ((until - since) / steps[i] >= MOST_TIME_STEPS)
            continue;
        for (int64_t time = next_local_multiple(since - 1, steps[i]);
             time <= until && axis->count < MOST_TICKS; time = next_local_multiple(time, steps[i]))
            add_tick(axis, time, steps[i]);
        return;
    }
    add_months(axis, since, until);
}
