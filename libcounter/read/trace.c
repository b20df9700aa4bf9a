/* Copies sealed slots out of a trace ring that its writers may overwrite at any moment. */
#include "read/trace.h"
#include "read/opened.h"
#include "read/record.h"

#include <stdlib.h>

#define MAX_UNFINISHED 256

/* A position counts slots from the first one ever written. */
struct ctr_trace_cursor {
    struct ctr_map *map;
    uint32_t ring;      /* its offset; 0 until a writer has made it */
    uint64_t next;      /* the position to read next */
    uint64_t head;      /* the position that writers had reached at the last update */
    uint64_t recorded;  /* the events that they had recorded by then */
    uint64_t accounted; /* those that were read, or came before the cursor's start */

    /* Positions whose writers had not finished. They may be stopped or dead, so nobody waits. */
    uint64_t unfinished[MAX_UNFINISHED];
    size_t unfinished_count;
    size_t retried; /* how many of them have been tried again since the last update */
};

struct copied_event {
    struct ctr_trace_event event;
    char text[CTR_MAX_NAME + CTR_TRACE_TEXT + 1]; /* a mark's */
};

enum slot_content { SLOT_EVENT, SLOT_TEXT, SLOT_NOT_WHOLE };

static const struct ctr_trace_ring *shared_ring(const struct ctr_trace_cursor *cursor)
{
    return ctr_map_at(cursor->map, cursor->ring, sizeof(struct ctr_trace_ring), CTR_LAYOUT_LINE);
}

/* Finds how far the writers have come. */
static int update(struct ctr_trace_cursor *cursor, struct ctr_error *error)
{
    if (!cursor->ring)
        cursor->ring = ctr_load32(&ctr_map_header(cursor->map)->trace_ring);
    int result = ctr_map_update(cursor->map, error);

    if (result || !cursor->ring)
        return result;
    const struct ctr_trace_ring *ring = shared_ring(cursor);

    if (!ring)
        return ctr_damaged(error, "trace ring", cursor->ring);
    /* Writers raise head first, so this order never counts text that head does not. */
    uint64_t text_slots = ctr_load64(&ring->text_slots);

    cursor->head = ctr_load64(&ring->head);
    cursor->recorded = cursor->head - text_slots;
    cursor->retried = 0;
    if (cursor->head - cursor->next > CTR_TRACE_SLOTS)
        cursor->next = cursor->head - CTR_TRACE_SLOTS;
    /* Writers may have added chunks while head rose, and those must be mapped too. */
    return ctr_map_update(cursor->map, error);
}

static int skip_earlier_events(struct ctr_trace_cursor *cursor, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(cursor->map);
    int result = update(cursor, error);

    cursor->next = cursor->head;
    cursor->accounted = cursor->recorded;
    return ctr_map_leave(outer, result, error);
}

int ctr_trace_cursor_open(struct ctr_arena *arena, bool from_start,
                          struct ctr_trace_cursor **cursor, struct ctr_error *error)
{
    struct ctr_trace_cursor *made = calloc(1, sizeof *made);

    *cursor = NULL;
    if (!made)
        return ctr_fail_system(error, ENOMEM);
    made->map = &arena->map;
    int result = from_start ? 0 : skip_earlier_events(made, error);

    if (result)
        free(made);
    else
        *cursor = made;
    return result;
}

void ctr_trace_cursor_close(struct ctr_trace_cursor *cursor)
{
    free(cursor);
}

static enum slot_content copy_slot(const struct ctr_trace_cursor *cursor, uint64_t position,
                                   union ctr_trace_slot *slot)
{
    uint32_t link = ctr_load32(&shared_ring(cursor)->chunks[ctr_trace_chunk_of(position)]);
    const union ctr_trace_slot *chunk =
        ctr_map_at(cursor->map, link, CTR_TRACE_CHUNK_SIZE, CTR_LAYOUT_LINE);

    if (!chunk)
        return SLOT_NOT_WHOLE;
    *slot = chunk[position % CTR_TRACE_CHUNK_SLOTS];
    uint32_t seal = ctr_trace_seal(slot, position);

    if (slot->event.seal == seal)
        return SLOT_EVENT;
    return slot->event.seal == ~seal ? SLOT_TEXT : SLOT_NOT_WHOLE;
}

