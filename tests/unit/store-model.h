/*
 * For store.c: random lives of processes, which are played both to countd's ledger and to a plain
 * model. That keeps every total at every sample. Processes come and go, in bursts too; labels
 * churn; samples are missed; and countd is stopped and killed.
 */
#ifndef TESTS_UNIT_STORE_MODEL_H
#define TESTS_UNIT_STORE_MODEL_H

#include "unit.h"

#include "../programs/simulation.h"

#include <stdio.h>
#include <stdlib.h>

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

#endif
