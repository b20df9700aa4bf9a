/* Keeps an arena recording, and turns what it records into events with names. */
#include "ctr-trace/traced_arena.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/text.h"
#include "common/format/names.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#define LATEST (INT64_MAX / 2 - INT64_MAX / 64) /* in the year 2111 */

/*
 * An arena records only for CTR_TRACE_LEASE at a time, so that it stops if its tracer is killed. A
 * thread renews these for as long as we run, even while our output is blocked.
 */
struct lease {
    struct ctr_tracer *tracer;
    bool lapsed; /* recording was off for a time, so events are missing; read it once ended */
    struct lease *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lease *leases;

static void extend(struct lease *lease, int64_t until)
{
    if (ctr_tracer_record_until(lease->tracer, until))
        lease->lapsed = true;
}

static void *renew_forever(void *unused)
{
    for (;;) {
        sleep_until(monotonic_clock() + CTR_TRACE_LEASE / 8);
        pthread_mutex_lock(&lock);
        for (struct lease *lease = leases; lease; lease = lease->next)
            extend(lease, wall_clock() + CTR_TRACE_LEASE);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void start_renewing(void)
{
    pthread_t thread;
    int code = pthread_create(&thread, NULL, renew_forever, NULL);

    if (code)
        die("cannot start a thread: %s", strerror(code));
    pthread_detach(thread);
}

/* Switches recording on. With from_start it should be on already, or else the lease has lapsed. */
static void lease_begin(struct lease *lease, struct ctr_tracer *tracer, bool from_start)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool was_off = ctr_tracer_record_until(tracer, wall_clock() + CTR_TRACE_LEASE);

    pthread_once(&once, start_renewing);
    pthread_mutex_lock(&lock);
    *lease = (struct lease){.tracer = tracer, .lapsed = was_off && from_start, .next = leases};
    leases = lease;
    pthread_mutex_unlock(&lock);
}

static void lease_end(struct lease *lease)
{
    struct lease **link = &leases;

    pthread_mutex_lock(&lock);
    while (*link != lease)
        link = &(*link)->next;
    *link = lease->next;
    pthread_mutex_unlock(&lock);
    extend(lease, 0);
}

struct traced_timer {
    uint32_t link; /* to its record in the arena */
    bool wanted;
    struct ctr_series series;
    const char *name; /* as a selector */
};

struct traced_arena {
    struct ctr_arena *arena;
    struct ctr_tracer *tracer;
    const struct ctr_filter *filter;
    struct lease lease;
    bool stopped;
    struct ctr_snapshot known; /* owns the timers, and an origin for each name of the program */
    void *timers;              /* a tsearch() tree, by link */
    struct event_batch *batch; /* the one being filled */
    uint64_t lost;
};

/* A program may name itself after its arena is made. */
static int update_origin(struct traced_arena *traced, struct ctr_error *error)
{
    const struct ctr_origin *last = traced->known.last_origin;
    struct ctr_origin now;
    int result = ctr_arena_describe(traced->arena, &now, error);

    if (result)
        return result;
    struct ctr_pool pool = {0};

    if (!last || strcmp(last->program, must((void *)ctr_pool_text(&pool, now.program))) != 0)
        must(ctr_snapshot_add_origin(&traced->known, &now));
    ctr_pool_release(&pool);
    traced->known.last_origin->state = now.state;
    return 0;
}

struct traced_arena *traced_open(struct ctr_arena *arena, const struct ctr_trace_options *options,
                                 const struct ctr_filter *filter, struct ctr_error *error)
{
    struct traced_arena *traced = allocate(1, sizeof *traced);

    *traced = (struct traced_arena){.arena = arena, .filter = filter};
    if (update_origin(traced, error) || ctr_tracer_open(arena, options, &traced->tracer, error)) {
        ctr_snapshot_release(&traced->known);
        ctr_arena_close(arena);
        free(traced);
        return NULL;
    }
    lease_begin(&traced->lease, traced->tracer, options->from_start);
    return traced;
}

struct ctr_arena *traced_arena(const struct traced_arena *traced)
{
    return traced->arena;
}

void traced_stop(struct traced_arena *traced)
{
    if (!traced->stopped)
        lease_end(&traced->lease);
    traced->stopped = true;
}

static int compare_timers(const void *a, const void *b)
{
    const struct traced_timer *first = a, *second = b;

    return (first->link > second->link) - (first->link < second->link);
}

static int add_timer(void *context, size_t link, const struct ctr_series *series)
{
    struct traced_arena *traced = context;
    struct traced_timer *timer = must(ctr_pool_alloc(&traced->known.pool, sizeof *timer));
    struct ctr_series draft = *series;
    struct text name = {0};

    draft.origin = traced->known.last_origin;
    timer->link = (uint32_t)link;
    timer->series = *(struct ctr_series *)must(ctr_snapshot_add_series(&traced->known, &draft));
    timer->wanted = ctr_filter_wants(traced->filter, &timer->series);
    text_add_name(&name, &timer->series, (struct ctr_statistic){CTR_STAT_VALUE});
    timer->name = pool_strdup(&traced->known.pool, name.data);
    text_release(&name);
    must(tsearch(timer, &traced->timers, compare_timers));
    return 0;
}

/* NULL if the link is damaged. */
static const struct traced_timer *find_timer(struct traced_arena *traced, uint32_t link,
                                             struct ctr_error *error)
{
    const struct traced_timer key = {link};
    const struct traced_timer **found = tfind(&key, &traced->timers, compare_timers);

    if (!found && !ctr_tracer_timer(traced->tracer, link, add_timer, traced, error))
        found = tfind(&key, &traced->timers, compare_timers);
    return found ? *found : NULL;
}

/* Keeps a few sums and differences of times within 64 bits, whatever the arena holds. */
static int64_t plausible(int64_t time)
{
    if (time < 0)
        return 0;
    return time > LATEST ? LATEST : time;
}

static int add_event(void *context, const struct ctr_trace_entry *entry, struct ctr_error *error)
{
    struct traced_arena *traced = context;
    struct event_batch *batch = traced->batch;
    const struct ctr_trace_event *raw = &entry->event;
    struct trace_event *event = &batch->events[batch->count];

    *event = (struct trace_event){.origin = traced->known.last_origin,
                                  .arena = ctr_arena_id(traced->arena),
                                  .time = plausible(raw->time),
                                  .pid = raw->pid,
                                  .tid = raw->tid};
    if (!raw->record) {
        event->name = pool_strdup(&batch->texts, entry->text);
        batch->count++;
        return 0;
    }
    const struct traced_timer *timer =
        find_timer(traced, raw->record & ~CTR_TRACE_PREEMPTED, error);

    if (!timer)
        return -EBADMSG;
    event->timer = &timer->series;
    event->name = timer->name;
    event->start = plausible(raw->start);
    event->duration = plausible(raw->duration);
    event->time = plausible(event->time - event->duration);
    event->preempted = raw->record & CTR_TRACE_PREEMPTED;
    if (timer->wanted)
        batch->count++;
    return 0;
}

enum trace_progress traced_read(struct traced_arena *traced, struct event_batch *batch)
{
    struct ctr_error error;
    int result = update_origin(traced, &error);

    batch->count = 0;
    ctr_pool_release(&batch->texts);
    traced->batch = batch;
    if (!result)
        result = ctr_tracer_read(traced->tracer, BATCH_SIZE, add_event, traced, &error);
    if (result < 0) {
        warning("%s: %s", ctr_arena_path(traced->arena), error.text);
        return TRACE_DAMAGED;
    }
    traced->lost = ctr_tracer_lost(traced->tracer);
    if (result == BATCH_SIZE)
        return TRACE_BUSY;
    if (traced->stopped || traced->known.last_origin->state != CTR_STATE_LIVE)
        return TRACE_DONE;
    return TRACE_IDLE;
}

void traced_close(struct traced_arena *traced)
{
    traced_stop(traced);
    const char *name = traced->known.origins->arena;

    if (traced->lost)
        warning("%s: lost %" PRIu64 " spans and marks: the output fell behind, or the arena is "
                "full; --longer-than records fewer",
                name, traced->lost);
    if (traced->lease.lapsed)
        warning("%s: the trace has a gap: ctr-trace was held up, or the arena is full", name);
    tdestroy(traced->timers, leave_to_pool);
    ctr_snapshot_release(&traced->known);
    ctr_tracer_close(traced->tracer);
    ctr_arena_close(traced->arena);
    free(traced);
}
