/* Makes, changes and deletes tallies, and writes a record of each change. */
#include "common/history/store/archive.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A series' tally, its entry in the ledger and in its arena's catalogue, and malloc's own words. */
enum { TALLY_OVERHEAD = 440 };

enum {
    RISE_TAG = 1,      /* as put_field() writes it, for a rise in field 0 */
    LONGEST_RISE = 13, /* three bytes, and a number of 64 bits */
};

static void start_record(struct archive *archive, enum record_type type, const struct tally *tally)
{
    put_number(&archive->records, type);
    put_number(&archive->records, tally->id);
}

static bool has_pending_change(const struct archive *archive, const struct tally *tally)
{
    return tally->head.count && tally->changed_after == archive_newest(archive) &&
           tally->head.items[tally->last_in_head] == archive->head.count;
}

struct cursor tally_pending(const struct archive *archive, const struct tally *tally)
{
    size_t start = tally->last_in_head + 1;

    if (!has_pending_change(archive, tally))
        return cursor_over(NULL, 0);
    return cursor_over(tally->head.items + start, tally->head.count - start);
}

void tally_free_contents(struct tally *tally)
{
    if (tally->extras) {
        free(tally->extras->notes.items);
        free(tally->extras->backdated.items);
    }
    free(tally->extras);
    free(tally->other_fields.items);
    free(tally->head.items);
}

/* Without its head. What is in a checkpoint counts twice, since one is put together in memory. */
static size_t tally_weight(const struct tally *tally)
{
    return TALLY_OVERHEAD + 2 * (tally->description_size + tally->other_fields.count);
}

void tally_charge(struct tally *tally, size_t *payer)
{
    tally->payer = payer;
    *payer += tally_weight(tally);
}

static void change_weight(struct archive *archive, struct tally *tally, size_t from, size_t to)
{
    archive->tally_bytes += to - from;
    if (tally->payer)
        *tally->payer += to - from;
}

void put_create_record(struct buffer *out, const struct tally *tally, uint64_t previous_id)
{
    put_number(out, RECORD_CREATE);
    put_number(out, tally->id - previous_id - 1);
    put_number(out, tally->stream ? tally->stream->index + 1 : 0);
    put_number(out, tally->is_gauge);
    put_sized(out, tally->description, tally->description_size);
}

struct tally *tally_create(struct archive *archive, struct stream *stream, bool is_gauge,
                           const void *description, size_t size)
{
    struct tally *tally = allocate(1, sizeof(*tally) + size);

    tally->id = ++archive->last_id;
    tally->stream = stream;
    tally->is_gauge = is_gauge;
    tally->description_size = size;
    memcpy(tally->description, description, size);
    APPEND(&archive->tallies, tally);
    if (stream)
        APPEND(&stream->tallies, tally);
    change_weight(archive, tally, 0, tally_weight(tally));
    put_create_record(&archive->records, tally, tally->id - 1);
    return tally;
}

void tally_delete(struct archive *archive, struct tally *tally)
{
    if (!tally)
        return;
    start_record(archive, RECORD_DELETE, tally);
    tally_clear_head(archive, tally);
    change_weight(archive, tally, tally_weight(tally), 0);
    tally_free_contents(tally);
    tally->deleted = true;
    archive->deleted++;
}

void tally_read(const struct tally *tally, struct numbers *numbers)
{
    numbers_clear(numbers);
    if (!tally)
        return;
    numbers_set(numbers, 0, tally->first_field);
    add_packed(numbers, &tally->other_fields);
}

/* Replaces packed numbers with their sum with change, taking no more memory than that needs. */
static void add_to_packed(struct archive *archive, struct buffer *packed,
                          const struct numbers *change, unsigned first_field)
{
    struct buffer *sum = &archive->scratch;
    struct numbers numbers;

    numbers_copy(&numbers, change);
    for (unsigned field = 0; field < first_field; field++)
        numbers_set(&numbers, field, 0);
    add_packed(&numbers, packed);
    sum->count = 0;
    put_numbers(sum, &numbers);
    if (sum->count > packed->capacity) {
        packed->items = must(realloc(packed->items, sum->count));
        packed->capacity = sum->count;
    }
    packed->count = 0;
    put_bytes(packed, sum->items, sum->count);
}

static void add_to_present(struct archive *archive, struct tally *tally,
                           const struct numbers *change)
{
    tally->first_field = wrapping_add(tally->first_field, numbers_get(change, 0));
    if (change->count <= 1)
        return;
    size_t weight = tally_weight(tally);

    add_to_packed(archive, &tally->other_fields, change, 1);
    change_weight(archive, tally, weight, tally_weight(tally));
}

