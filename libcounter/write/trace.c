/* Writes to the ring of format/trace.h, which takes room only as it first fills. */
#include "write/trace.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/trace.h"
#include "write/clock.h"
#include "write/room.h"

void ctr_trace_begin(struct ctr_layout_header *header)
{
    const char *longer_than = secure_getenv(CTR_TRACE_VARIABLE);

    if (longer_than && *longer_than) {
        header->trace_longer_than = strtoll(longer_than, NULL, 10);
        header->trace_until = ctr_system_time(CLOCK_REALTIME) + CTR_TRACE_LEASE;
    }
}

static void *find_or_take(uint32_t *link, size_t size)
{
    uint32_t offset = follow(link);

    if (!offset)
        offset = publish_once(link, ctr_room_take(size, CTR_LAYOUT_LINE));
    return offset ? ctr_room_at(offset, size) : NULL;
}

static bool is_leased(int64_t until, int64_t now)
{
    return until > now && until - now <= 2 * CTR_TRACE_LEASE;
}

/* Switches recording off if the lease has run out, and returns whether it goes on. */
static bool check_lease(struct ctr_layout_header *header, int64_t now)
{
    int64_t until = load_relaxed(&header->trace_until);

    /* now is long past if the process was stopped just after reading it. */
    if (is_leased(until, now) || is_leased(until, ctr_system_time(CLOCK_REALTIME)))
        return true;
    compare_and_swap(&header->trace_until, &until, 0);
    return false;
}

/* With no room for a ring it switches recording off, which a tracer notices. */
static struct ctr_trace_ring *find_ring(struct ctr_layout_header *header)
{
    struct ctr_trace_ring *ring = find_or_take(&header->trace_ring, sizeof *ring);

    if (!ring)
        store_relaxed(&header->trace_until, 0);
    return ring;
}

/* A slot that has no room stays unwritten, which the tracer counts as a loss. */
static void put(struct ctr_trace_ring *ring, uint64_t position, union ctr_trace_slot *slot,
                bool is_text)
{
    union ctr_trace_slot *chunk =
        find_or_take(&ring->chunks[ctr_trace_chunk_of(position)], CTR_TRACE_CHUNK_SIZE);
    uint32_t seal = ctr_trace_seal(slot, position);

    slot->event.seal = is_text ? ~seal : seal;
    if (chunk)
        chunk[position % CTR_TRACE_CHUNK_SLOTS] = *slot;
}

static void put_text(struct ctr_trace_ring *ring, uint64_t position, const char *text,
                     size_t length)
{
    for (size_t at = 0; at < length; at += CTR_TRACE_TEXT) {
        union ctr_trace_slot slot = {0};

        memcpy(slot.text, text + at, length - at < CTR_TRACE_TEXT ? length - at : CTR_TRACE_TEXT);
        put(ring, position++, &slot, true);
    }
}

/* The ids are asked for each time: no cache of them survives every kind of fork. */
static void put_event(struct ctr_trace_ring *ring, union ctr_trace_slot *slot, const char *text,
                      size_t length)
{
    size_t text_slots = ctr_trace_text_slots(length);

    slot->event.pid = getpid();
    slot->event.tid = syscall(SYS_gettid);
    uint64_t position = publish_add(&ring->head, 1 + text_slots);

    if (text_slots)
        publish_add(&ring->text_slots, text_slots);
    put_text(ring, position + 1, text, length);
    put(ring, position, slot, false);
}

static void record_event(struct ctr_trace_event event, const char *text, size_t length)
{
    int saved_errno = errno;

    ctr_room_enter();
    struct ctr_layout_header *header = ctr_room_header();
    struct ctr_trace_ring *ring = check_lease(header, event.time) ? find_ring(header) : NULL;

    if (ring)
        put_event(ring, &(union ctr_trace_slot){event}, text, length);
    ctr_room_leave();
    errno = saved_errno;
}

void ctr_trace_span(uint32_t record, uint64_t start, int64_t duration, bool preempted)
{
    struct ctr_layout_header *header = ctr_room_header();

    if (duration < load_relaxed(&header->trace_longer_than)) {
        /* About one in 1024 reads the clock, so that the lease runs out even if all are short. */
        if (start * 0x9e3779b97f4a7c15 >> 54 == 0)
            check_lease(header, ctr_system_time(CLOCK_REALTIME));
        return;
    }
    struct ctr_trace_event event = {
        .time = ctr_system_time(CLOCK_REALTIME),
        .start = ctr_clock_nanoseconds(start),
        .duration = duration,
        .record = record | (preempted ? CTR_TRACE_PREEMPTED : 0),
    };

    record_event(event, NULL, 0);
}

void ctr_trace_mark(const struct ctr_layout_mark *mark)
{
    size_t length = strlen(mark->text);

    record_event((struct ctr_trace_event){.time = mark->time, .duration = length}, mark->text,
                 length);
}
