/*
 * Holds countd's ledger and store against a plain model, which keeps every total at every sample.
 * Processes come and go, in bursts too; labels churn; samples are missed; and countd is stopped and
 * killed. The store is small, so that samples pass through every tier and out of the last.
 */
#include "unit.h"

#include "../programs/simulation.h"
#include "common/base/message.h"
#include "snapshot/labels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROGRAMS = 3, SLOTS = 14, USUAL_SLOTS = 4, SERIES = 6, SIZES = 4, SAMPLES = 9000 };
enum { A_GAUGE = 1, A_HISTOGRAM = 2, CHURNING = 5 }; /* series; the others are plain counters */

static const int64_t sizes[SIZES] = {0, 7, 123456789, INT64_MAX}; /* what is observed */
static const char *const digits[] = {"0", "1", "2", "3", "4", "5"};

/* For each series a value, or how often it observed each size. A gauge has its holders second. */
struct model_counts {
    int64_t of[SERIES][SIZES];
};

struct model_process {
    struct claim *claim; /* NULL if the slot is free */
    uint64_t file;
    unsigned program, defined;
    char name[24];
    struct model_counts counts;
};

struct model_sample {
    struct model_counts programs[PROGRAMS];
    int64_t time;
    int64_t weight; /* the milliseconds since the one before, but a second at most after a gap */
    size_t marks;   /* made before it */
    uint64_t files[USUAL_SLOTS];       /* of the processes then */
    int64_t first_counts[USUAL_SLOTS]; /* their series 0 */
};

static struct model {
    struct simulated_countd simulation;
    uint64_t seed;
    char *path;
    struct model_process processes[SLOTS];
    struct model_sample ended, *samples;
    size_t count, marks;
    size_t checked[TIERS]; /* ranges, by the tier that they start in */
    bool after_gap;
} model;

static unsigned below(unsigned limit)
{
    return next_random(&model.seed) % limit;
}

static struct ledger *the_ledger(void)
{
    return &model.simulation.sampler.ledger;
}

static enum ctr_kind kind_of(unsigned series)
{
    if (series == A_GAUGE)
        return CTR_KIND_GAUGE;
    return series == A_HISTOGRAM ? CTR_KIND_HISTOGRAM : CTR_KIND_COUNTER;
}

static int64_t sum_of(const int64_t counts[SIZES])
{
    int64_t sum = 0;

    for (size_t i = 0; i < SIZES; i++)
        sum += counts[i] * (sizes[i] % 1000003);
    return sum;
}

/* As countd does for most counters. False if it would not. */
static bool raise_by_shortcut(struct instance *instance, struct series *series, int64_t count)
{
    struct numbers share;

    share_read(NULL, instance, series, NOW, &share);
    int64_t before = numbers_get_count(&share, 0);
    struct tally_rise rise = {share_shortcut(instance, series, before), count - before};

    if (!rise.tally || count <= before)
        return false;
    tallies_raise(archive_of(instance->program), &rise, 1);
    return true;
}

static void read_series(const struct model_process *process, unsigned index)
{
    const int64_t *counts = process->counts.of[index];
    struct instance *instance = process->claim->instance;
    struct ctr_bucket buckets[SIZES];
    struct ctr_distribution distribution = {.buckets = buckets, .sum = sum_of(counts)};
    struct ctr_reading reading = {counts[0], index == A_HISTOGRAM ? &distribution : NULL};

    for (size_t i = 0; i < SIZES; i++) {
        if (!counts[i])
            continue;
        if (!distribution.bucket_count)
            distribution.min = sizes[i];
        distribution.max = sizes[i];
        buckets[distribution.bucket_count++] =
            (struct ctr_bucket){ctr_bucket_of(sizes[i]), counts[i]};
    }
    const char *label = index == CHURNING ? process->name : NULL;

    struct series *series = simulation_define(instance, kind_of(index), digits[index], label);

    if (below(4) == 0 || !raise_by_shortcut(instance, series, counts[0]))
        share_update(instance, series, &reading);
}

static void read_process(const struct model_process *process)
{
    for (unsigned i = 0; i < process->defined; i++)
        read_series(process, i);
    instance_catch_up(process->claim->instance);
}

static void add_process(struct model_sample *sample, const struct model_process *process,
                        bool gauge)
{
    for (unsigned i = 0; i < process->defined; i++)
        for (size_t j = 0; j < SIZES && (gauge || i != A_GAUGE); j++)
            sample->programs[process->program].of[i][j] += process->counts.of[i][j];
}

static struct model_sample present(void)
{
    struct model_sample now = model.ended;

