/*
 * Encodes a chunk as a column for each field, and merges its samples.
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

/* How a gauge stood at one sample. */
struct gauge_sample {
    ctr_value fields[GAUGE_FIELDS];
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

void extremes_include(struct extremes *extremes, ctr_value level)
{
    if (!extremes->known || level < extremes->min)
        extremes->min = level;
    if (!extremes->known || level > extremes->max)
        extremes->max = level;
    extremes->known = true;
}

/* The level and the holders are as they stood at each sample. The rest are that sample's own. */
static void list_gauge_samples(const struct tally_chunk *chunk, unsigned count,
                               struct gauge_sample *samples)
{
    memset(samples, 0, count * sizeof(*samples));
    each_pointer(change, chunk->changes) {
        if (change->field < GAUGE_FIELDS && change->index < count) {
            ctr_value *field = &samples[change->index].fields[change->field];

            *field = wrapping_add(*field, change->amount);
        }
    }
    for (unsigned field = GAUGE_LEVEL; field <= GAUGE_HOLDERS; field++) {
        ctr_value value = numbers_get(&chunk->start, field);

        for (unsigned i = 0; i < count; i++) {
            value = wrapping_add(value, samples[i].fields[field]);
            samples[i].fields[field] = value;
        }
    }
}

static void include_gauge_sample(struct extremes *extremes, const struct gauge_sample *sample)
{
    const ctr_value *fields = sample->fields;

    if (!fields[GAUGE_HOLDERS] && !fields[GAUGE_PASSED])
        return;
    extremes_include(extremes, wrapping_subtract(fields[GAUGE_LEVEL], fields[GAUGE_DIP]));
    extremes_include(extremes, wrapping_add(fields[GAUGE_LEVEL], fields[GAUGE_PEAK]));
}

void area_add_steady(struct gauge_area *sum, const ctr_value *fields, int64_t time)
{
    if (!fields[GAUGE_HOLDERS])
        return;
    sum->area = wrapping_add(sum->area, wrapping_multiply(fields[GAUGE_LEVEL], time));
    sum->present = wrapping_add(sum->present, time);
}

static void add_sample_area(struct gauge_area *sum, const struct gauge_sample *sample,
                            int64_t weight)
{
    area_add_steady(sum, sample->fields, weight);
    sum->area = wrapping_add(sum->area, sample->fields[GAUGE_AREA]);
    sum->present = wrapping_add(sum->present, sample->fields[GAUGE_PRESENT]);
}

static bool has_moved(const ctr_value *before, const ctr_value *fields)
{
    return fields[GAUGE_LEVEL] != before[GAUGE_LEVEL] ||
           !fields[GAUGE_HOLDERS] != !before[GAUGE_HOLDERS] || fields[GAUGE_DIP] ||
           fields[GAUGE_PEAK] || fields[GAUGE_PASSED];
}

/*
 * Where a stream did not change, its blocks may lack samples that the timeline has. A range can
 * begin at one of those, and the time before the first sample is then negative, as it should be.
 */
void chunk_summarize(const struct tally_chunk *chunk, const struct sample_list *list,
                     unsigned first, unsigned end, struct gauge_summary *summary)
{
    struct gauge_sample samples[MAX_BLOCK_SAMPLES];
    const ctr_value start[] = {numbers_get(&chunk->start, GAUGE_LEVEL),
                               numbers_get(&chunk->start, GAUGE_HOLDERS)};

    list_gauge_samples(chunk, end, samples);
    const ctr_value *before = first ? samples[first - 1].fields : start;

    area_add_steady(&summary->area, before, list->sampled[first] - summary->reached);
    summary->reached = list->sampled[first];
    for (unsigned i = first; i < end; i++) {
        include_gauge_sample(&summary->extremes, &samples[i]);
        add_sample_area(&summary->area, &samples[i], list->sampled[i + 1] - summary->reached);
        summary->reached = list->sampled[i + 1];
        if ((i ? list->numbers[i - 1] : list->before) < list->unweighed &&
            has_moved(before, samples[i].fields))
            summary->is_unweighed = true;
        before = samples[i].fields;
    }
}

static bool describes_merged_samples(unsigned field)
{
    return field >= GAUGE_DIP && field < GAUGE_FIELDS && field != GAUGE_OWNERS;
}

/* Has the last of each run of samples that are about to be merged describe them all. */
static void describe_runs(struct tally_chunk *chunk, const uint8_t *merged_into,
                          const struct sample_list *list)
{
    struct gauge_sample samples[MAX_BLOCK_SAMPLES];
    struct extremes extremes = {0};
    struct gauge_area area = {0};
    unsigned count = list->count, first = 0;
    size_t kept = 0;

    list_gauge_samples(chunk, count, samples);
    each_item(change, chunk->changes)
        if (!describes_merged_samples(change.field))
            chunk->changes.items[kept++] = change;
    chunk->changes.count = kept;
    for (unsigned field = 0; field < GAUGE_FIELDS; field++)
        if (describes_merged_samples(field))
            numbers_set(&chunk->start, field, 0);

    for (unsigned i = 0; i < count; i++) {
        ctr_value level = samples[i].fields[GAUGE_LEVEL];
        bool ends_run = i + 1 == count || merged_into[i + 1] != merged_into[i];

        include_gauge_sample(&extremes, &samples[i]);
        add_sample_area(&area, &samples[i], list->sampled[i + 1] - list->sampled[i]);
        if (!ends_run)
            continue;
        if (extremes.known) {
            area_add_steady(&area, samples[i].fields, list->sampled[first] - list->sampled[i + 1]);
            chunk_add_change(chunk, GAUGE_DIP, i, wrapping_subtract(level, extremes.min));
            chunk_add_change(chunk, GAUGE_PEAK, i, wrapping_subtract(extremes.max, level));
            chunk_add_change(chunk, GAUGE_PASSED, i, !samples[i].fields[GAUGE_HOLDERS]);
            chunk_add_change(chunk, GAUGE_AREA, i, area.area);
            chunk_add_change(chunk, GAUGE_PRESENT, i, area.present);
        }
        extremes = (struct extremes){0};
        area = (struct gauge_area){0};
        first = i + 1;
    }
}

/*
 * Takes out the lowest of a sample's ranked notes, the oldest among equals, if they are too many.
 */
static size_t limit_last_sample(struct chunk_note *notes, size_t count, size_t ranked_kept)
{
    size_t ranked = 0, lowest = count - 1;

    for (size_t i = count; i > 0 && notes[i - 1].index == notes[count - 1].index; i--) {
        if (notes[i - 1].rank == NOTE_ALWAYS_KEPT)
            continue;
        ranked++;
        if (notes[i - 1].rank <= notes[lowest].rank)
            lowest = i - 1;
    }
    if (ranked <= ranked_kept)
        return count;
    memmove(notes + lowest, notes + lowest + 1, (count - lowest - 1) * sizeof(*notes));
    return count - 1;
}

static void merge_notes(struct tally_chunk *chunk, const uint8_t *merged_into, size_t ranked_kept)
{
    size_t kept = 0;

    each_item(note, chunk->notes) {
        note.index = merged_into[note.index];
        chunk->notes.items[kept++] = note;
        if (note.rank != NOTE_ALWAYS_KEPT)
            kept = limit_last_sample(chunk->notes.items, kept, ranked_kept);
    }
    chunk->notes.count = kept;
}

void chunk_merge_samples(struct tally_chunk *chunk, bool is_gauge, const uint8_t *merged_into,
                         const struct sample_list *samples, size_t ranked_kept)
{
    if (merged_into[samples->count - 1] == samples->count - 1)
        return;
    if (is_gauge)
        describe_runs(chunk, merged_into, samples);
    each_pointer(change, chunk->changes)
        change->index = merged_into[change->index];
    merge_notes(chunk, merged_into, ranked_kept);
}
