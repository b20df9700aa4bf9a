/* Makes, changes and deletes tallies, and writes a record of each change. */
#include "store/archive.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A series' tally, its entry in the ledger and in its arena's catalogue, and malloc's own words. */
enum { TALLY_OVERHEAD = 440 };

void put_stream_record(struct buffer *out, const struct stream *stream)
{
    put_number(out, RECORD_STREAM);
    put_number(out, stream->role);
    put_number(out, stream->uid);
    for (unsigned tier = 0; tier < TIERS; tier++)
        put_number(out, stream->left[tier]);
}

struct stream *archive_stream(struct archive *archive, enum stream_role role, uid_t uid)
{
    each_item(stream, archive->streams)
        if (stream->role == role && stream->uid == uid)
            return stream;
    struct stream *made = allocate(1, sizeof(*made));

    *made = (struct stream){role, uid, archive->streams.count};
    APPEND(&archive->streams, made);
    put_stream_record(&archive->records, made);
    return made;
}

static int compare_with_tally(const void *key, const void *element)
{
    uint64_t id = *(const uint64_t *)key;
    const struct tally *tally = *(struct tally *const *)element;

    return (id > tally->id) - (id < tally->id);
}

ssize_t archive_find(const struct archive *archive, uint64_t id)
{
    const struct tallies *all = &archive->tallies;
    struct tally **found = NULL;

    if (all->count)
        found = bsearch(&id, all->items, all->count, sizeof(*all->items), compare_with_tally);
    return found && !(*found)->deleted ? found - all->items : -1;
}

static void start_record(struct archive *archive, enum record_type type, const struct tally *tally)
{
    put_number(&archive->records, type);
    put_number(&archive->records, tally->id);
}

static void sweep_deleted(struct archive *archive)
{
    size_t kept;

    each_item(stream, archive->streams) {
        kept = 0;
        each_item(tally, stream->tallies)
            if (!tally->deleted)
                stream->tallies.items[kept++] = tally;
        stream->tallies.count = kept;
    }
    kept = 0;
    each_item(tally, archive->tallies) {
        if (tally->deleted)
            free(tally);
        else
            archive->tallies.items[kept++] = tally;
    }
    archive->tallies.count = kept;
    archive->deleted = 0;
}

/*
 * For a tally with a history, the record has its whole change since the newest sample, and for any
 * other its numbers. Either way it replaces earlier ones, however often the tally has been added
 * to.
 */
static void put_changes_record(struct archive *archive)
{
    struct buffer *tags = &archive->scratch, amounts = {0};
    uint64_t previous = 0;

    tags->count = 0;
    each_item(tally, archive->unsaved) {
        struct numbers numbers;

        tally->unsaved = false;
        if (tally->deleted)
            continue;
        if (tally->stream)
            tally_read_pending(archive, tally, &numbers);
        else
            tally_read(tally, &numbers);
        put_signed(tags, (int64_t)(tally->id - previous));
        put_numbers_apart(tags, &amounts, &numbers);
        previous = tally->id;
    }
    put_number(&archive->records, RECORD_CHANGES);
    put_sized(&archive->records, tags->items, tags->count);
    put_sized(&archive->records, amounts.items, amounts.count);
    free(amounts.items);
}

void archive_record_changes(struct archive *archive)
{
    if (archive->unsaved.count)
        put_changes_record(archive);
    archive->unsaved.count = 0;
    if (archive->deleted > archive->tallies.count / 8)
        sweep_deleted(archive);
}

void archive_end_sample(struct archive *archive, int64_t sample)
{
    assert(sample > archive_newest(archive));
    assert(archive->head.count < MAX_BLOCK_SAMPLES);
    archive_record_changes(archive);
    put_number(&archive->records, RECORD_SAMPLE);
    put_number(&archive->records, sample - archive_newest(archive));
    archive->head.numbers[archive->head.count++] = sample;
}

static void free_contents(struct tally *tally)
{
    if (tally->extras) {
        free(tally->extras->notes.items);
        free(tally->extras->backdated.items);
    }
    free(tally->extras);
    free(tally->other_fields.items);
    free(tally->head.items);
}

void archive_release(struct archive *archive)
{
    each_item(tally, archive->tallies) {
        if (!tally->deleted)
            free_contents(tally);
        free(tally);
    }
    each_item(stream, archive->streams) {
        each_item(block, stream->blocks)
            block_release(block);
        free(stream->blocks.items);
        free(stream->tallies.items);
        free(stream);
    }
    free(archive->streams.items);
    free(archive->tallies.items);
    free(archive->unsaved.items);
    free(archive->records.items);
    free(archive->scratch.items);
}

/* What is in a checkpoint counts twice, since one is put together in memory. */
size_t tally_weight(const struct tally *tally)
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
    free_contents(tally);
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

