/*
 * Encodes a chunk as a column for each field. merge.c has the rest of chunk.h.
 *
 * A column holds each change less the least of them. So a counter that rises by about the same
 * amount each time leaves small numbers, and one that rises by just the same leaves none. Finding
 * the shortest codes for those numbers is left to zstd, which gets a page of chunks at a time.
 */
#include "common/history/store/chunk.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* With changes at more than one sample in this many, listing which costs more than the zeros do. */
enum { SPARSE_RATIO = 3 };

/* Added to a column's shape if its changes are written as multiples of a unit. */
enum { HAS_UNIT = 2 * (MAX_BLOCK_SAMPLES + 1), LEAST_UNIT = 10 };

/* One field's changes. None is zero, unless there is one for every sample. */
struct chunk_column {
    unsigned count;
    uint8_t indices[MAX_BLOCK_SAMPLES];
    ctr_value amounts[MAX_BLOCK_SAMPLES];
};

void chunk_clear(struct tally_chunk *chunk)
{
    numbers_clear(&chunk->start);
    chunk->changes.count = 0;
    chunk->notes.count = 0;
}

void chunk_release(struct tally_chunk *chunk)
{
    free(chunk->changes.items);
    free(chunk->notes.items);
    free(chunk->sorted.items);
}

/* A counting sort, which keeps each field's changes in their order. */
static const struct chunk_change *sort_by_field(struct tally_chunk *chunk, unsigned field_count)
{
    size_t starts[FIELDS + 1];

    if (field_count <= 1)
        return chunk->changes.items;
    if (chunk->sorted.capacity < chunk->changes.count) {
        free(chunk->sorted.items);
        chunk->sorted.capacity = chunk->changes.capacity;
        chunk->sorted.items = allocate(chunk->sorted.capacity, sizeof(struct chunk_change));
    }
    memset(starts, 0, (field_count + 1) * sizeof(*starts));
    each_pointer(change, chunk->changes)
        starts[change->field + 1]++;
    for (unsigned field = 1; field < field_count; field++)
        starts[field] += starts[field - 1];
    each_pointer(change, chunk->changes)
        chunk->sorted.items[starts[change->field]++] = *change;
    return chunk->sorted.items;
}

static void add_to_column(struct chunk_column *column, const struct chunk_change *change)
{
    ctr_value amount = change->amount;

    if (column->count && column->indices[column->count - 1] == change->index) {
        column->count--;
        amount = wrapping_add(amount, column->amounts[column->count]);
    }
    if (!amount)
        return;
    column->indices[column->count] = change->index;
    column->amounts[column->count] = amount;
    column->count++;
}

