/* ctr-why's second pass, on weeks of single series whose right verdict is plain. */
#include "unit.h"

#include "common/base/clock.h"
#include "ctr-why/ranking.h"

#include <math.h>
#include <stdlib.h>

enum { HOURS = 60, DAYS = 24 * HOURS }; /* in minutes, as all times here are */
enum { RANGE_MINUTES = 5, BASELINE_MINUTES = 30, STEPS_PER_DOUBLING = 128 };

/* A counter's rate or a gauge's level, at a minute. The range starts at 0. */
typedef double story(int minute);

/* From -1 to 1, and the same each time. */
static double noise(int minute)
{
    uint64_t state = (uint64_t)minute * 0x9e3779b97f4a7c15U + 1;

    next_random(&state);
    return (double)next_random(&state) / 0x1p63 - 1;
}

static double calm(int minute)
{
    return 100 * (1 + 0.05 * noise(minute));
}

static bool is_within(int minute, int first, int count)
{
    return minute >= first && minute < first + count;
}

/* How long ago the last whole number of periods was. */
static int phase(int minute, int period)
{
    return (minute % period + period) % period;
}

#define STORY(name, ...)                                                                           \
    static double name(int t)                                                                      \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

/* clang-format off */
STORY(nightly, calm(t) * (phase(t - 1, DAYS) < 3 ? 20 : 1))
STORY(long_nightly, calm(t) * (phase(t + 1, DAYS) < 40 ? 4 : 1))
STORY(weekly, calm(t) * (phase(t, 7 * DAYS) < 5 ? 50 : 1))
STORY(hourly, calm(t) * (phase(t - 2, HOURS) < 1 ? 30 : 1))
STORY(heavier_tonight, nightly(t) * (is_within(t, 1, 3) ? 4 : 1))
STORY(spike_for_a_job, calm(t) * (t == 2 ? 11 : t < 0 && phase(t, DAYS) < 5 ? 3 : 1))
STORY(less_at_noon, t >= 0 ? 3 * calm(t) : nightly(t + 12 * HOURS))
STORY(irregular, calm(t) * (t >= 0 || is_within(t, -100, 5) || is_within(t, -170, 8) ? 5 : 1))
STORY(second_outage, t >= 0 || is_within(t, -3 * HOURS, 40) ? 0 : calm(t))
STORY(soon_again, calm(t) * (t == 2 ? 22 : t == -9 ? 20 : 1))
STORY(third_time, soon_again(t) * (t == -20 ? 20 : 1))
STORY(after_spikes, calm(t) * (t >= 0 ? 3 : is_within(t, -77, 1) || is_within(t, -200, 1) ? 3 : 1))
STORY(daily_wave, calm(t) * (1.2 + cos(2 * M_PI * t / DAYS)))
STORY(night_at_noon, t >= 0 ? 0.3 * calm(t) : daily_wave(t))
STORY(morning, calm(t) * (phase(t, DAYS) < 9 * HOURS ? 5 : 1))
STORY(small_record, calm(t) * (t >= 0 ? 1.11 : 1))
STORY(leak, 1e8 + 2e4 * t)
STORY(noisy_leak, 1e8 + 4e5 * (t + noise(t) * 6) + 1e8)
STORY(new_leak, 1e8 + (t > -15 ? 1e6 * (t + 15) : 0))
STORY(drain, 1e9 - 1e6 * t)
STORY(from_nothing, 10 * (t + 31))
STORY(sawtooth, 1e6 + 1e4 * phase(t + 200, 240))
STORY(time_of_day, 1.8e9 + 60.0 * t)
STORY(climb_stops, 1e9 + 1e4 * (t < 0 ? t : 0))
STORY(climb_quickens, 1e9 + 1e4 * (t < 0 ? t : 5 * t))
STORY(three_errors, t == 2 ? 3.0 / 60 : 0)
STORY(one_error, t == 2 ? 1.0 / 60 : 0)
STORY(rare_errors, t == 2 || t == -95 || t == -150 || t == -222 ? 3.0 / 60 : 0)
/* clang-format on */

static void record(struct recording *recording, enum period_role role, enum ctr_kind kind,
                   story *tell, int first, int count)
{
    static const char *const no_labels[] = {NULL};
    static const struct ctr_origin origin = {.program = "told"};
    double sum = 0, low = INFINITY, high = -INFINITY;

    for (int minute = first; minute < first + count; minute++) {
        sum += tell(minute);
        low = fmin(low, tell(minute));
        high = fmax(high, tell(minute));
    }
    struct ctr_level level = {llround(low), llround(high), true};
    struct ctr_series series = {{llround(60 * sum)}, &origin, "x", no_labels, .kind = kind};
    struct answer answer = {
        .increase = {.series = &series, .series_count = 1, .window = count * MINUTE}};

    if (kind == CTR_KIND_GAUGE)
        series.reading = (struct ctr_reading){llround(sum / count), .level = &level};
    recording_add(recording, role, &answer);
}

/* Steps are a minute long, and twice as long for each doubling of their age, as ctr-why asks. */
static void record_past(struct recording *past, enum ctr_kind kind, story *tell, int minutes)
{
    for (int age = minutes, length; age > 0; age -= length) {
        for (length = 1; 2 * length * STEPS_PER_DOUBLING < age && age % (2 * length) == 0;)
            length *= 2;
        record(past, BASELINE, kind, tell, -age, length);
    }
}

enum verdict { QUIET, NEWS, USUAL };

