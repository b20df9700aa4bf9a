/* Reads the sources that a query concerns into a snapshot. */
#include "query/present.h"

#include "common/base/clock.h"
#include "common/format/foreign/foreign.h"
#include "query/scope.h"
#include "read/sampler.h"
#include "snapshot/sort.h"

#include <errno.h>

/* A program's weight has its names only once, however many arenas are read for them. */
enum { BYTES_A_READING = 64 };

static bool is_present(const struct source *source, const struct query *query)
{
    return source->state != SOURCE_BAD && source->state != SOURCE_GONE &&
           (source->state <= SOURCE_LIVE || request_wants_ended(&query->request)) &&
           query_concerns(query, source);
}

size_t present_work(const struct discovery *discovery, const struct query *query)
{
    size_t bytes = 0;

    each_item(user, discovery->users) {
        each_item(source, user->sources) {
            if (!is_present(source, query))
                continue;
            if (source->claim && !source->intake.is_behind && !source->intake.refused)
                bytes += source->claim->instance->series.count * BYTES_A_READING;
            else
                bytes += source->bytes + source->intake.series.count * BYTES_A_READING;
        }
    }
    return bytes;
}

/* The file is checked again once open, since its name may have been given to another. */
static int read_closed_arena(const struct source *source, const struct query *query,
                             struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    struct ctr_arena *arena;
    int result = ctr_arena_open(source->path, &arena, error);

    if (result == 0 && ctr_arena_stat(arena)->st_ino == source->inode)
        result = ctr_arena_read(arena, &query->request.filter, snapshot, error);
    ctr_arena_close(arena);
    return result;
}

static void add_source(const struct source *source, const struct query *query,
                       struct ctr_snapshot *snapshot)
{
    const struct ctr_origin *previous = snapshot->last_origin;
    struct ctr_error error;
    int result;

    if (source->foreign)
        result = foreign_read(source->path, snapshot, &error);
    else if (source->intake.arena)
        result = ctr_arena_read(source->intake.arena, &query->request.filter, snapshot, &error);
    else
        result = read_closed_arena(source, query, snapshot, &error);
    if (result == -EMFILE || result == -ENFILE || result == -ENOMEM)
        must_succeed(ctr_snapshot_add_loss(
            snapshot,
            &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = source->path, .detail = error.text}));
    const struct ctr_origin *added = snapshot->last_origin;

    if (added != previous &&
        (added->uid != source->user->uid ||
         (added->state != CTR_STATE_LIVE && !request_wants_ended(&query->request))))
        ctr_snapshot_retract(snapshot, added);
}

void report_present(const struct discovery *discovery, const struct query *query,
                    struct ctr_snapshot *snapshot)
{
    each_item(user, discovery->users)
        each_item(source, user->sources)
            if (is_present(source, query))
                add_source(source, query, snapshot);
    ctr_snapshot_filter(snapshot, &query->request.filter);
    ctr_snapshot_sort(snapshot);
    snapshot->time = wall_clock();
}