static void fill_in_zeros(struct chunk_column *column, unsigned sample_count)
{
    unsigned left = column->count;

    for (unsigned index = sample_count; index > left; index--) {
        if (left && column->indices[left - 1] == index - 1)
            column->amounts[index - 1] = column->amounts[--left];
        else
            column->amounts[index - 1] = 0;
    }
    column->count = sample_count;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/*
 * What divides each change's distance from the least, or 1. Values are in billionths and weights in
 * milliseconds, so most of their digits would be zeros.
 */
static uint64_t find_unit(const struct chunk_column *column, ctr_value least, uint64_t spread)
{
    uint64_t unit = spread;

    for (unsigned i = 0; i < column->count && unit >= LEAST_UNIT; i++)
        unit = common_divisor((uint64_t)wrapping_subtract(column->amounts[i], least), unit);
    return unit >= LEAST_UNIT ? unit : 1;
}

/* For changes that are all within 64 bits of the least, as nearly all are. */
static void put_short_distances(struct buffer *out, const struct chunk_column *column,
                                uint64_t least, uint64_t unit)
{
    buffer_grow(out, column->count * MAX_NUMBER_BYTES);
    uint8_t *end = out->items + out->count;

    for (unsigned i = 0, count = column->count; i < count; i++) {
        uint64_t distance = (uint64_t)column->amounts[i] - least;

        end = write_number(end, unit > 1 ? distance / unit : distance);
    }
    out->count = end - out->items;
}

static void put_column(struct buffer *out, struct chunk_column *column, unsigned sample_count)
{
    if (!column->count) {
        put_number(out, 0);
        return;
    }
    if (column->count * SPARSE_RATIO > sample_count)
        fill_in_zeros(column, sample_count);
    ctr_value least = column->amounts[0], greatest = least;

    for (unsigned i = 1; i < column->count; i++) {
        least = column->amounts[i] < least ? column->amounts[i] : least;
        greatest = column->amounts[i] > greatest ? column->amounts[i] : greatest;
    }
    ctr_magnitude spread = wrapping_subtract(greatest, least);
    bool is_short = spread <= UINT64_MAX;
    uint64_t unit = is_short && spread >= 0x80 ? find_unit(column, least, (uint64_t)spread) : 1;

    put_number(out, (unit > 1 ? HAS_UNIT : 0) + 2 * column->count + (spread > 0));
    put_signed(out, least);
    if (unit > 1)
        put_number(out, unit);
    if (column->count < sample_count) {
        put_number(out, column->indices[0]);
        for (unsigned i = 1; i < column->count; i++)
            put_number(out, column->indices[i] - column->indices[i - 1] - 1);
    }
    if (spread && is_short)
        put_short_distances(out, column, (uint64_t)least, unit);
    for (unsigned i = 0; !is_short && i < column->count; i++)
        put_number(out, wrapping_subtract(column->amounts[i], least));
}

void put_note(struct buffer *out, const struct chunk_note *note)
{
    put_number(out, note->index);
    put_number(out, note->rank);
    put_sized(out, note->content.next, bytes_left(&note->content));
}

bool chunk_encode(struct tally_chunk *chunk, unsigned sample_count, struct buffer *out)
{
    unsigned field_count = chunk->start.count;
    size_t began = out->count, done = 0;
    bool eventful = chunk->notes.count > 0;
    int previous = -1;

    each_pointer(change, chunk->changes)
        if (change->field >= field_count)
            field_count = change->field + 1;
    const struct chunk_change *changes = sort_by_field(chunk, field_count);

    for (int field = 0; field < (int)field_count; field++) {
        ctr_value start = numbers_get(&chunk->start, field);
        struct chunk_column column;

        column.count = 0;
        while (done < chunk->changes.count && changes[done].field == field)
            add_to_column(&column, &changes[done++]);
        if (!start && !column.count)
            continue;
        eventful |= column.count > 0;
        put_number(out, field - previous);
        put_signed(out, start);
        put_column(out, &column, sample_count);
        previous = field;
    }
    put_number(out, 0);
    each_pointer(note, chunk->notes)
        put_note(out, note);
    if (!eventful)
        out->count = began;
    return eventful;
}

/* Which of a chunk's samples are decoded, and how. */
struct decoding {
    unsigned sample_count;
    unsigned first, end; /* the changes before these are added to the start, and those after lost */
    unsigned offset;     /* is added to each index */
};

static void get_column(struct tally_chunk *chunk, struct cursor *in, unsigned field,
                       struct decoding part)
{
    unsigned shape = get_number(in, 2 * HAS_UNIT - 1), count = shape % HAS_UNIT / 2;
    bool varies = shape % 2, is_full = count == part.sample_count;
    ctr_value least = count ? get_signed(in) : 0;
    uint64_t unit = shape >= HAS_UNIT ? get_number(in, UINT64_MAX) : 1;
    uint8_t indices[MAX_BLOCK_SAMPLES];
    /* Where the part starts and ends among the column's changes. */
    unsigned first = is_full ? part.first : 0, end = is_full ? part.end : 0;

    if (count > part.sample_count) {
        reject(in);
        return;
    }
    for (unsigned i = 0, index = 0; !is_full && i < count; i++, index++) {
        index += get_number(in, part.sample_count - index - (count - i));
        indices[i] = index;
        first += index < part.first;
        end += index < part.end;
    }
    if (first) {
        ctr_magnitude above = varies ? sum_magnitudes(in, first) * unit : 0;

        numbers_add(&chunk->start, field,
                    wrapping_add(wrapping_multiply(least, first), (ctr_value)above));
    }
    for (unsigned i = first; i < end; i++) {
        ctr_value amount = least;

        if (varies)
            amount = wrapping_add(least, (ctr_value)(get_magnitude(in) * unit));
        if (amount)
            chunk_add_change(chunk, field, part.offset + (is_full ? i : indices[i]), amount);
    }
    if (varies)
        skip_magnitudes(in, count - end);
}

void chunk_decode_notes(struct tally_chunk *chunk, struct cursor encoded, unsigned sample_count,
                        unsigned offset)
{
    while (has_more(&encoded)) {
        struct chunk_note note = {.index = offset + get_number(&encoded, sample_count - 1)};

        note.rank = get_number(&encoded, UINT64_MAX);
        note.content = get_sized(&encoded);
        if (!encoded.bad)
            APPEND(&chunk->notes, note);
    }
}

static void get_columns(struct tally_chunk *chunk, struct cursor *encoded, struct decoding part)
{
    bool is_first = !chunk->start.count && !chunk->changes.count && !chunk->notes.count;
    int field = -1, distance;

    assert(part.first <= part.end && part.end <= part.sample_count);
    while ((distance = (int)get_number(encoded, FIELDS - 1 - field))) {
        ctr_value start = get_signed(encoded);

        field += distance;
        if (is_first)
            numbers_set(&chunk->start, field, start);
        get_column(chunk, encoded, field, part);
    }
}

void chunk_decode(struct tally_chunk *chunk, struct cursor encoded, unsigned sample_count,
                  unsigned offset)
{
    get_columns(chunk, &encoded, (struct decoding){sample_count, 0, sample_count, offset});
    chunk_decode_notes(chunk, encoded, sample_count, offset);
}

void chunk_decode_part(struct tally_chunk *chunk, struct cursor encoded, unsigned sample_count,
                       unsigned first, unsigned end)
{
    get_columns(chunk, &encoded, (struct decoding){sample_count, first, end});
}

void chunk_read(const struct tally_chunk *chunk, unsigned samples, struct numbers *numbers)
{
    numbers_copy(numbers, &chunk->start);
    each_pointer(change, chunk->changes)
        if (change->index < samples)
            numbers_add(numbers, change->field, change->amount);
}
