/*
 * Holds countd's answers against the plain model of store-model.h. The store is small, so that
 * samples pass through every tier and out of the last.
 */
#include "store-model.h"

#include "common/base/message.h"
#include "snapshot/labels.h"

#include <string.h>
#include <unistd.h>

static int compare_with_sample(const void *time, const void *sample)
{
    int64_t a = *(const int64_t *)time, b = ((const struct model_sample *)sample)->time;

    return (a > b) - (a < b);
}

static const struct model_sample *sample_at(int64_t time)
{
    const struct model_sample *found =
        bsearch(&time, model.samples, model.count, sizeof(*found), compare_with_sample);

    ck_assert_msg(found, "no sample was taken at %lld", (long long)time);
    return found;
}

static bool is_incomplete(const struct ctr_snapshot *snapshot)
{
    return snapshot->loss_count > 0;
}

static struct model_sample counts_in(const struct ctr_snapshot *snapshot)
{
    struct model_sample found = {0};

    ctr_each_series(series, snapshot) {
        const struct ctr_distribution *distribution = series->reading.distribution;
        int64_t *counts = found.programs[*series->origin->program - '0'].of[*series->name - '0'];
        int64_t observed[SIZES] = {0};

        if (!distribution) {
            counts[0] += (int64_t)series->reading.value;
            continue;
        }
        for (size_t i = 0, size = 0; i < distribution->bucket_count; i++) {
            while (size < SIZES - 1 && ctr_bucket_of(sizes[size]) != distribution->buckets[i].index)
                size++;
            observed[size] = distribution->buckets[i].count;
            counts[size] += observed[size];
        }
        if (distribution->sum != sum_of(observed))
            ck_abort_msg("a histogram's sum is not that of its buckets");
    }
    return found;
}

/* The churning series may be wrong only in an answer that says so. before may be NULL. */
static void expect(const struct ctr_snapshot *snapshot, const struct model_sample *before,
                   const struct model_sample *after, bool may_lack_churn)
{
    struct model_sample actual = counts_in(snapshot);

    for (unsigned program = 0; program < PROGRAMS; program++) {
        for (unsigned i = 0; i < (may_lack_churn ? CHURNING : SERIES); i++) {
            for (unsigned j = 0; j < (i == A_GAUGE ? 1 : SIZES); j++) {
                int64_t expected = after->programs[program].of[i][j];

                if (before && i != A_GAUGE)
                    expected -= before->programs[program].of[i][j];
                if (actual.programs[program].of[i][j] != expected)
                    ck_abort_msg("after %zu samples, series %u of %u is %lld, not %lld",
                                 model.count, i, program,
                                 (long long)actual.programs[program].of[i][j], (long long)expected);
            }
        }
    }
}

static void expect_extremes(const struct ctr_snapshot *snapshot, const struct model_sample *first,
                            const struct model_sample *last)
{
    for (unsigned program = 0; program < PROGRAMS; program++) {
        struct extremes expected = {0}, actual = {0};

        for (const struct model_sample *sample = first; sample <= last; sample++)
            if (sample->programs[program].of[A_GAUGE][1])
                extremes_include(&expected, sample->programs[program].of[A_GAUGE][0]);
        ctr_each_series(series, snapshot)
            if (series->kind == CTR_KIND_GAUGE && *series->origin->program == *digits[program])
                actual =
                    (struct extremes){series->reading.level->min, series->reading.level->max, true};
        ck_assert(actual.known == expected.known);
        ck_assert(actual.min == expected.min && actual.max == expected.max);
    }
}

/* To the nearest billionth. */
static void expect_means(const struct ctr_snapshot *snapshot, const struct model_sample *first,
                         const struct model_sample *last)
{
    ctr_each_series(series, snapshot) {
        ctr_value sum = 0, time = 0;

        if (series->kind != CTR_KIND_GAUGE)
            continue;
        for (const struct model_sample *sample = first + 1; sample <= last; sample++) {
            const int64_t *gauge = sample->programs[*series->origin->program - '0'].of[A_GAUGE];

            sum += gauge[1] ? (ctr_value)gauge[0] * sample->weight : 0;
            time += gauge[1] ? sample->weight : 0;
        }
        ctr_value error = series->reading.level->mean * time - sum * CTR_BILLION;

        ck_assert(series->reading.level->presence > 0);
        ck_assert_msg(2 * error <= time && -2 * error <= time, "a gauge's mean is wrong");
    }
}

static struct ctr_snapshot ask(struct request request)
{
    return simulation_ask(&model.simulation, request);
}

