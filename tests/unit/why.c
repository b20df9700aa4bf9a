/* ctr-why's ranking: on simulated machines, and on single series whose right verdict is plain. */
#include "unit.h"

#include "common/base/clock.h"
#include "ctr-why/ranking.h"
#include "ctr-why/surprise.h"
#include "format/buckets.h"
#include "why-simulation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRIALS 100
#define FIRST_SEED 1000000
#define FIRST_ROWS 5

/* Both passes, where the baseline is all the history that there is. */
static void rank(struct suspects *suspects, const struct recording *recording)
{
    find_suspects(suspects, recording);
    review_suspects(suspects, recording, recording);
    rank_suspects(suspects, recording);
}

/* Whether the planted change stands out in the first rows, and as what it is. */
static bool is_found(const struct suspects *suspects, enum planted_change change)
{
    char name[32];

    snprintf(name, sizeof(name), SIMULATED_NAME, (size_t)change);
    for (size_t i = 0; i < FIRST_ROWS && i < suspects->count; i++) {
        const struct suspect *suspect = &suspects->items[i];
        bool is_rate = suspect->statistic == 0;

        if (!strcmp(suspect->subject->series.name, name) && stands_out(suspect) &&
            is_rate == (change != GROWN_TAIL))
            return true;
    }
    return false;
}

/* In how many trials all planted changes are found; or, with none planted, nothing stands out. */
static int count_right_answers(struct simulation simulation)
{
    int right = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct recording recording = {0};
        struct suspects suspects = {0};

        simulation.seed++;
        simulate(&recording, simulation);
        rank(&suspects, &recording);
        if (simulation.planted)
            right += is_found(&suspects, TRIPLED_RATE) && is_found(&suspects, STOPPED_COUNTER) &&
                     is_found(&suspects, GROWN_TAIL);
        else
            right += !suspects.count || !stands_out(&suspects.items[0]);
        free(suspects.items);
        recording_release(&recording);
    }
    return right;
}

START_TEST(planted_changes_come_first_among_a_thousand_series)
{
    ck_assert_int_ge(count_right_answers((struct simulation){FIRST_SEED, 1000, true}), 95);
}
END_TEST

START_TEST(nothing_stands_out_among_a_thousand_series)
{
    ck_assert_int_ge(count_right_answers((struct simulation){FIRST_SEED + TRIALS, 1000}), 90);
}
END_TEST

START_TEST(nothing_stands_out_among_a_few_calm_series)
{
    ck_assert_int_ge(count_right_answers((struct simulation){FIRST_SEED, 20, .calm = true}), 90);
}
END_TEST

enum { BASELINE_STEPS = 30, STEPS = 35 };

/* A usual value with some noise, and up to two stretches of steps that have another. */
struct pattern {
    enum scale scale;
    double usual, noise, slope;
    struct {
        int first, count;
        double value;
    } stretches[2];
};

static struct surprise judge(struct scorer *scorer, struct pattern pattern)
{
    double values[STEPS];
    uint64_t seed = 1;

    for (int i = 0; i < STEPS; i++) {
        values[i] = pattern.usual + pattern.slope * i;
        for (int j = 0; j < 2; j++)
            if (i >= pattern.stretches[j].first &&
                i < pattern.stretches[j].first + pattern.stretches[j].count)
                values[i] = pattern.stretches[j].value;
        values[i] *= exp(pattern.noise * ((double)next_random(&seed) / 0x1p63 - 1));
    }
    return scorer_judge(scorer, pattern.scale, values);
}

static void open_minutes(struct scorer *scorer, double last_step_seconds)
{
    double seconds[STEPS];

    for (int i = 0; i < STEPS; i++)
        seconds[i] = 60;
    seconds[STEPS - 1] = last_step_seconds;
    scorer_open(scorer, seconds, BASELINE_STEPS, STEPS);
}

/* Judges a thousand steady series as well, and closes the scorer. */
static double score_in_a_crowd(struct scorer *scorer, struct pattern pattern)
{
    for (int i = 0; i < 1000; i++)
        judge(scorer, (struct pattern){SCALE_RATE, 100, 0.05});
    struct surprise surprise = judge(scorer, pattern);
    double score = surprise_score(surprise, scorer_threshold(scorer));

    scorer_close(scorer);
    return score;
}

static double score_of(struct pattern pattern)
{
    struct scorer scorer;

    open_minutes(&scorer, 60);
    return score_in_a_crowd(&scorer, pattern);
}

static const struct pattern tripling = {SCALE_RATE, 10, 0.1, .stretches = {{30, 5, 30}}};
static const struct pattern burst_of_errors = {SCALE_RATE, .stretches = {{32, 1, 10}}};

static const struct verdict_case {
    const char *what;
    bool stands_out;
    struct pattern pattern;
} cases[] = {
    {"a heartbeat stops", true, {SCALE_RATE, 0.1, .stretches = {{30, 5, 0}}}},
    {"a rate falls by half", true, {SCALE_RATE, 100, 0.1, .stretches = {{30, 5, 50}}}},
    {"a rate triples a minute late", true, {SCALE_RATE, 10, 0.1, .stretches = {{31, 4, 30}}}},
    {"and a minute early", true, {SCALE_RATE, 10, 0.1, .stretches = {{29, 6, 30}}}},
    {"and for the last two minutes", true, {SCALE_RATE, 10, 0.1, .stretches = {{33, 2, 30}}}},
    {"and after a far higher burst", true, {SCALE_RATE, 10, 0.1, 0, {{9, 2, 900}, {30, 5, 30}}}},
    {"one of four workers goes", true, {SCALE_WHOLE_LEVEL, 4, .stretches = {{30, 5, 3}}}},
    {"a ratio leaves 0", true, {SCALE_REAL_LEVEL, .stretches = {{30, 5, 0.001}}}},
    {"a negative level doubles", true, {SCALE_REAL_LEVEL, -5, 0.1, .stretches = {{30, 5, -10}}}},
    {"a steady rate moves by 5%", false, {SCALE_RATE, 1e6, .stretches = {{30, 5, 1.05e6}}}},
    {"a rare event happens once", false, {SCALE_RATE, .stretches = {{32, 1, 1.0 / 60}}}},
    {"a burst comes again", false, {SCALE_RATE, 10, 0.1, 0, {{12, 2, 900}, {32, 2, 1200}}}},
    {"a climb is no surprise", false, {SCALE_WHOLE_LEVEL, 0, .slope = 1000}},
    {"a change came long before", false, {SCALE_RATE, 10, 0.1, .stretches = {{15, 20, 30}}}},
    {"a timer falls idle", false, {SCALE_OBSERVATION, 1e6, 0.1, .stretches = {{30, 5, NAN}}}},
};