/* A mark is whole only if the slots of its text, which follow it, are whole too. */
static enum slot_content copy_event(const struct ctr_trace_cursor *cursor, uint64_t position,
                                    struct copied_event *copy)
{
    union ctr_trace_slot slot;
    enum slot_content content = copy_slot(cursor, position, &slot);

    if (content != SLOT_EVENT)
        return content;
    copy->event = slot.event;
    if (slot.event.record)
        return SLOT_EVENT;
    if ((uint64_t)slot.event.duration > CTR_MAX_NAME)
        return SLOT_NOT_WHOLE;
    size_t length = (size_t)slot.event.duration;

    for (size_t i = 0; i < ctr_trace_text_slots(length); i++) {
        if (copy_slot(cursor, position + 1 + i, &slot) != SLOT_TEXT)
            return SLOT_NOT_WHOLE;
        memcpy(copy->text + i * CTR_TRACE_TEXT, slot.text, CTR_TRACE_TEXT);
    }
    copy->text[length] = '\0';
    return SLOT_EVENT;
}

static void forget_unfinished(struct ctr_trace_cursor *cursor, size_t index, size_t count)
{
    uint64_t *first = &cursor->unfinished[index];

    cursor->unfinished_count -= count;
    memmove(first, first + count, (cursor->unfinished_count - index) * sizeof *first);
}

static void remember_unfinished(struct ctr_trace_cursor *cursor, uint64_t position)
{
    if (cursor->unfinished_count == MAX_UNFINISHED)
        forget_unfinished(cursor, 0, MAX_UNFINISHED / 2);
    cursor->unfinished[cursor->unfinished_count++] = position;
    cursor->retried = cursor->unfinished_count;
}

static bool retry_unfinished(struct ctr_trace_cursor *cursor, struct copied_event *copy)
{
    while (cursor->retried < cursor->unfinished_count) {
        uint64_t position = cursor->unfinished[cursor->retried];
        enum slot_content content = copy_event(cursor, position, copy);

        if (content == SLOT_NOT_WHOLE && cursor->head - position <= CTR_TRACE_SLOTS)
            cursor->retried++;
        else
            forget_unfinished(cursor, cursor->retried, 1);
        if (content == SLOT_EVENT)
            return true;
    }
    return false;
}

static bool read_new(struct ctr_trace_cursor *cursor, struct copied_event *copy)
{
    while (cursor->next != cursor->head) {
        uint64_t position = cursor->next++;
        enum slot_content content = copy_event(cursor, position, copy);

        if (content == SLOT_EVENT)
            return true;
        if (content == SLOT_NOT_WHOLE)
            remember_unfinished(cursor, position);
    }
    return false;
}

static int visit_events(struct ctr_trace_cursor *cursor, size_t limit, ctr_trace_visitor *visit,
                        void *context)
{
    struct copied_event copy;

    for (size_t visited = 0; visited < limit; visited++) {
        if (!retry_unfinished(cursor, &copy) && !read_new(cursor, &copy))
            return 0;
        cursor->accounted++;
        int result = visit(context, &copy.event, copy.event.record ? NULL : copy.text);

        if (result < 0)
            return result;
    }
    return 1;
}

int ctr_trace_read(struct ctr_trace_cursor *cursor, size_t limit, ctr_trace_visitor *visit,
                   void *context, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(cursor->map);
    int result = update(cursor, error);

    if (!result)
        result = visit_events(cursor, limit, visit, context);
    return ctr_map_leave(outer, result, error);
}

uint64_t ctr_trace_lost(const struct ctr_trace_cursor *cursor)
{
    uint64_t not_lost = cursor->accounted + (cursor->head - cursor->next);

    return cursor->recorded > not_lost ? cursor->recorded - not_lost : 0;
}

int ctr_trace_timer(struct ctr_arena *arena, uint32_t record, ctr_series_visitor *visit,
                    void *context, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&arena->map);
    struct ctr_record copy;
    int result = ctr_record_read(&arena->map, record, &copy, error);

    if (!result)
        result = ctr_catalog_claim(&arena->catalog, copy.size, copy.size, error);
    if (!result && copy.series.kind != CTR_KIND_TIMER)
        result = ctr_damaged(error, "timer", record);
    if (!result)
        result = visit(context, 0, &copy.series);
    return ctr_map_leave(outer, result, error);
}