static bool has_pending_change(const struct archive *archive, const struct tally *tally)
{
    return tally->head.count && tally->changed_after == archive_newest(archive) &&
           tally->head.items[tally->last_in_head] == archive->head.count;
}

void tally_read_pending(const struct archive *archive, const struct tally *tally,
                        struct numbers *change)
{
    numbers_clear(change);
    if (!has_pending_change(archive, tally))
        return;
    size_t start = tally->last_in_head + 1;
    struct cursor packed = cursor_over(tally->head.items + start, tally->head.count - start);

    add_packed_apart(change, &packed, &packed);
}

static void add_to_head(struct archive *archive, struct tally *tally, const struct numbers *change)
{
    struct buffer *head = &tally->head;
    struct numbers pending;

    archive->head_bytes -= head->count;
    if (has_pending_change(archive, tally)) {
        tally_read_pending(archive, tally, &pending);
        numbers_add_all(&pending, change);
        change = &pending;
        head->count = tally->last_in_head;
    }
    tally->last_in_head = head->count;
    tally->changed_after = archive_newest(archive);
    buffer_grow(head, 1);
    head->items[head->count++] = archive->head.count;
    put_numbers(head, change);
    archive->head_bytes += head->count;
}

void tally_add(struct archive *archive, struct tally *tally, const struct numbers *change)
{
    if (numbers_are_zero(change))
        return;
    add_to_present(archive, tally, change);
    if (tally->stream)
        add_to_head(archive, tally, change);
    if (!tally->unsaved)
        APPEND(&archive->unsaved, tally);
    tally->unsaved = true;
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

void tally_read_head(const struct archive *archive, const struct tally *tally,
                     struct tally_chunk *chunk)
{
    struct cursor in = cursor_over(tally->head.items, tally->head.count);
    const struct tally_extras *extras = tally->extras;

    chunk_clear(chunk);
    tally_read(tally, &chunk->start);
    while (has_more(&in)) {
        unsigned index = *in.next++;
        ctr_value amount;

        for (int field = -1; get_field(&in, &in, &field, &amount);) {
            chunk_add_change(chunk, field, index, amount);
            numbers_add(&chunk->start, field, wrapping_subtract(0, amount));
        }
    }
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
    free(tally->head.items);
    tally->head = (struct buffer){0};
    if (!tally->extras)
        return;
    archive->head_bytes -= tally->extras->notes.count;
    free(tally->extras->notes.items);
    tally->extras->notes = (struct buffer){0};
}

void put_tally_state(struct buffer *out, const struct tally *tally)
{
    static const struct tally_extras none;
    const struct tally_extras *extras = tally->extras ? tally->extras : &none;

    put_number(out, tally->stamp);
    put_number(out, tally->changed_after);
    put_number(out, tally->in_blocks);
    put_signed(out, tally->first_field);
    put_sized(out, tally->other_fields.items, tally->other_fields.count);
    put_sized(out, tally->head.items, tally->head.count);
    put_sized(out, extras->notes.items, extras->notes.count);
    put_sized(out, extras->backdated.items, extras->backdated.count);
}

/* Takes the head only if its samples are the archive's, each once and in order. */
static void get_head(struct cursor *in, struct archive *archive, struct tally *tally)
{
    struct cursor head = get_sized(in), rest = head;
    int previous = -1;

    while (has_more(&rest)) {
        int index = *rest.next;
        ctr_value amount;

        tally->last_in_head = rest.next++ - head.next;
        for (int field = -1; get_field(&rest, &rest, &field, &amount);)
            continue;
        if (rest.bad || index <= previous || index > (int)archive->head.count) {
            reject(in);
            return;
        }
        previous = index;
    }
    put_bytes(&tally->head, head.next, bytes_left(&head));
    archive->head_bytes += tally->head.count;
    if (previous == (int)archive->head.count)
        tally->changed_after = archive_newest(archive);
}

void get_tally_state(struct cursor *in, struct archive *archive, struct tally *tally)
{
    struct numbers numbers;

    tally->stamp = get_number(in, UINT64_MAX);
    tally->changed_after = (int64_t)get_number(in, archive_newest(archive));
    tally->in_blocks = get_number(in, 1);
    numbers_clear(&numbers);
    numbers_set(&numbers, 0, get_signed(in));
    struct cursor other_fields = get_sized(in);

    add_packed_apart(&numbers, &other_fields, &other_fields);
    add_to_present(archive, tally, &numbers);
    get_head(in, archive, tally);
    struct cursor notes = get_sized(in);
    struct cursor backdated = get_sized(in);

    if (!has_more(&notes) && !has_more(&backdated))
        return;
    put_bytes(&extras_of(tally)->notes, notes.next, bytes_left(&notes));
    put_bytes(&extras_of(tally)->backdated, backdated.next, bytes_left(&backdated));
    archive->head_bytes += bytes_left(&notes);
}