void tally_read_pending(const struct archive *archive, const struct tally *tally,
                        struct numbers *change)
{
    struct cursor packed = tally_pending(archive, tally);

    numbers_clear(change);
    if (has_more(&packed))
        add_packed_apart(change, &packed, &packed);
}

static void add_to_head(struct archive *archive, struct tally *tally, const struct numbers *change)
{
    struct numbers pending;

    if (has_pending_change(archive, tally)) {
        tally_read_pending(archive, tally, &pending);
        numbers_add_all(&pending, change);
        change = &pending;
        archive->head_bytes -= tally->head.count - tally->last_in_head;
        tally->head.count = tally->last_in_head;
    }
    tally->last_in_head = tally->head.count;
    tally->changed_after = archive_newest(archive);
    put_bytes(&tally->head, &(uint8_t){archive->head.count}, 1);
    put_numbers(&tally->head, change);
    archive->head_bytes += tally->head.count - tally->last_in_head;
}

static void mark_unsaved(struct archive *archive, struct tally *tally)
{
    if (!tally->unsaved)
        APPEND(&archive->unsaved, tally);
    tally->unsaved = true;
}

void tally_add(struct archive *archive, struct tally *tally, const struct numbers *change)
{
    if (numbers_are_zero(change))
        return;
    add_to_present(archive, tally, change);
    if (tally->stream)
        add_to_head(archive, tally, change);
    mark_unsaved(archive, tally);
}

/* What tally_add() does to a tally that has not changed since the newest sample. */
static inline size_t add_rise_entry(struct tally *tally, uint64_t amount, uint8_t index)
{
    struct buffer *head = &tally->head;

    if (head->capacity - head->count < LONGEST_RISE)
        buffer_grow(head, LONGEST_RISE);
    uint8_t *entry = head->items + head->count;
    uint8_t *end = write_number(entry + 2, amount);

    entry[0] = index;
    entry[1] = RISE_TAG;
    *end++ = 0;
    tally->first_field = wrapping_add(tally->first_field, amount);
    tally->last_in_head = head->count;
    head->count += end - entry;
    return end - entry;
}

static void raise_again(struct archive *archive, struct tally_rise rise)
{
    struct numbers change;

    numbers_clear(&change);
    numbers_set(&change, 0, rise.amount);
    tally_add(archive, rise.tally, &change);
}

/* Tallies with ids in a row. A program's counters were mostly made one after another. */
struct id_run {
    uint64_t previous; /* the id after the run before */
    uint64_t first, count;
};

static void end_run(struct buffer *runs, struct id_run *run, uint64_t next)
{
    if (run->count) {
        put_signed(runs, (int64_t)(run->first - run->previous));
        put_number(runs, run->count);
        run->previous = run->first + run->count;
    }
    run->first = next;
    run->count = 0;
}

/* The record is written in the same pass, so that no tally has to be fetched a second time. */
void tallies_raise(struct archive *archive, const struct tally_rise *rises, size_t count)
{
    if (!count)
        return;
    uint8_t *const amounts = must(malloc(count * LONGEST_RISE));
    uint8_t *amount = amounts;
    const int64_t newest = archive_newest(archive);
    const uint8_t index = archive->head.count;
    struct buffer runs = {0};
    struct id_run run = {0};
    size_t added = 0;

    for (size_t i = 0; i < count; i++) {
        struct tally *tally = rises[i].tally;

        if (i + 2 * FETCH_AHEAD < count) {
            const struct buffer *head = &rises[i + FETCH_AHEAD].tally->head;

            fetch_tally(rises[i + 2 * FETCH_AHEAD].tally);
            if (head->items)
                __builtin_prefetch(head->items + head->count);
        }
        if (tally->changed_after == newest && has_pending_change(archive, tally)) {
            raise_again(archive, rises[i]);
            continue;
        }
        if (tally->id != run.first + run.count)
            end_run(&runs, &run, tally->id);
        run.count++;
        amount = write_number(amount, rises[i].amount);
        added += add_rise_entry(tally, rises[i].amount, index);
        tally->changed_after = newest;
    }
    archive->head_bytes += added;
    end_run(&runs, &run, 0);
    if (added) {
        put_number(&archive->records, RECORD_RISES);
        put_sized(&archive->records, runs.items, runs.count);
        put_sized(&archive->records, amounts, amount - amounts);
    }
    free(runs.items);
    free(amounts);
}

