/* Reads arenas into lanes. */
#include "collect/feed.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "read/sampler.h"
#include "store/program.h"
#include "store/track.h"

#include <stdlib.h>
#include <string.h>

/* Values are compared in runs of this many, most of which have not changed. */
enum { RUN = 64 };

struct listing {
    struct feed *feed;
    struct lane *lane;
    struct ctr_snapshot scratch; /* mends text as every other reader does */
};

static int list_series(void *context, size_t index, const struct ctr_series *draft)
{
    struct listing *listing = context;
    struct track *track =
        lane_bind(listing->lane, must(ctr_snapshot_add_series(&listing->scratch, draft)));

    APPEND(&listing->feed->tracks, track);
    /* As previous has it. A gauge may still hold what it was when last read. */
    if (track && track->is_gauge)
        track_set_value(track, 0);
    if (track && ctr_has_distribution(draft->kind))
        APPEND(&listing->feed->distributions, (struct watched){.index = index, .count = -1});
    if (listing->scratch.series_count == RUN)
        ctr_snapshot_release(&listing->scratch);
    return 0;
}

static int read_catalog(struct feed *feed, struct lane *lane, struct ctr_error *error)
{
    struct listing listing = {feed, lane};
    size_t had = feed->tracks.count;
    int result = ctr_arena_catalog(feed->arena, list_series, &listing, error);
    size_t count = feed->tracks.count;

    ctr_snapshot_release(&listing.scratch);
    if (count > had) {
        feed->values = must(reallocarray(feed->values, feed->tracks.capacity, sizeof(int64_t)));
        feed->previous = must(reallocarray(feed->previous, feed->tracks.capacity, sizeof(int64_t)));
        memset(feed->previous + had, 0, (count - had) * sizeof(int64_t));
    }
    return result;
}

static void take_changes(struct feed *feed, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (feed->values[i] != feed->previous[i] && feed->tracks.items[i])
            track_set_value(feed->tracks.items[i], feed->values[i]);
}

static int read_values(struct feed *feed, struct ctr_error *error)
{
    int64_t *values = feed->values;
    int result = ctr_arena_sample(feed->arena, values, error);

    if (result < 0)
        return result;
    for (size_t first = 0; first < feed->tracks.count; first += RUN) {
        size_t count = feed->tracks.count - first < RUN ? feed->tracks.count - first : RUN;

        if (memcmp(values + first, feed->previous + first, count * sizeof(*values)) != 0)
            take_changes(feed, first, first + count);
    }
    feed->values = feed->previous;
    feed->previous = values;
    return 0;
}

static bool note_change(struct watched *watched, const struct ctr_distribution *now)
{
    const struct ctr_distribution *was = &watched->summary;
    ctr_value count = ctr_distribution_count(now);

    if (count == watched->count && now->sum == was->sum && now->min == was->min &&
        now->max == was->max && now->last == was->last && now->open == was->open &&
        now->below_floor == was->below_floor && now->preempted == was->preempted)
        return false;
    watched->count = count;
    watched->summary = *now;
    watched->summary.buckets = NULL;
    return true;
}

static int read_distributions(struct feed *feed, struct ctr_error *error)
{
    for (size_t i = 0; i < feed->distributions.count; i++) {
        struct watched *watched = &feed->distributions.items[i];
        struct track *track = feed->tracks.items[watched->index];
        struct ctr_distribution now;
        struct ctr_bucket buckets[CTR_BUCKETS];
        int result = ctr_arena_distribution(feed->arena, watched->index, &now, buckets, error);

        if (result < 0)
            return result;
        if (track && note_change(watched, &now))
            track_set_distribution(track, &now);
    }
    return 0;
}

static int take_mark(void *context, const struct ctr_mark_entry *draft)
{
    struct lane *lane = context;
    int64_t next = timeline_newest(&lane->program->account->ledger->timeline) + 1;
    struct mark mark = {.time = draft->time,
                        .pid = draft->pid,
                        .sample = lane->inheriting ? 0 : next,
                        .started = lane->occupant.started};

    program_add_mark(lane->program, mark, draft->text);
    lane_touch(lane);
    return 0;
}

int feed_read(struct feed *feed, struct lane *lane, struct ctr_error *error)
{
    int result = read_catalog(feed, lane, error);

    if (result == 0)
        result = read_values(feed, error);
    if (result == 0)
        result = read_distributions(feed, error);
    return result ? result
                  : ctr_arena_marks(feed->arena, &lane->marks_seen, take_mark, lane, error);
}

void feed_move(struct feed *feed, struct lane *lane)
{
    for (size_t i = 0; i < feed->tracks.count; i++) {
        struct track **track = &feed->tracks.items[i];

        if (*track)
            *track = lane_bind(lane, &(*track)->series->definition);
        if (*track && (*track)->is_gauge)
            track_set_value(*track, feed->previous[i]);
    }
    for (size_t i = 0; i < feed->distributions.count; i++)
        feed->distributions.items[i].count = -1;
}

void feed_close(struct feed *feed)
{
    if (feed->arena)
        ctr_arena_close(feed->arena);
    free(feed->tracks.items);
    free(feed->values);
    free(feed->previous);
    free(feed->distributions.items);
    *feed = (struct feed){0};
}

void feed_snapshot(const struct ctr_snapshot *snapshot, struct lane *lane)
{
    ctr_each_series(series, snapshot) {
        struct track *track = lane_bind(lane, series);

        if (track && series->reading.distribution)
            track_set_distribution(track, series->reading.distribution);
        else if (track)
            track_set_value(track, series->reading.value);
    }
}
