/* Arenas are added up in memory that follows the number of series, not of processes. */
#include "common/spawn/measure/totals.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/spawn/measure/allocations.h"
#include "format/name.h"
#include "read/find.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How much is read between merges, at the least. */
#define BATCH_WEIGHT 10000

static bool any_series(const struct ctr_series *series)
{
    return true;
}

static void append_snapshot(struct ctr_snapshot *to, const struct ctr_snapshot *from)
{
    must_succeed(ctr_snapshot_copy(to, from, any_series));
    must_succeed(ctr_snapshot_copy_warnings(to, from));
}

/* Merging frees nothing, so the result moves to a new snapshot. */
static void compact(struct ctr_snapshot *snapshot)
{
    struct ctr_snapshot fresh = {0};

    must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM));
    append_snapshot(&fresh, snapshot);
    ctr_snapshot_release(snapshot);
    *snapshot = fresh;
}

static void merge_totals(struct run_totals *totals)
{
    ctr_snapshot_filter(&totals->snapshot, totals->filter);
    keep_highest_peaks(&totals->snapshot);
    compact(&totals->snapshot);
    totals->weight = totals->snapshot.series_count + totals->snapshot.mark_count;
    totals->merged_weight = totals->weight;
}

static int take_arena(struct run_totals *totals, const char *path, struct ctr_arena *arena,
                      struct ctr_error *error)
{
    size_t before = totals->snapshot.series_count;
    struct ctr_origin origin;
    int result = ctr_arena_describe(arena, &origin, error);

    if (result < 0 || (origin.state == CTR_STATE_LIVE && !totals->run_has_ended))
        return result;
    if (origin.state == CTR_STATE_LIVE && !origin.lasting)
        totals->outliving++;
    result = ctr_arena_read(arena, totals->filter, &totals->snapshot, error);
    if (result < 0)
        return result;
    unlink(path);
    totals->weight += 1 + totals->snapshot.series_count - before;
    if (totals->weight > 2 * totals->merged_weight + BATCH_WEIGHT)
        merge_totals(totals);
    return 0;
}

/* Every sweep meets a file that cannot be read, so only the last one warns of it. */
static void found_arena(void *context, const char *path, struct ctr_arena *arena,
                        const struct ctr_error *cause)
{
    struct run_totals *totals = context;
    struct ctr_error error;

    if (arena) {
        cause = take_arena(totals, path, arena, &error) < 0 ? &error : NULL;
        ctr_arena_close(arena);
    }
    if (cause && totals->run_has_ended)
        must_succeed(ctr_snapshot_add_loss(
            &totals->snapshot, &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = basename(path),
                                                  .detail = cause->text}));
}

void totals_sweep(struct run_totals *totals, const char *directory)
{
    struct ctr_error error;

    if (ctr_find_in_directory(directory, found_arena, totals, &error) < 0 && totals->run_has_ended)
        must_succeed(ctr_snapshot_add_loss(
            &totals->snapshot,
            &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = directory, .detail = error.text}));
}

void totals_end(struct run_totals *totals, const char *directory)
{
    totals->run_has_ended = true;
    totals_sweep(totals, directory);
    merge_totals(totals);
}

static struct ctr_reading reading_in_run(const struct ctr_snapshot *run,
                                         const struct ctr_series *series)
{
    static const struct ctr_distribution empty = {.last = CTR_UNKNOWN, .preempted = CTR_UNKNOWN};
    const struct ctr_series *found = ctr_snapshot_find(run, series);

    if (found)
        return found->reading;
    return (struct ctr_reading){0, ctr_has_distribution(series->kind) ? &empty : NULL};
}

/* A timer often has the same count in every run, and then its sum tells them apart. */
static int compare_readings(const void *left, const void *right)
{
    const struct ctr_reading *a = left, *b = right;

    if (a->value != b->value || !a->distribution)
        return (a->value > b->value) - (a->value < b->value);
    return (a->distribution->sum > b->distribution->sum) -
           (a->distribution->sum < b->distribution->sum);
}

static void fill_runs(struct ctr_pool *pool, struct ctr_series *series,
                      const struct ctr_snapshot *runs, size_t count)
{
    struct ctr_reading *readings = allocate(count, sizeof(*readings));
    size_t known = 0;

    for (size_t i = 0; i < count; i++) {
        readings[i] = reading_in_run(&runs[i], series);
        if (readings[i].distribution)
            readings[i].distribution = must(ctr_distribution_copy(pool, readings[i].distribution));
        if (readings[i].level)
            readings[i].level =
                must(ctr_pool_copy(pool, readings[i].level, sizeof(struct ctr_level)));
    }
    series->runs = must(ctr_pool_copy(pool, readings, count * sizeof(*readings)));
    series->run_count = count;
    /* A counter that a run lacks counted nothing, but a value that it did not set is not 0. */
    for (size_t i = 0; i < count; i++)
        if (!series->is_value || ctr_snapshot_find(&runs[i], series))
            readings[known++] = readings[i];
    assert(known > 0);
    qsort(readings, known, sizeof(*readings), compare_readings);
    series->reading = readings[(known - 1) / 2];
    free(readings);
}