    now.time = model.simulation.sampler.read_at.wall;
    now.marks = model.marks;
    for (size_t i = 0; i < SLOTS; i++) {
        const struct model_process *process = &model.processes[i];

        if (process->claim)
            add_process(&now, process, true);
        if (process->claim && i < USUAL_SLOTS) {
            now.files[i] = process->file;
            now.first_counts[i] = process->counts.of[0][0];
        }
    }
    return now;
}

static void work(struct model_process *process)
{
    if (process->defined < SERIES && below(2))
        process->defined += 1 + below(SERIES - process->defined);
    process->counts.of[A_GAUGE][1] = 1;
    for (unsigned i = 0; i < process->defined; i++) {
        if (below(3))
            continue;
        if (i == A_HISTOGRAM)
            process->counts.of[i][below(SIZES)] += below(5);
        else if (i == A_GAUGE)
            process->counts.of[i][0] = (int64_t)next_random(&model.seed) >> (6 + below(58));
        else
            process->counts.of[i][0] += below(9) ? below(100) : next_random(&model.seed) >> 24;
    }
}

/* Now and then one is older than history, and so has always had what it comes with. */
static void start_process(struct model_process *process)
{
    bool is_old = below(40) == 0;

    *process = (struct model_process){.program = below(PROGRAMS)};
    process->file = model.simulation.files + 1;
    snprintf(process->name, sizeof(process->name), "arena.%llu", (unsigned long long)process->file);
    process->claim = simulation_start(&model.simulation, process->program % 2,
                                      digits[process->program], process->name, is_old);
    work(process);
    read_process(process);
    for (size_t i = 0; is_old && i < model.count; i++) {
        size_t slot = process - model.processes;

        add_process(&model.samples[i], process, false);
        if (slot < USUAL_SLOTS) {
            model.samples[i].files[slot] = process->file;
            model.samples[i].first_counts[slot] = process->counts.of[0][0];
        }
    }
}

static void end_process(struct model_process *process)
{
    claim_settle(process->claim, below(3) ? CTR_STATE_EXITED : CTR_STATE_DEAD);
    add_process(&model.ended, process, false);
    process->claim = NULL;
}

/* The files of ended processes have been removed. */
static void sweep_claims(void)
{
    for (struct model_process *each = model.processes; each < model.processes + SLOTS; each++)
        if (each->claim)
            each->claim->present = true;
    each_item(account, the_ledger()->accounts)
        account_sweep_claims(account);
}

/*
 * What was read after the last commit is lost with a killed countd, endings too, and is read again.
 */
static void restart(void)
{
    bool clean = below(2);

    store_commit(&the_ledger()->store);
    for (struct model_process *each = model.processes; each < model.processes + SLOTS; each++) {
        if (!each->claim)
            continue;
        work(each);
        read_process(each);
        if (!clean && below(2))
            claim_settle(each->claim, CTR_STATE_EXITED);
    }
    simulation_close(&model.simulation, clean);
    simulation_open(&model.simulation, model.path, MIN_STORE_SIZE + below(3) * 8192);
    ck_assert(the_ledger()->was_cut_off == !clean);
    for (struct model_process *each = model.processes; each < model.processes + SLOTS; each++) {
        if (!each->claim)
            continue;
        each->claim =
            account_find_claim(ledger_account(the_ledger(), each->program % 2), each->file);
        read_process(each);
    }
    model.after_gap = true;
}

static void let_processes_run(void)
{
    bool burst = below(200) == 0;

    for (size_t i = 0; i < SLOTS; i++) {
        struct model_process *process = &model.processes[i];
        unsigned life = i < USUAL_SLOTS ? 8 << (3 * i) : 3;

        if (!process->claim && (burst || (i < USUAL_SLOTS && below(10) == 0)))
            start_process(process);
        if (!process->claim)
            continue;
        work(process);
        read_process(process);
        if (below(300) == 0) {
            instance_add_mark(process->claim->instance, &(struct ctr_mark_entry){.text = "mark"});
            model.marks++;
        }
        if (below(life) == 0)
            end_process(process);
    }
}

/* Gaps are many and long, so that a few thousand samples span weeks. */
static void take_sample(void)
{
    int64_t seconds = below(12) ? 1 : 2 + below(below(3) ? 200 : 9000);
    int64_t late = model.simulation.sampler.read_at.wall % SECOND;

    simulation_wait(&model.simulation, seconds * SECOND - late + below(900) * 1000);
    struct model_sample *sample = &model.samples[model.count++];

    *sample = present();
    sample->weight = 1000;
    if (model.after_gap && sample > model.samples && sample->time - sample[-1].time < SECOND)
        sample->weight = (sample->time - sample[-1].time + MILLISECOND / 2) / MILLISECOND;
    simulation_sample(&model.simulation, model.after_gap || seconds > 1);
    simulation_wait(&model.simulation, MILLISECOND);
    model.after_gap = false;
}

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
