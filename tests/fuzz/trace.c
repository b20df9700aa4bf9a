/*
 * Takes any bytes as steps for a trace ring's writers, which stall, lap the reader or scribble, and
 * for its reader. Unless a writer has scribbled, no event is made up, altered or given twice, and
 * each is either given or counted as lost.
 */
#include "fuzz.h"

#include "read/trace_ring.h"

#include <stdlib.h>

#define MAX_STEPS 512

/* After a lap the reader looks at every slot, which is slow. So only a rare input has one. */
#define LAP_ARGUMENT 0x1a9

enum writer_step { BEGIN_SPAN, BEGIN_MARK, FINISH, LAP, SCRIBBLE, FORGE, READ, STEP_TYPES };

/* Every link to a chunk leads to the same one, so a slot is overwritten sooner than in an arena. */
struct ring_file {
    _Alignas(CTR_LAYOUT_LINE) struct ctr_layout_header header;
    struct ctr_trace_ring ring;
    union ctr_trace_slot slots[CTR_TRACE_CHUNK_SLOTS];
};

/* An event's time is its index among these. */
struct begun_event {
    uint64_t position;
    size_t text_length;
    bool is_mark, finished, given;
};

struct ring_trial {
    struct ring_file file;
    struct ctr_map map;
    struct ctr_ring_cursor cursor;
    struct begun_event events[MAX_STEPS];
    size_t event_count;
    uint64_t laps, given;
    bool damaged;
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static union ctr_trace_slot *slot_at(struct ring_trial *trial, uint64_t position)
{
    return &trial->file.slots[position % CTR_TRACE_CHUNK_SLOTS];
}

static void begin_event(struct ring_trial *trial, bool is_mark, size_t text_length)
{
    struct ctr_trace_ring *ring = &trial->file.ring;

    trial->events[trial->event_count++] = (struct begun_event){ring->head, text_length, is_mark};
    ring->head += 1 + ctr_trace_text_slots(text_length);
    ring->text_slots += ctr_trace_text_slots(text_length);
}

static void finish_event(struct ring_trial *trial, size_t index)
{
    struct begun_event *event = &trial->events[index];
    union ctr_trace_slot *slot = slot_at(trial, event->position);

    event->finished = true;
    slot->event = (struct ctr_trace_event){.time = (int64_t)index,
                                           .duration = (int64_t)event->text_length,
                                           .record = event->is_mark ? 0 : 1024};
    slot->event.seal = ctr_trace_seal(slot, event->position);
    for (size_t i = 1; i <= ctr_trace_text_slots(event->text_length); i++) {
        slot = slot_at(trial, event->position + i);
        memset(slot->text, 'x', CTR_TRACE_TEXT);
        slot->event.seal = ~ctr_trace_seal(slot, event->position + i);
    }
}

/* A well-sealed slot, with a length that no writer would give. */
static void forge_mark(struct ring_trial *trial, unsigned argument)
{
    uint64_t position = trial->file.ring.head++;
    union ctr_trace_slot *slot = slot_at(trial, position);

    slot->event = (struct ctr_trace_event){.duration = (int16_t)argument};
    slot->event.seal = ctr_trace_seal(slot, position);
}

static void check_entry(struct ring_trial *trial, const struct ctr_trace_entry *entry)
{
    require((uint64_t)entry->event.time < trial->event_count);
    struct begun_event *event = &trial->events[entry->event.time];

    require(event->finished && !event->given && event->is_mark == !entry->event.record);
    require(!event->is_mark || strspn(entry->text, "x") == event->text_length);
    event->given = true;
    trial->given++;
}

static void read_events(struct ring_trial *trial, unsigned most)
{
    struct ctr_trace_entry entry;
    struct ctr_error error;

    if (ctr_ring_update(&trial->cursor, &error)) {
        require(trial->damaged);
        return;
    }
    for (unsigned i = 0; i < most && ctr_ring_read(&trial->cursor, &entry); i++) {
        require(entry.event.record || strlen(entry.text) <= CTR_MAX_NAME);
        if (!trial->damaged)
            check_entry(trial, &entry);
    }
}

static void take_step(struct ring_trial *trial, enum writer_step step, unsigned argument)
{
    if (step == BEGIN_SPAN) {
        begin_event(trial, false, 0);
    } else if (step == BEGIN_MARK) {
        begin_event(trial, true, argument % (CTR_MAX_NAME + 1));
    } else if (step == FINISH && trial->event_count) {
        finish_event(trial, argument % trial->event_count);
    } else if (step == READ) {
        read_events(trial, argument);
    } else if (step == FORGE) {
        trial->damaged = true;
        forge_mark(trial, argument);
    } else if (step == LAP && argument == LAP_ARGUMENT && !trial->laps) {
        trial->laps++;
        trial->file.ring.head += CTR_TRACE_SLOTS;
    } else if (step == SCRIBBLE) {
        /* Anywhere after head: scribbling on that would amount to a lap. */
        char *bytes = (char *)&trial->file.ring.text_slots;

        trial->damaged = true;
        bytes[argument >> 3] ^= (char)(1 << argument % 8);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct ring_trial trial;
    struct ring_file *file = &trial.file;

    memset(&trial, 0, sizeof(trial));
    file->header.used = sizeof(*file);
    file->header.trace_ring = offsetof(struct ring_file, ring);
    for (size_t i = 0; i < CTR_TRACE_CHUNKS; i++)
        file->ring.chunks[i] = offsetof(struct ring_file, slots);
    trial.map =
        (struct ctr_map){.base = (char *)file, .size = sizeof(*file), .used = sizeof(*file)};
    trial.cursor.map = &trial.map;

    /* A step is three bytes: its type, and an argument. */
    for (size_t i = 0; i < MAX_STEPS && 3 * i + 2 < size; i++)
        take_step(&trial, data[3 * i] % STEP_TYPES, data[3 * i + 1] | data[3 * i + 2] << 8);
    read_events(&trial, MAX_STEPS + 1);
    require(trial.damaged || trial.given + ctr_ring_lost(&trial.cursor) ==
                                 trial.event_count + trial.laps * CTR_TRACE_SLOTS);
    return 0;
}