static const struct history_case {
    const char *what;
    story *tell;
    enum ctr_kind kind;
    int minutes; /* of history */
    enum verdict verdict;
    enum behaviour behaviour;
    int period;
} cases[] = {
    {"a nightly job", nightly, CTR_KIND_COUNTER, 30 * DAYS, USUAL, .period = DAYS},
    {"in a gauge", nightly, CTR_KIND_GAUGE, 30 * DAYS, USUAL, .period = DAYS},
    {"on its third night", nightly, CTR_KIND_COUNTER, 60 * HOURS, USUAL, .period = DAYS},
    {"on its second night", nightly, CTR_KIND_COUNTER, 36 * HOURS, NEWS},
    {"a long nightly job", long_nightly, CTR_KIND_COUNTER, 30 * DAYS, USUAL, .period = DAYS},
    {"a weekly job", weekly, CTR_KIND_COUNTER, 30 * DAYS, USUAL, .period = 7 * DAYS},
    {"an hourly job", hourly, CTR_KIND_COUNTER, 2 * DAYS, USUAL, .period = HOURS},
    {"the morning's rush", morning, CTR_KIND_COUNTER, 30 * DAYS, USUAL, .period = DAYS},
    {"a job that is far heavier", heavier_tonight, CTR_KIND_COUNTER, 30 * DAYS, NEWS},
    {"a spike in place of a job", spike_for_a_job, CTR_KIND_GAUGE, 30 * DAYS, NEWS},
    {"a lesser load at another time", less_at_noon, CTR_KIND_GAUGE, 30 * DAYS, NEWS},
    {"bursts at odd times", irregular, CTR_KIND_COUNTER, DAYS, USUAL},
    {"an outage after one long one", second_outage, CTR_KIND_COUNTER, DAYS, NEWS},
    {"a burst soon after a like one", soon_again, CTR_KIND_COUNTER, 30, NEWS},
    {"and after two", third_time, CTR_KIND_COUNTER, 30, QUIET},
    {"a plateau after spikes", after_spikes, CTR_KIND_GAUGE, DAYS, NEWS},
    {"the day's wave", daily_wave, CTR_KIND_COUNTER, 30 * DAYS, QUIET},
    {"the night's level at noon", night_at_noon, CTR_KIND_COUNTER, 30 * DAYS, NEWS},
    {"a small rise", small_record, CTR_KIND_COUNTER, 30, QUIET},
    {"that is a day's record", small_record, CTR_KIND_COUNTER, DAYS, NEWS},
    {"a slow leak", leak, CTR_KIND_GAUGE, DAYS, NEWS, CLIMBED},
    {"a noisy one", noisy_leak, CTR_KIND_GAUGE, 4 * HOURS, NEWS, CLIMBED},
    {"one that has just begun", new_leak, CTR_KIND_GAUGE, DAYS, NEWS, CLIMBED},
    {"free space drains", drain, CTR_KIND_GAUGE, 30, NEWS, CLIMBED},
    {"a level climbs from nothing", from_nothing, CTR_KIND_GAUGE, 30, NEWS, CLIMBED},
    {"a saw-tooth", sawtooth, CTR_KIND_GAUGE, DAYS, USUAL, CLIMBED},
    {"the time of day", time_of_day, CTR_KIND_GAUGE, 30 * DAYS, QUIET},
    {"a climb stops", climb_stops, CTR_KIND_GAUGE, HOURS, NEWS, BROKE_TREND},
    {"a climb quickens", climb_quickens, CTR_KIND_GAUGE, HOURS, NEWS, BROKE_TREND},
    {"the first few errors", three_errors, CTR_KIND_COUNTER, 30, NEWS, BEGAN},
    {"one error in half an hour", one_error, CTR_KIND_COUNTER, 30, QUIET},
    {"the first in a day", one_error, CTR_KIND_COUNTER, DAYS, NEWS, BEGAN},
    {"a few, as often before", rare_errors, CTR_KIND_COUNTER, DAYS, USUAL, BEGAN},
};

static enum verdict verdict_on(const struct suspects *suspects)
{
    if (!suspects->count || suspects->items[0].score < 1)
        return QUIET;
    return stands_out(suspects->items) ? NEWS : USUAL;
}

START_TEST(history_gives_the_plain_verdict)
{
    const struct history_case *told = &cases[_i];
    struct recording recording = {0}, past = {0};
    struct suspects suspects = {0};

    for (int minute = -BASELINE_MINUTES; minute < RANGE_MINUTES; minute++)
        record(&recording, minute < 0 ? BASELINE : RANGE, told->kind, told->tell, minute, 1);
    record_past(&past, told->kind, told->tell, told->minutes);
    find_suspects(&suspects, &recording);
    review_suspects(&suspects, &recording, &past);
    rank_suspects(&suspects, &recording);

    ck_assert_msg(verdict_on(&suspects) == told->verdict, "%s: verdict %d", told->what,
                  verdict_on(&suspects));
    if (told->verdict != QUIET) {
        const struct suspect *first = suspects.items;
        double period = first->precedents.period / 60;

        ck_assert_msg(first->behaviour == told->behaviour, "%s: behaviour %d", told->what,
                      first->behaviour);
        ck_assert_msg(fabs(period - told->period) <= 0.02 * told->period, "%s: period %.1f",
                      told->what, period);
    }
    free(suspects.items);
    recording_release(&past);
    recording_release(&recording);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, history_gives_the_plain_verdict, 0, LENGTH(cases));
}