void join_runs(struct ctr_snapshot *joined, const struct ctr_snapshot *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        append_snapshot(joined, &runs[i]);
    compact(joined);
    if (count > 1)
        ctr_each_series(each, joined)
            fill_runs(&joined->pool, each, runs, count);
}

/* Adds a series to the snapshot's last origin, and names it by its category and title. */
static void add_series(struct ctr_snapshot *snapshot, struct ctr_series draft, int64_t value)
{
    char name[CTR_MAX_NAME + 1];

    ctr_fold_name(name, draft.category, draft.title, NULL);
    draft.name = name;
    draft.origin = snapshot->last_origin;
    draft.reading.value = value;
    must(ctr_snapshot_add_series(snapshot, &draft));
}

static void add_usage(struct ctr_snapshot *snapshot, const struct run_outcome *outcome)
{
    const struct resource_usage *usage = &outcome->usage;
    const struct {
        enum ctr_kind kind;
        const char *title, *help;
        int64_t value;
    } rows[] = {
        {CTR_KIND_COUNTER, "Wall Time", "Nanoseconds from start to end", outcome->wall_time},
        {CTR_KIND_COUNTER, "CPU Time", "Nanoseconds on a CPU",
         usage->user_time + usage->system_time},
        {CTR_KIND_COUNTER, "User Time", "Nanoseconds in user mode", usage->user_time},
        {CTR_KIND_COUNTER, "System Time", "Nanoseconds in the kernel", usage->system_time},
        {CTR_KIND_GAUGE, "Peak Memory", "Most bytes resident in one process", usage->peak_memory},
    };

    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct ctr_series draft = {
            .kind = rows[i].kind, .category = "Run", .title = rows[i].title, .help = rows[i].help};

        add_series(snapshot, draft, rows[i].value);
    }
}

static double least_share(const struct run_outcome *outcomes, size_t count, size_t event)
{
    double share = 1;

    for (size_t i = 0; i < count; i++)
        if (outcomes[i].counts[event].share < share)
            share = outcomes[i].counts[event].share;
    return share;
}

static void add_event(struct ctr_snapshot *runs, const struct run_outcome *outcomes, size_t count,
                      const struct kernel_event *event, size_t index)
{
    const char *labels[] = {"mode", event->scope == SCOPE_USER ? "user" : "kernel", NULL};
    double share = least_share(outcomes, count, index);
    int percent = (int)(share * 100);
    struct ctr_pool *pool = &runs->pool;
    struct ctr_series draft = {
        .kind = CTR_KIND_COUNTER,
        .category = "Perf",
        .title = event->name,
        .labels = event->scope == SCOPE_ALL ? NULL : labels,
        .help = pool_printf(pool, "%s, %s", event_is_clock(event) ? "Nanoseconds" : "Events",
                            event->from_rusage ? "from getrusage" : "counted in full"),
    };

    if (share == 0) {
        char name[CTR_MAX_NAME + 1];
        struct ctr_loss loss = {CTR_LOSS_UNMEASURED, .name = name};

        ctr_fold_name(name, draft.category, draft.title, NULL);
        loss.detail =
            pool_printf(pool, "%s: not counted: the processor had no counter free", event->name);
        must_succeed(ctr_snapshot_add_loss(runs, &loss));
        return;
    }
    if (share < 1) {
        draft.help = pool_printf(pool, "Estimate, from %d%% of the time", percent);
        must_succeed(ctr_snapshot_warn(
            runs, "%s: an estimate: it had a counter for %d%% of the time", event->name, percent));
    }
    for (size_t i = 0; i < count; i++)
        add_series(&runs[i], draft, outcomes[i].counts[index].value);
}

void add_run_series(struct ctr_snapshot *runs, const struct run_outcome *outcomes, size_t count,
                    const struct kernel_events *events, const char *program)
{
    struct ctr_origin draft = {
        .source = CTR_OWN_SOURCE, .program = program, .uid = getuid(), .state = CTR_STATE_EXITED};

    for (size_t i = 0; i < count; i++) {
        must(ctr_snapshot_add_origin(&runs[i], &draft));
        if (outcomes[i].is_timed)
            add_usage(&runs[i], &outcomes[i]);
        /* On every origin, so that choosing among programs cannot lose it. */
        ctr_each_origin(origin, &runs[i])
            origin->ending = outcomes[i].ending;
    }
    for (size_t i = 0; i < events->count; i++)
        add_event(runs, outcomes, count, &events->items[i], i);
}

bool is_run_series(const struct ctr_series *series)
{
    return strcmp(series->category, "Run") == 0 || strcmp(series->category, "Perf") == 0;
}
