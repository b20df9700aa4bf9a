/* Seeded simulations: how often noise alone breaks a limit, and how often a real rise does. */
#include "unit.h"

#include "ctr-diff/check.h"
#include "ctr-diff/significance.h"

#include <math.h>

#define RUNS 10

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
    ck_assert_int_le(breaches("n==+0%", _i, 1, 10000, 4), 150);
}
END_TEST

START_TEST(a_real_change_shows_through_noise)
{
    ck_assert_int_ge(breaches("n<=+5%", _i, 1.15, 1000, 5), 980);
    ck_assert_int_ge(breaches("n>=-5%", _i, 0.85, 1000, 6), 980);
    ck_assert_int_le(breaches("n<=+15%", _i, 1.15, 1000, 7), 20);
}
END_TEST

/* U is 21.5 of 25 pairs, and the ties leave it a variance of 22.22: z is 1.803. */
START_TEST(the_tests_agree_with_their_formulas)
{
    static const long double high[] = {3, 4, 5, 6, 7}, low[] = {1, 2, 3, 3, 5};

    ck_assert_double_eq_tol(test_ranks(high, 5, low, 5).p, 0.03568, 0.00005);
    ck_assert_double_eq_tol(test_signs(high, 5, 3.5).p, 6.0 / 32, 1e-9);
    ck_assert_double_eq_tol(test_signs(high, 5, 3).p, 1.0 / 16, 1e-9);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, noise_alone_rarely_breaks_a_limit, 0, SHAPES);
    tcase_add_loop_test(tests, a_real_change_shows_through_noise, 0, SHAPES);
    tcase_add_test(tests, the_tests_agree_with_their_formulas);
}