START_TEST(plain_cases_get_the_plain_verdict)
{
    double score = score_of(cases[_i].pattern);

    ck_assert_msg((score >= 1) == cases[_i].stands_out, "%s: %.2f", cases[_i].what, score);
}
END_TEST

START_TEST(a_small_steady_series_outranks_a_large_noisy_one)
{
    struct pattern small = {SCALE_RATE, 1, 0.05, .stretches = {{30, 5, 2}}};
    struct pattern large = {SCALE_RATE, 1e6, 1.5, .stretches = {{30, 5, 5e6}}};

    ck_assert_double_ge(score_of(small), 1);
    ck_assert_double_lt(score_of(large), 1);
}
END_TEST

START_TEST(where_spikes_are_common_only_a_lasting_change_is_news)
{
    const struct pattern *patterns[] = {&burst_of_errors, &tripling};
    double scores[2];

    for (int i = 0; i < 2; i++) {
        struct scorer scorer;

        open_minutes(&scorer, 60);
        for (int step = 0; step < BASELINE_STEPS; step++)
            judge(&scorer, (struct pattern){SCALE_RATE, .stretches = {{step, 1, 10}}});
        scores[i] = score_in_a_crowd(&scorer, *patterns[i]);
    }
    ck_assert_double_ge(score_of(burst_of_errors), 1);
    ck_assert_double_lt(scores[0], 1);
    ck_assert_double_ge(scores[1], 1);
}
END_TEST

START_TEST(an_earlier_incident_hides_nothing)
{
    struct scorer scorer;

    open_minutes(&scorer, 60);
    judge(&scorer, (struct pattern){SCALE_RATE, .stretches = {{8, 5, 1e4}}});
    ck_assert_double_ge(score_in_a_crowd(&scorer, burst_of_errors), 1);
}
END_TEST

START_TEST(a_sliver_of_a_step_counts_for_little)
{
    struct pattern idle_at_the_end = {SCALE_RATE, 1000, .stretches = {{34, 1, 0}}};
    struct scorer scorer;

    open_minutes(&scorer, 0.1);
    ck_assert_double_lt(score_in_a_crowd(&scorer, idle_at_the_end), 1);
    ck_assert_double_ge(score_of(idle_at_the_end), 1);
}
END_TEST

/* A minute in which a histogram saw 1,000 values: so many of them 9,000, and the others 100. */
static void record_tail(struct recording *recording, enum period_role role, int64_t large)
{
    static const char *const no_labels[] = {NULL};
    static const struct ctr_origin origin = {.program = "simulated"};
    struct ctr_bucket buckets[] = {{ctr_bucket_of(100), 1000 - large},
                                   {ctr_bucket_of(9000), large}};
    struct ctr_distribution seen = {buckets, large ? 2 : 1, 100 * (1000 - large) + 9000 * large,
                                    100, large ? 9000 : 100};
    struct ctr_series series = {
        {1000, &seen}, &origin, "rows", no_labels, .kind = CTR_KIND_HISTOGRAM};
    struct answer answer = {
        .increase = {.series = &series, .series_count = 1, .window = 60 * SECOND}};

    recording_add(recording, role, &answer);
}

START_TEST(a_tail_of_about_a_tenth_is_shown_by_a_quantile_that_moved)
{
    static const int64_t tails[] = {105, 105, 105, 105, 60};
    struct recording recording = {0};
    struct suspects suspects = {0};

    for (int step = 0; step < BASELINE_STEPS; step++)
        record_tail(&recording, BASELINE, 0);
    for (size_t step = 0; step < LENGTH(tails); step++)
        record_tail(&recording, RANGE, tails[step]);
    rank(&suspects, &recording);
    ck_assert_uint_eq(suspects.count, 1);
    ck_assert_double_gt(
        recording_summary(&recording, suspects.items->subject, suspects.items->statistic, RANGE),
        8000);
    free(suspects.items);
    recording_release(&recording);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, planted_changes_come_first_among_a_thousand_series);
    tcase_add_test(tests, nothing_stands_out_among_a_thousand_series);
    tcase_add_test(tests, nothing_stands_out_among_a_few_calm_series);
    tcase_add_loop_test(tests, plain_cases_get_the_plain_verdict, 0, LENGTH(cases));
    tcase_add_test(tests, a_small_steady_series_outranks_a_large_noisy_one);
    tcase_add_test(tests, where_spikes_are_common_only_a_lasting_change_is_news);
    tcase_add_test(tests, an_earlier_incident_hides_nothing);
    tcase_add_test(tests, a_sliver_of_a_step_counts_for_little);
    tcase_add_test(tests, a_tail_of_about_a_tenth_is_shown_by_a_quantile_that_moved);
}
