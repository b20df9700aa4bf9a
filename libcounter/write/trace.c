/* Writes to the ring of format/trace.h, which takes room only as it first fills. */
#include "write/trace.h"

#include <errno.h>
#include <stdlib.h>

#include "format/trace.h"
#include "write/allocator.h"
#include "write/clock.h"
#include "write/identity.h"
#include "write/pin.h"

/* The timers' clock drifts from the wall clock by 0.1% at most, and so by 100 ns in this time. */
#define OFFSET_LIFE_NS 100000
#define MAX_OFFSET_UNCERTAINTY_NS 1000
#define OFFSET_TRIES 3

#define SLOTS_AHEAD 32

/*
 * How far the wall clock is ahead of the timers' clock, and when (on the timers' clock) that was
 * measured. Threads may mix two measurements, which does no harm while both are recent.
 */
static int64_t wall_offset, wall_offset_time;

/*
 * The end of the furthest ring or chunk that this process has seen with the arena pinned. A later
 * ctr_detach() leaves that much of the new arena's space as it was laid out, so a write to a part
 * below it can harm nothing, and needs no pin.
 */
static uint32_t safe_end;

void ctr_trace_begin(struct ctr_layout_header *header)
{
    const char *longer_than = secure_getenv(CTR_TRACE_VARIABLE);

    if (longer_than && *longer_than) {
        header->trace_longer_than = strtoll(longer_than, NULL, 10);
        header->trace_until = ctr_system_time(CLOCK_REALTIME) + CTR_TRACE_LEASE;
    }
}

__attribute__((cold, noinline)) static void *find_or_allocate_pinned(uint32_t *link, size_t size)
{
    ctr_pin_arena();
    void *part = ctr_allocate_once(ctr_own_writer, link, size);
    uint32_t end = follow(link) + size;

    if (part && end > load_relaxed(&safe_end))
        publish(&safe_end, end);
    ctr_unpin_arena();
    return part;
}

/* Take it before loading a link. Taken after, it could belong to a later arena than the link. */
static inline uint32_t take_safe_end(void)
{
    return follow(&safe_end);
}

/* A chunk is always reached through the same view, or its pages would be resident in each. */
static inline void *find_or_allocate(uint32_t safe, uint32_t *link, size_t size)
{
    uint64_t offset = follow(link);
    void *part =
        offset && offset + size <= safe ? ctr_mapped_part(ctr_own_writer, offset, size) : NULL;

    return likely(part) ? part : find_or_allocate_pinned(link, size);
}

static bool is_leased(int64_t until, int64_t now)
{
    return until > now && until - now <= 2 * CTR_TRACE_LEASE;
}

/* Switches recording off if the lease has run out, and returns whether it goes on. */
static inline bool check_lease(struct ctr_layout_header *header, int64_t now)
{
    int64_t until = load_relaxed(&header->trace_until);

    /* now is long past if the process was stopped just after reading it. */
    if (is_leased(until, now) || is_leased(until, ctr_system_time(CLOCK_REALTIME)))
        return true;
    compare_and_swap(&header->trace_until, &until, 0);
    return false;
}

/* With no room for a ring it switches recording off, which a tracer notices. */
static inline struct ctr_trace_ring *find_ring(uint32_t safe, struct ctr_layout_header *header)
{
    struct ctr_trace_ring *ring = find_or_allocate(safe, &header->trace_ring, sizeof *ring);

    if (!ring)
        store_relaxed(&header->trace_until, 0);
    return ring;
}