static void check_range(const struct model_sample *first, const struct model_sample *last)
{
    struct period period = {.since = first->time, .until = last->time};
    struct ctr_snapshot answer =
        ask((struct request){REQUEST_INCREASE, .period = period, .by_program = true});

    ck_assert(answer.since == first->time && answer.time == last->time);
    expect(&answer, first, last, is_incomplete(&answer));
    expect_extremes(&answer, first, last);
    expect_means(&answer, first, last);
    ck_assert_uint_eq(answer.mark_count, last->marks - first->marks);
    ctr_snapshot_release(&answer);
    answer = ask((struct request){REQUEST_TOTALS, .period.at = first->time});
    expect(&answer, NULL, first, is_incomplete(&answer));
    ctr_snapshot_release(&answer);
}

/* Single processes' history is shorter, so the window may start elsewhere than was asked. */
static void check_by_arena(const struct model_sample *first)
{
    struct ctr_snapshot answer =
        ask((struct request){REQUEST_INCREASE, .period.since = first->time});
    struct model_sample now = present();

    first = sample_at(answer.since);
    expect(&answer, first, &now, is_incomplete(&answer));
    for (size_t slot = 0; slot < USUAL_SLOTS; slot++) {
        int64_t expected = now.first_counts[slot], actual = 0;

        if (first->files[slot] == now.files[slot])
            expected -= first->first_counts[slot];
        ctr_each_series(series, &answer)
            if (*series->name == '0' && series->origin->pid &&
                series->origin->pid == (int64_t)now.files[slot])
                actual = (int64_t)series->reading.value;
        ck_assert_int_eq(actual, expected);
    }
    ctr_snapshot_release(&answer);
}

/* Picks one of the samples that a tier still has for every user. */
static const struct model_sample *pick_in_tier(const struct status *status, unsigned tier)
{
    int64_t now = model.simulation.sampler.read_at.wall;
    int64_t newest = tier ? status->tiers[tier - 1].reach : 0;
    int64_t age =
        status->tiers[tier].reach - below(1000) * ((status->tiers[tier].reach - newest) / 1000);
    struct ctr_snapshot answer = ask((struct request){REQUEST_TOTALS, .period.at = now - age});
    const struct model_sample *sample = sample_at(answer.time);

    ctr_snapshot_release(&answer);
    return sample;
}

static void check(void)
{
    struct ctr_snapshot totals = ask((struct request){REQUEST_TOTALS});
    struct model_sample now = present();
    struct status status = simulation_status(&model.simulation);

    expect(&totals, NULL, &now, false);
    ctr_snapshot_release(&totals);
    for (unsigned tier = 0; tier < TIERS; tier++) {
        if (tier && status.tiers[tier].reach == status.tiers[tier - 1].reach)
            continue;
        const struct model_sample *first = pick_in_tier(&status, tier);
        const struct model_sample *last = pick_in_tier(&status, below(2) ? tier : 0);

        check_by_arena(first);
        if (first < last) {
            check_range(first, last);
            model.checked[tier]++;
        }
    }
}

static void ignore_message(const char *text)
{
}

START_TEST(totals_and_ranges_match_a_plain_model_in_every_tier)
{
    model = (struct model){.seed = _i, .path = format_text("%s/store", getenv("CTR_DIR"))};
    model.samples = allocate(SAMPLES, sizeof(*model.samples));
    model.simulation.sampler.read_at.wall = 1800000000 * SECOND;
    message_sink = ignore_message;
    simulation_open(&model.simulation, model.path, MIN_STORE_SIZE);
    while (model.count < SAMPLES) {
        let_processes_run();
        if (!model.count || below(4))
            take_sample();
        if (below(8) == 0) {
            sweep_claims();
            ledger_tidy(the_ledger());
            store_commit(&the_ledger()->store);
        }
        if (below(400) == 0)
            restart();
        if (below(100) == 0)
            check();
    }
    int64_t whole = model.simulation.sampler.read_at.wall - model.samples[0].time;

    for (unsigned tier = 0; tier < TIERS; tier++)
        ck_assert_uint_ge(model.checked[tier], 10);
    ck_assert_int_lt(simulation_status(&model.simulation).history, whole);
    ck_assert_int_gt(
        program_field(the_ledger()->accounts.items[0]->programs.items[0], PROGRAM_FORGOTTEN_UNTIL),
        0);
    simulation_close(&model.simulation, true);
    unlink(model.path);
    free(model.path);
    free(model.samples);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, totals_and_ranges_match_a_plain_model_in_every_tier, 1, 3);
}
