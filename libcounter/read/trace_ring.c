/* Copies sealed slots out of a ring that its writers may overwrite at any moment. */
#include "read/trace_ring.h"

enum slot_content { GOT_EVENT, GOT_TEXT, NOT_WHOLE };

static const struct ctr_trace_ring *shared_ring(const struct ctr_ring_cursor *cursor)
{
    return ctr_map_at(cursor->map, cursor->offset, sizeof(struct ctr_trace_ring), CTR_LAYOUT_LINE);
}

int ctr_ring_update(struct ctr_ring_cursor *cursor, struct ctr_error *error)
{
    if (!cursor->offset)
        cursor->offset = ctr_load32(&ctr_map_header(cursor->map)->trace_ring);
    int result = ctr_map_update(cursor->map, error);

    if (result || !cursor->offset)
        return result;
    const struct ctr_trace_ring *shared = shared_ring(cursor);

    if (!shared)
        return ctr_damaged(error, "trace ring", cursor->offset);
    /* Writers raise head first, so this order never counts text that head does not. */
    uint64_t text_slots = ctr_load64(&shared->text_slots);

    cursor->head = ctr_load64(&shared->head);
    cursor->recorded = cursor->head - text_slots;
    cursor->retried = 0;
    if (cursor->head - cursor->next > CTR_TRACE_SLOTS)
        cursor->next = cursor->head - CTR_TRACE_SLOTS;
    /* The arena may have grown by the chunks that hold the newest positions. */
    return ctr_map_update(cursor->map, error);
}

void ctr_ring_skip(struct ctr_ring_cursor *cursor)
{
    cursor->next = cursor->head;
    cursor->accounted = cursor->recorded;
}

static enum slot_content copy_slot(const struct ctr_ring_cursor *cursor, uint64_t position,
                                   union ctr_trace_slot *slot)
{
    uint32_t link = ctr_load32(&shared_ring(cursor)->chunks[ctr_trace_chunk_of(position)]);
    const union ctr_trace_slot *chunk =
        ctr_map_at(cursor->map, link, CTR_TRACE_CHUNK_SIZE, CTR_LAYOUT_LINE);

    if (!chunk)
        return NOT_WHOLE;
    *slot = chunk[position % CTR_TRACE_CHUNK_SLOTS];
    uint32_t seal = ctr_trace_seal(slot, position);

    if (slot->event.seal == seal)
        return GOT_EVENT;
    return slot->event.seal == ~seal ? GOT_TEXT : NOT_WHOLE;
}

static enum slot_content copy_entry(const struct ctr_ring_cursor *cursor, uint64_t position,
                                    struct ctr_trace_entry *entry)
{
    union ctr_trace_slot slot;
    enum slot_content content = copy_slot(cursor, position, &slot);

    if (content != GOT_EVENT)
        return content;
    entry->event = slot.event;
    if (slot.event.record)
        return GOT_EVENT;
    if ((uint64_t)slot.event.duration > CTR_MAX_NAME)
        return NOT_WHOLE;
    size_t length = (size_t)slot.event.duration;

    for (size_t i = 0; i < ctr_trace_text_slots(length); i++) {
        if (copy_slot(cursor, position + 1 + i, &slot) != GOT_TEXT)
            return NOT_WHOLE;
        memcpy(entry->text + i * CTR_TRACE_TEXT, slot.text, CTR_TRACE_TEXT);
    }
    entry->text[length] = '\0';
    return GOT_EVENT;
}

static void forget_unfinished(struct ctr_ring_cursor *cursor, size_t index, size_t count)
{
    uint64_t *place = &cursor->unfinished[index];

    cursor->unfinished_count -= count;
    memmove(place, place + count, (cursor->unfinished_count - index) * sizeof *place);
}

static void remember_unfinished(struct ctr_ring_cursor *cursor, uint64_t position)
{
    if (cursor->unfinished_count == CTR_MAX_UNFINISHED)
        forget_unfinished(cursor, 0, CTR_MAX_UNFINISHED / 2);
    cursor->unfinished[cursor->unfinished_count++] = position;
    cursor->retried = cursor->unfinished_count;
}

static bool retry_unfinished(struct ctr_ring_cursor *cursor, struct ctr_trace_entry *entry)
{
    while (cursor->retried < cursor->unfinished_count) {
        uint64_t position = cursor->unfinished[cursor->retried];
        enum slot_content content = copy_entry(cursor, position, entry);

        if (content == NOT_WHOLE && cursor->head - position <= CTR_TRACE_SLOTS)
            cursor->retried++;
        else
            forget_unfinished(cursor, cursor->retried, 1);
        if (content == GOT_EVENT)
            return true;
    }
    return false;
}

static bool read_new(struct ctr_ring_cursor *cursor, struct ctr_trace_entry *entry)
{
    while (cursor->next != cursor->head) {
        uint64_t position = cursor->next++;
        enum slot_content content = copy_entry(cursor, position, entry);

        if (content == GOT_EVENT)
            return true;
        if (content == NOT_WHOLE)
            remember_unfinished(cursor, position);
    }
    return false;
}

bool ctr_ring_read(struct ctr_ring_cursor *cursor, struct ctr_trace_entry *entry)
{
    if (!retry_unfinished(cursor, entry) && !read_new(cursor, entry))
        return false;
    cursor->accounted++;
    return true;
}

uint64_t ctr_ring_lost(const struct ctr_ring_cursor *cursor)
{
    uint64_t safe = cursor->accounted + (cursor->head - cursor->next);

    return cursor->recorded > safe ? cursor->recorded - safe : 0;
}