/* A slot that has no room stays unwritten, which the tracer counts as a loss. */
static inline __attribute__((always_inline)) void put(uint32_t safe, struct ctr_trace_ring *ring,
                                                      uint64_t position, union ctr_trace_slot slot,
                                                      bool is_text)
{
    union ctr_trace_slot *chunk =
        find_or_allocate(safe, &ring->chunks[ctr_trace_chunk_of(position)], CTR_TRACE_CHUNK_SIZE);

    if (!chunk)
        return;
    union ctr_trace_slot *place = &chunk[position % CTR_TRACE_CHUNK_SLOTS];
    uint32_t seal = ctr_trace_seal(&slot, position);

    slot.event.seal = is_text ? ~seal : seal;
    *place = slot;
    /* The ring is larger than the caches, and the next add to head would wait for the miss. */
    __builtin_prefetch(place + SLOTS_AHEAD, 1);
}

static int64_t own_time(void)
{
    return ctr_clock_nanoseconds(ctr_clock_ticks());
}

/* A try that was interrupted would misplace every span that used it. */
__attribute__((noinline)) static int64_t measure_wall_offset(void)
{
    for (int try = 1;; try++) {
        int64_t before = own_time(), wall = ctr_system_time(CLOCK_REALTIME), after = own_time();

        if (after - before <= MAX_OFFSET_UNCERTAINTY_NS || try == OFFSET_TRIES) {
            store_relaxed(&wall_offset, wall - after);
            publish(&wall_offset_time, after);
            return wall - after;
        }
    }
}

static int64_t on_wall_clock(int64_t time)
{
    bool is_fresh = llabs(time - follow(&wall_offset_time)) < OFFSET_LIFE_NS;

    return time + (likely(is_fresh) ? load_relaxed(&wall_offset) : measure_wall_offset());
}

static void put_span(uint32_t safe, struct ctr_trace_ring *ring, struct ctr_trace_event event)
{
    struct ctr_identity identity = ctr_identity();

    event.pid = identity.pid;
    event.tid = identity.tid;
    put(safe, ring, publish_add(&ring->head, 1), (union ctr_trace_slot){event}, false);
}

int64_t ctr_trace_span(uint32_t record, uint64_t start, int64_t duration, bool preempted)
{
    struct ctr_layout_header *header = ctr_own_header();
    struct ctr_trace_event event = {
        .start = ctr_clock_nanoseconds(start),
        .duration = duration,
        .record = record | (preempted ? CTR_TRACE_PREEMPTED : 0),
    };

    event.time = on_wall_clock(event.start + duration);
    /* The lease comes first, so that it runs out even if every span is too short. */
    if (!check_lease(header, event.time) || duration < load_relaxed(&header->trace_longer_than))
        return duration;
    int saved_errno = errno;
    uint32_t safe = take_safe_end();
    struct ctr_trace_ring *ring = find_ring(safe, header);

    if (ring)
        put_span(safe, ring, event);
    errno = saved_errno;
    return duration;
}

static void put_mark(uint32_t safe, struct ctr_trace_ring *ring, const struct ctr_layout_mark *mark)
{
    size_t length = strlen(mark->text), text_slots = ctr_trace_text_slots(length);
    struct ctr_identity identity = ctr_identity();
    struct ctr_trace_event event = {
        .time = mark->time, .duration = length, .pid = identity.pid, .tid = identity.tid};
    uint64_t position = publish_add(&ring->head, 1 + text_slots);

    publish_add(&ring->text_slots, text_slots);
    for (size_t i = 0, at = 0; i < text_slots; i++, at += CTR_TRACE_TEXT) {
        union ctr_trace_slot slot = {0};

        memcpy(slot.text, mark->text + at,
               length - at < CTR_TRACE_TEXT ? length - at : CTR_TRACE_TEXT);
        put(safe, ring, position + 1 + i, slot, true);
    }
    put(safe, ring, position, (union ctr_trace_slot){event}, false);
}

void ctr_trace_mark(const struct ctr_layout_mark *mark)
{
    int saved_errno = errno;
    struct ctr_layout_header *header = ctr_own_header();
    uint32_t safe = take_safe_end();
    struct ctr_trace_ring *ring = check_lease(header, mark->time) ? find_ring(safe, header) : NULL;

    if (ring)
        put_mark(safe, ring, mark);
    errno = saved_errno;
}
