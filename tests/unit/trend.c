/* time_to_level(), against disks whose future is known because it can be played on. */
#include "unit.h"

#include "common/ask/trend.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS = 200, FULL = 1000000 };

struct disk {
    double start, rate;        /* its level at time 0, and its growth in each unit of time */
    double period, phase, cut; /* each clean-up frees so much */
    double noise;
};

static double level_at(const struct disk *disk, double time)
{
    long cleanups = disk->period ? (long)((time + disk->phase) / disk->period) : 0;

    return disk->start + disk->rate * time - disk->cut * (double)cleanups;
}

static double true_time(const struct disk *disk)
{
    for (int time = POINTS - 1; time < 100000; time++)
        if (level_at(disk, time) >= FULL)
            return time - (POINTS - 1);
    return INFINITY;
}

static void sample(const struct disk *disk, struct trend_point *points)
{
    for (int i = 0; i < POINTS; i++) {
        double noise = disk->noise * (double)(random() % 2001 - 1000) / 1000;

        points[i] = (struct trend_point){i, level_at(disk, i) + noise};
    }
}

static void expect(const struct disk *disk, double tolerance, int outlier)
{
    struct trend_point used[POINTS], left[POINTS];
    double truth = true_time(disk);

    sample(disk, used);
    if (outlier)
        used[outlier].level += outlier % 2 ? 300000 : -300000;
    for (int i = 0; i < POINTS; i++)
        left[i] = (struct trend_point){i, FULL - used[i].level};
    double times[] = {time_to_level(used, POINTS, FULL), time_to_level(left, POINTS, 0)};

    for (int i = 0; i < 2; i++)
        ck_assert_msg(times[i] == truth || fabs(times[i] - truth) <= tolerance * truth + 1,
                      "%g for %g: period %g, phase %g, cut %g, outlier %d", times[i], truth,
                      disk->period, disk->phase, disk->cut, outlier);
}

START_TEST(a_steady_fill_is_not_thrown_by_noise_or_one_outlier)
{
    srandom(1);
    expect(&(struct disk){400000, 500}, 0, 0);
    expect(&(struct disk){400000, 500, .noise = 3000}, 0.05, 0);
    for (int outlier = 1; outlier < POINTS - 1; outlier++)
        expect(&(struct disk){400000, 500, .noise = 100}, 0.02, outlier);
}
END_TEST

START_TEST(one_clean_up_only_moves_the_level)
{
    for (int time = 2; time < POINTS; time++)
        expect(&(struct disk){600000, 500, 1e6, 1e6 - time, 200000, 100}, 0.02, 0);
}
END_TEST

START_TEST(a_saw_tooth_is_full_when_its_peaks_are)
{
    for (int period = 16; period <= 64; period += 12) {
        for (int phase = 0; phase < period; phase += 3) {
            expect(&(struct disk){400000, 2000, period, phase, 1700.0 * period, 20}, 0.05, 0);
            expect(&(struct disk){400000, 2000, period, phase, 2000.0 * period}, 0, 0);
            expect(&(struct disk){700000, 2000, period, phase, 2500.0 * period, 20}, 0, 0);
        }
    }
}
END_TEST

START_TEST(a_level_is_reached_already_or_never)
{
    struct trend_point points[POINTS];

    expect(&(struct disk){400000}, 0, 0);
    expect(&(struct disk){400000}, 0, 77);
    expect(&(struct disk){400000, -100, .noise = 20}, 0, 0);
    sample(&(struct disk){FULL - 50, 1}, points);
    ck_assert(time_to_level(points, POINTS, FULL) == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_steady_fill_is_not_thrown_by_noise_or_one_outlier);
    tcase_add_test(tests, one_clean_up_only_moves_the_level);
    tcase_add_test(tests, a_saw_tooth_is_full_when_its_peaks_are);
    tcase_add_test(tests, a_level_is_reached_already_or_never);
}
