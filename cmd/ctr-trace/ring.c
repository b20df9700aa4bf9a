/* Copies sealed slots out of a ring that its writers may overwrite at any moment. */
#include "ring.h"

enum outcome { GOT_EVENT, GOT_TEXT, NOT_WHOLE };

static const struct ctr_trace_ring *shared_ring(const struct ring *ring)
{
    return ctr_map_at(ring->map, ring->offset, sizeof(struct ctr_trace_ring), CTR_LAYOUT_LINE);
}

int ring_update(struct ring *ring, struct ctr_error *error)
{
    if (!ring->offset)
        ring->offset = ctr_load32(&ctr_map_header(ring->map)->trace_ring);
    int result = ctr_map_update(ring->map, error);

    if (result || !ring->offset)
        return result;
    const struct ctr_trace_ring *shared = shared_ring(ring);

    if (!shared)
        return ctr_damaged(error, "trace ring", ring->offset);
    /* Writers raise head first, so this order never counts text that head does not. */
    uint64_t text_slots = ctr_load64(&shared->text_slots);

    ring->head = ctr_load64(&shared->head);
    ring->recorded = ring->head - text_slots;
    ring->retried = 0;
    if (ring->head - ring->next > CTR_TRACE_SLOTS)
        ring->next = ring->head - CTR_TRACE_SLOTS;
    /* Again, for the chunks that were added while head rose. */
    return ctr_map_update(ring->map, error);
}

void ring_skip(struct ring *ring)
{
    ring->next = ring->head;
    ring->accounted = ring->recorded;
}

static enum outcome copy_slot(const struct ring *ring, uint64_t position,
                              union ctr_trace_slot *slot)
{
    uint32_t link = ctr_load32(&shared_ring(ring)->chunks[ctr_trace_chunk_of(position)]);
    const union ctr_trace_slot *chunk =
        ctr_map_at(ring->map, link, CTR_TRACE_CHUNK_SIZE, CTR_LAYOUT_LINE);

    if (!chunk)
        return NOT_WHOLE;
    *slot = chunk[position % CTR_TRACE_CHUNK_SLOTS];
    uint32_t seal = ctr_trace_seal(slot, position);

    return slot->event.seal == seal ? GOT_EVENT : slot->event.seal == ~seal ? GOT_TEXT : NOT_WHOLE;
}

static enum outcome copy_entry(const struct ring *ring, uint64_t position, struct ring_entry *entry)
{
    union ctr_trace_slot slot;
    enum outcome outcome = copy_slot(ring, position, &slot);

    if (outcome != GOT_EVENT)
        return outcome;
    entry->event = slot.event;
    if (slot.event.record)
        return GOT_EVENT;
    if ((uint64_t)slot.event.duration > CTR_MAX_NAME)
        return NOT_WHOLE;
    size_t length = (size_t)slot.event.duration;

    for (size_t i = 0; i < ctr_trace_text_slots(length); i++) {
        if (copy_slot(ring, position + 1 + i, &slot) != GOT_TEXT)
            return NOT_WHOLE;
        memcpy(entry->text + i * CTR_TRACE_TEXT, slot.text, CTR_TRACE_TEXT);
    }
    entry->text[length] = '\0';
    return GOT_EVENT;
}

static void forget_unfinished(struct ring *ring, size_t index, size_t count)
{
    uint64_t *place = &ring->unfinished[index];

    ring->unfinished_count -= count;
    memmove(place, place + count, (ring->unfinished_count - index) * sizeof *place);
}

static void remember_unfinished(struct ring *ring, uint64_t position)
{
    if (ring->unfinished_count == MAX_UNFINISHED)
        forget_unfinished(ring, 0, MAX_UNFINISHED / 2);
    ring->unfinished[ring->unfinished_count++] = position;
    ring->retried = ring->unfinished_count;
}

static bool retry_unfinished(struct ring *ring, struct ring_entry *entry)
{
    while (ring->retried < ring->unfinished_count) {
        uint64_t position = ring->unfinished[ring->retried];
        enum outcome outcome = copy_entry(ring, position, entry);

        if (outcome == NOT_WHOLE && ring->head - position <= CTR_TRACE_SLOTS)
            ring->retried++;
        else
            forget_unfinished(ring, ring->retried, 1);
        if (outcome == GOT_EVENT)
            return true;
    }
    return false;
}

static bool read_new(struct ring *ring, struct ring_entry *entry)
{
    while (ring->next != ring->head) {
        uint64_t position = ring->next++;
        enum outcome outcome = copy_entry(ring, position, entry);

        if (outcome == GOT_EVENT)
            return true;
        if (outcome == NOT_WHOLE)
            remember_unfinished(ring, position);
    }
    return false;
}

bool ring_read(struct ring *ring, struct ring_entry *entry)
{
    bool got = retry_unfinished(ring, entry) || read_new(ring, entry);

    ring->accounted += got;
    return got;
}

uint64_t ring_lost(const struct ring *ring)
{
    uint64_t safe = ring->accounted + (ring->head - ring->next);

    return ring->recorded > safe ? ring->recorded - safe : 0;
}
