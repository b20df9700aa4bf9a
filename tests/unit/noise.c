/* Seeded simulations: how often noise alone breaks a limit, and how often a real rise does. */
#include "unit.h"

#include "ctr-diff/check.h"
#include "ctr-diff/exec.h"
#include "ctr-diff/noise.h"

#include <math.h>

#define RUNS 10
#define PAIRS 20

enum shape { BELL, LONG_TAIL, FEW_VALUES, SHAPES };

static double uniform(uint64_t *seed)
{
    return ((double)(next_random(seed) >> 11) + 0.5) / 0x1p53;
}

/* About a million, give or take 3%. */
static double draw(enum shape shape, uint64_t *seed)
{
    double bell = sqrt(-2 * log(uniform(seed))) * cos(2 * M_PI * uniform(seed));

    if (shape == BELL)
        return 1e6 + 3e4 * bell;
    return shape == LONG_TAIL ? 1e6 + 1e4 * exp(bell) : 1e6 + 3e4 * floor(3 * uniform(seed));
}

static int breaches(const char *text, enum shape shape, double factor, int trials, uint64_t seed)
{
    struct ctr_reading runs[2][RUNS] = {0};
    struct ctr_series before = {.kind = CTR_KIND_COUNTER, .runs = runs[0], .run_count = RUNS};
    struct ctr_series after = {.kind = CTR_KIND_COUNTER, .runs = runs[1], .run_count = RUNS};
    struct limits limits = {0};
    struct ctr_error error;
    int broken = 0;

    ck_assert_int_eq(take_limit(&limits, text, &error), 0);
    while (trials--) {
        for (int i = 0; i < RUNS; i++) {
            runs[0][i].value = llround(draw(shape, &seed));
            runs[1][i].value = llround(draw(shape, &seed) * factor);
        }
        struct change change =
            measure_change(&limits.pool, &before, &after, (struct ctr_statistic){0});

        broken += check_limit(limits.items, &change).change.verdict == VERDICT_BROKEN;
    }
    limits_release(&limits);
    return broken;
}

START_TEST(noise_alone_rarely_breaks_a_limit)
{
    ck_assert_int_le(breaches("n<=+0%", _i, 1, 100, 1), 5);
    ck_assert_int_le(breaches("n<=+0%", _i, 1, 10000, 2), 150);
    ck_assert_int_le(breaches("n>=-0", _i, 1, 10000, 3), 150);
}
END_TEST

START_TEST(a_real_change_shows_through_noise)
{
    ck_assert_int_ge(breaches("n<=+5%", _i, 1.15, 1000, 5), 980);
    ck_assert_int_ge(breaches("n>=-5%", _i, 0.85, 1000, 6), 980);
    ck_assert_int_le(breaches("n<=+15%", _i, 1.15, 1000, 7), 20);
}
END_TEST

/* Pairs under a load that triples the time, and comes or goes before one run in twenty. */
static struct change draw_pairs(struct ctr_pool *pool, enum shape shape, double factor,
                                uint64_t *seed)
{
    static struct ctr_reading runs[2][PAIRS];
    static const struct ctr_series before = {
        .kind = CTR_KIND_COUNTER, .runs = runs[0], .run_count = PAIRS};
    static const struct ctr_series after = {
        .kind = CTR_KIND_COUNTER, .runs = runs[1], .run_count = PAIRS};
    bool loaded = uniform(seed) < 0.5;

    for (int i = 0; i < PAIRS; i++) {
        int first = uniform(seed) < 0.5;

        for (int turn = 0; turn < 2; turn++) {
            int side = first ^ turn;

            if (uniform(seed) < 0.05)
                loaded = !loaded;
            runs[side][i].value =
                llround(draw(shape, seed) * (loaded ? 3 : 1) * (side ? factor : 1));
        }
    }
    struct change change = measure_change(pool, &before, &after, (struct ctr_statistic){0});

    pair_runs(pool, &change);
    return change;
}

static int paired_breaches(const char *text, enum shape shape, double factor, uint64_t seed)
{
    struct limits limits = {0};
    struct ctr_error error;
    int broken = 0;

    ck_assert_int_eq(take_limit(&limits, text, &error), 0);
    for (int trial = 0; trial < 2000; trial++) {
        struct change change = draw_pairs(&limits.pool, shape, factor, &seed);

        broken += check_limit(limits.items, &change).change.verdict == VERDICT_BROKEN;
    }
    limits_release(&limits);
    return broken;
}

START_TEST(pairs_see_through_a_load_that_comes_and_goes)
{
    ck_assert_int_le(paired_breaches("n<=+0%", _i, 1, 8), 30);
    ck_assert_int_le(paired_breaches("n<=+2%", _i, 1, 9), 4);
    ck_assert_int_ge(paired_breaches("n<=+2%", _i, 1.2, 10), 1800);
    ck_assert_int_ge(paired_breaches("n>=-2%", _i, 0.8, 11), 1800);
}
END_TEST

/* A run that waits for a core for up to so many times as long, at random. */
static double crowded_run(double factor, double waiting, uint64_t *seed)
{
    return draw(BELL, seed) * factor * (1 + waiting * uniform(seed));
}

