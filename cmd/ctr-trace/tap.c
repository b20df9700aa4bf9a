/* Turns what an arena records into events with names. */
#include "tap.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/text.h"
#include "common/format/names.h"
#include "lease.h"
#include "read/opened.h"
#include "read/record.h"
#include "ring.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#define LATEST (INT64_MAX / 2 - INT64_MAX / 64) /* in the year 2111 */

struct timer {
    uint32_t record;
    bool wanted;
    struct ctr_series series;
    const char *name;
};

struct tap {
    struct ctr_arena *arena;
    struct tap_settings settings;
    struct lease *lease; /* NULL once stopped */
    struct ring ring;
    struct ctr_snapshot known; /* owns the origins and the timers */
    void *timers;              /* a tree, by record */
    uint64_t lost;
    bool lapsed;
};

/* A program may name itself after its arena is made. */
static int update_origin(struct tap *tap, struct ctr_error *error)
{
    const struct ctr_origin *last = tap->known.last_origin;
    struct ctr_origin now;
    int result = ctr_arena_facts(tap->arena, &now, error);

    if (result)
        return result;
    struct ctr_pool pool = {0};

    if (!last || strcmp(last->program, must((void *)ctr_pool_text(&pool, now.program))) != 0)
        must(ctr_snapshot_add_origin(&tap->known, &now));
    ctr_pool_release(&pool);
    tap->known.last_origin->state = now.state;
    return 0;
}

static int skip_earlier_events(struct tap *tap, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&tap->arena->map);
    int result = ring_update(&tap->ring, error);

    ring_skip(&tap->ring);
    return ctr_map_leave(outer, result, error);
}

int tap_open(struct ctr_arena *arena, const struct tap_settings *settings, struct tap **tap,
             struct ctr_error *error)
{
    struct tap *made = allocate(1, sizeof *made);

    *made = (struct tap){.arena = arena, .settings = *settings, .ring.map = &arena->map};
    int result = settings->from_start ? 0 : skip_earlier_events(made, error);

    if (!result)
        result =
            lease_take(arena, settings->longer_than, settings->from_start, &made->lease, error);
    if (result)
        tap_close(made);
    *tap = result ? NULL : made;
    return result;
}

struct ctr_arena *tap_arena(const struct tap *tap)
{
    return tap->arena;
}

void tap_stop(struct tap *tap)
{
    if (tap->lease)
        tap->lapsed = lease_end(tap->lease);
    tap->lease = NULL;
}

static int compare_timers(const void *a, const void *b)
{
    const struct timer *first = a, *second = b;

    return (first->record > second->record) - (first->record < second->record);
}

static const struct timer *add_timer(struct tap *tap, uint32_t offset, struct ctr_series *draft)
{
    struct timer *timer = must(ctr_pool_alloc(&tap->known.pool, sizeof *timer));
    struct text name = {0};

    draft->origin = tap->known.last_origin;
    timer->record = offset;
    timer->series = *(struct ctr_series *)must(ctr_snapshot_add_series(&tap->known, draft));
    timer->wanted = ctr_filter_wants(tap->settings.filter, &timer->series);
    text_add_name(&name, &timer->series, (struct ctr_statistic){CTR_STAT_VALUE});
    timer->name = must(ctr_pool_copy(&tap->known.pool, name.data, name.length + 1));
    text_release(&name);
    must(tsearch(timer, &tap->timers, compare_timers));
    return timer;
}

static const struct timer *find_timer(struct tap *tap, uint32_t offset, struct ctr_error *error)
{
    const struct timer **found = tfind(&(struct timer){offset}, &tap->timers, compare_timers);
    struct ctr_record record;

    if (found)
        return *found;
    if (ctr_record_read(&tap->arena->map, offset, &record, error) ||
        ctr_catalog_claim(&tap->arena->catalog, record.size, record.size, error))
        return NULL;
    if (record.series.kind != CTR_KIND_TIMER) {
        (void)ctr_damaged(error, "timer", offset);
        return NULL;
    }
    return add_timer(tap, offset, &record.series);
}

/* Keeps a few sums and differences of times within 64 bits, whatever the arena holds. */
static int64_t plausible(int64_t time)
{
    return time < 0 ? 0 : time > LATEST ? LATEST : time;
}

static int add_event(struct tap *tap, const struct ring_entry *entry, struct batch *batch,
                     struct ctr_error *error)
{
    const struct ctr_trace_event *raw = &entry->event;
    struct event *event = &batch->events[batch->count];

    *event = (struct event){.origin = tap->known.last_origin,
                            .arena = ctr_arena_id(tap->arena),
                            .time = plausible(raw->time),
                            .pid = raw->pid,
                            .tid = raw->tid};
    if (!raw->record) {
        event->name = must(ctr_pool_copy(&batch->texts, entry->text, strlen(entry->text) + 1));
        batch->count++;
        return 0;
    }
    const struct timer *timer = find_timer(tap, raw->record & ~CTR_TRACE_PREEMPTED, error);

    if (!timer)
        return -EBADMSG;
    event->timer = &timer->series;
    event->name = timer->name;
    event->start = plausible(raw->start);
    event->duration = plausible(raw->duration);
    event->time = plausible(event->time - event->duration);
    event->preempted = raw->record & CTR_TRACE_PREEMPTED;
    batch->count += timer->wanted;
    return 0;
}

/* Returns 1 if there may be more, 0 if not, or an error. */
static int fill_batch(struct tap *tap, struct batch *batch, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&tap->arena->map);
    struct ring_entry entry;
    int result = ring_update(&tap->ring, error);
    size_t taken = 0;

    for (; !result && taken < BATCH_SIZE && ring_read(&tap->ring, &entry); taken++)
        result = add_event(tap, &entry, batch, error);
    return ctr_map_leave(outer, result ? result : taken == BATCH_SIZE, error);
}

enum tap_progress tap_read(struct tap *tap, struct batch *batch)
{
    struct ctr_error error;
    int result = update_origin(tap, &error);

    batch->count = 0;
    ctr_pool_release(&batch->texts);
    if (!result)
        result = fill_batch(tap, batch, &error);
    if (result < 0) {
        warning("%s: %s", tap->arena->path, error.text);
        return TAP_DAMAGED;
    }
    tap->lost = ring_lost(&tap->ring);
    if (result)
        return TAP_BUSY;
    return tap->lease && tap->known.last_origin->state == CTR_STATE_LIVE ? TAP_IDLE : TAP_DONE;
}

static void leave_to_pool(void *timer)
{
    (void)timer;
}

void tap_close(struct tap *tap)
{
    tap_stop(tap);
    const char *name = basename(tap->arena->path);

    if (tap->lost)
        warning("%s: lost %" PRIu64 " spans and marks: the output fell behind, or the arena is "
                "full; --longer-than records fewer",
                name, tap->lost);
    if (tap->lapsed)
        warning("%s: the trace has a gap: ctr-trace was held up, or the arena is full", name);
    tdestroy(tap->timers, leave_to_pool);
    ctr_snapshot_release(&tap->known);
    ctr_arena_close(tap->arena);
    free(tap);
}