void tally_set(struct archive *archive, struct tally *tally, const struct numbers *numbers)
{
    struct numbers before, change;

    tally_read(tally, &before);
    numbers_copy(&change, numbers);
    numbers_subtract_all(&change, &before);
    tally_add(archive, tally, &change);
}

static struct tally_extras *extras_of(struct tally *tally)
{
    if (!tally->extras)
        tally->extras = allocate(1, sizeof(*tally->extras));
    return tally->extras;
}

/* The head needs nothing, since the past that it tells of is worked out from the present. */
void tally_backdate(struct archive *archive, struct tally *tally, const struct numbers *change)
{
    if (numbers_are_zero(change))
        return;
    start_record(archive, RECORD_BACKDATE, tally);
    put_numbers(&archive->records, change);
    add_to_present(archive, tally, change);
    if (tally->in_blocks)
        add_to_packed(archive, &extras_of(tally)->backdated, change, 0);
}

void tally_set_stamp(struct archive *archive, struct tally *tally, uint64_t stamp)
{
    if (tally->stamp == stamp)
        return;
    start_record(archive, RECORD_STAMP, tally);
    put_number(&archive->records, stamp);
    tally->stamp = stamp;
}

void tally_add_note(struct archive *archive, struct tally *tally, uint64_t rank,
                    struct cursor content)
{
    struct buffer *notes = &extras_of(tally)->notes;

    assert(tally->stream);
    start_record(archive, RECORD_NOTE, tally);
    put_number(&archive->records, rank);
    put_sized(&archive->records, content.next, bytes_left(&content));
    archive->head_bytes -= notes->count;
    put_note(notes, &(struct chunk_note){archive->head.count, rank, content});
    archive->head_bytes += notes->count;
    tally->changed_after = archive_newest(archive);
}

/* The size of a head's next entry, if that is a rise of under 2^28 in field 0 alone; or else 0. */
static inline size_t get_rise_entry(struct cursor in, uint64_t *rise)
{
    if (bytes_left(&in) < 4 || in.next[1] != RISE_TAG)
        return 0;
    *rise = 0;
    for (size_t at = 2; at < 6 && at + 1 < bytes_left(&in); at++) {
        *rise |= (uint64_t)(in.next[at] & 0x7f) << 7 * (at - 2);
        if (in.next[at] < 0x80)
            return in.next[at + 1] ? 0 : at + 2;
    }
    return 0;
}

void tally_read_in_head(const struct tally *tally, unsigned samples, struct numbers *numbers)
{
    struct cursor in = cursor_over(tally->head.items, tally->head.count);

    tally_read(tally, numbers);
    while (has_more(&in)) {
        bool is_later = *in.next++ >= samples;
        ctr_value amount;

        for (int field = -1; get_field(&in, &in, &field, &amount);)
            if (is_later)
                numbers_add(numbers, field, wrapping_subtract(0, amount));
    }
}

void tally_read_head(const struct archive *archive, const struct tally *tally,
                     struct tally_chunk *chunk)
{
    struct cursor in = cursor_over(tally->head.items, tally->head.count);
    const struct tally_extras *extras = tally->extras;
    uint64_t risen = 0;

    chunk_clear(chunk);
    tally_read(tally, &chunk->start);
    while (has_more(&in)) {
        uint64_t rise;
        size_t size = get_rise_entry(in, &rise);
        unsigned index = *in.next;
        ctr_value amount;

        if (size) {
            chunk_add_change(chunk, 0, index, rise);
            risen += rise;
            in.next += size;
            continue;
        }
        in.next++;
        for (int field = -1; get_field(&in, &in, &field, &amount);) {
            chunk_add_change(chunk, field, index, amount);
            numbers_add(&chunk->start, field, wrapping_subtract(0, amount));
        }
    }
    numbers_add(&chunk->start, 0, wrapping_subtract(0, risen));
    if (!extras)
        return;
    struct numbers backdated;

    numbers_clear(&backdated);
    add_packed(&backdated, &extras->backdated);
    numbers_subtract_all(&chunk->start, &backdated);
    chunk_decode_notes(chunk, cursor_over(extras->notes.items, extras->notes.count),
                       archive->head.count + 1, 0);
}

void tally_clear_head(struct archive *archive, struct tally *tally)
{
    archive->head_bytes -= tally->head.count;
    if (!tally->head.count) {
        free(tally->head.items);
        tally->head = (struct buffer){0};
    }
    tally->head.count = 0;
    if (!tally->extras)
        return;
    archive->head_bytes -= tally->extras->notes.count;
    free(tally->extras->notes.items);
    tally->extras->notes = (struct buffer){0};
}
