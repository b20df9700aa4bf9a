/* Adds up arenas in memory that follows the number of series, not of processes. */
#include "common/spawn/measure/totals.h"

#include "common/base/memory.h"
#include "common/spawn/measure/allocations.h"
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
    /*
     * A counter that a run did not define counted nothing, but a value that it did not set is not
     * 0.
     */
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