/* Counts the verdicts on n<=+2%, with pairs added as --exec adds them. */
static void count_verdicts(double factor, double waiting, int trials, int counts[VERDICT_TROUBLE])
{
    static struct ctr_reading runs[2][MOST_PAIRS];
    struct ctr_series before = {.kind = CTR_KIND_COUNTER, .runs = runs[0]};
    struct ctr_series after = {.kind = CTR_KIND_COUNTER, .runs = runs[1]};
    struct limits limits = {0};
    struct ctr_error error;
    uint64_t seed = 14;

    ck_assert_int_eq(take_limit(&limits, "n<=+2%", &error), 0);
    while (trials--) {
        struct limit_check check = {.is_close = true};

        for (int i = 0; i < MOST_PAIRS; i++) {
            runs[0][i].value = llround(crowded_run(1, waiting, &seed));
            runs[1][i].value = llround(crowded_run(factor, waiting, &seed));
        }
        for (unsigned pairs = FIRST_PAIRS; check.is_close && pairs <= MOST_PAIRS; pairs *= 2) {
            before.run_count = pairs;
            after.run_count = pairs;
            struct change change =
                measure_change(&limits.pool, &before, &after, (struct ctr_statistic){0});

            pair_runs(&limits.pool, &change);
            check = check_limit(limits.items, &change);
        }
        counts[check.change.verdict]++;
    }
    limits_release(&limits);
}

START_TEST(no_load_passes_a_large_rise_or_breaks_a_command_against_itself)
{
    static const double waiting[] = {0, 0.5, 3, 50};
    int same[VERDICT_TROUBLE] = {0}, risen[VERDICT_TROUBLE] = {0};

    count_verdicts(1, waiting[_i], 600, same);
    count_verdicts(1.2, waiting[_i], 600, risen);
    ck_assert_int_le(risen[VERDICT_HELD] + risen[VERDICT_NOISE], 30);
    ck_assert_int_le(same[VERDICT_BROKEN], 6);
    if (_i == 0)
        ck_assert_int_eq(same[VERDICT_UNSURE] + risen[VERDICT_UNSURE], 0);
}
END_TEST

/* One run in four waits for the processor, for up to twice as long as it works. */
START_TEST(disturbed_pairs_do_not_outweigh_quiet_ones)
{
    long double runs[2][PAIRS];
    uint64_t seed = 13;
    int caught = 0, alarms = 0;

    for (int trial = 0; trial < 4000; trial++) {
        bool risen = trial % 2;

        for (int side = 0; side < 2; side++)
            for (int i = 0; i < PAIRS; i++)
                runs[side][i] = draw(BELL, &seed) * (side && risen ? 1.18 : 1) *
                                (uniform(&seed) < 0.25 ? 1 + 2 * uniform(&seed) : 1);
        if (paired_test(runs[1], runs[0], PAIRS) <= SIGNIFICANCE_LEVEL)
            *(risen ? &caught : &alarms) += 1;
    }
    ck_assert_int_le(alarms, 30);
    ck_assert_int_ge(caught, 1400);
}
END_TEST

/* The interval is of 98%, and its lower end is where a limit starts to break. */
START_TEST(the_interval_holds_the_true_change_and_agrees_with_limits)
{
    struct limits limits = {0};
    struct ctr_error error;
    uint64_t seed = 12;
    int misses = 0;

    ck_assert_int_eq(take_limit(&limits, "n<=+8%", &error), 0);
    for (int trial = 0; trial < 300; trial++) {
        struct change change = draw_pairs(&limits.pool, BELL, 1.1, &seed);
        double low = confidence_bound(&change, DOWNWARDS),
               high = confidence_bound(&change, UPWARDS);
        struct limit_check check = check_limit(limits.items, &change);

        ck_assert_double_lt(low, high);
        misses += low > 10 || high < 10;
        ck_assert(!check.excess || (check.change.verdict == VERDICT_BROKEN) == (low > 8));
    }
    ck_assert_int_ge(misses, 1);
    ck_assert_int_le(misses, 12);
    limits_release(&limits);
}
END_TEST

/* U is 21.5 of 25 pairs, and the ties leave it a variance of 22.22: z is 1.803. */
START_TEST(the_tests_agree_with_their_formulas)
{
    long double high[] = {3, 4, 5, 6, 7}, low[] = {1, 2, 3, 3, 5};

    ck_assert_double_eq_tol(rank_sum_test(high, 5, low, 5), 0.03568, 0.00005);
    ck_assert_double_eq_tol(sign_test(4, 1), 6.0 / 32, 1e-9);
    ck_assert_double_eq_tol(sign_test(4, 0), 1.0 / 16, 1e-9);

    /* The positive ranks add up to 16, against a mean of 10.5 and a variance of 22.5. */
    long double differences[] = {0, 1, -1, 2, -2, 3, 4};

    ck_assert_double_eq_tol(signed_rank_test(differences, 7),
                            erfc((16 - 10.5 - 0.5) / sqrt(2 * 22.5)) / 2, 1e-9);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, noise_alone_rarely_breaks_a_limit, 0, SHAPES);
    tcase_add_loop_test(tests, a_real_change_shows_through_noise, 0, SHAPES);
    tcase_add_loop_test(tests, pairs_see_through_a_load_that_comes_and_goes, 0, SHAPES);
    tcase_add_loop_test(tests, no_load_passes_a_large_rise_or_breaks_a_command_against_itself, 0,
                        4);
    tcase_add_test(tests, disturbed_pairs_do_not_outweigh_quiet_ones);
    tcase_add_test(tests, the_interval_holds_the_true_change_and_agrees_with_limits);
    tcase_add_test(tests, the_tests_agree_with_their_formulas);
}
