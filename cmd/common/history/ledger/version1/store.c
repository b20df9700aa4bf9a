/* Replays the journal into plain lists, has ring.c find their history, and says what is damaged. */
#include "common/history/ledger/version1/store.h"

#include "common/history/ledger/instance.h"
#include "format/buckets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { V1_BLOCKS = 3, V1_JOURNAL, V1_JOURNAL_SIZE, V1_SPARE }; /* words of the header */
enum { ENTRY_HEAD = 16, MAX_CELLS = 1 << 22 };

/* Each record concerns the account and the program that were last named in its entry. */
struct v1_reader {
    struct cursor in;
    struct v1_store *store;
    struct v1_account *account;
    struct v1_program *program;
};

static int64_t get_sample(struct cursor *in)
{
    return (int64_t)get_number(in, MAX_SAMPLE);
}

static void get_stream_end(struct cursor *in, struct v1_stream *stream)
{
    stream->serial = get_number(in, INT64_MAX);
    stream->used = get_number(in, V1_BLOCK_SIZE - V1_BLOCK_HEAD);
    stream->last = get_sample(in);
}

static void get_timeline(struct v1_reader *reader)
{
    get_stream_end(&reader->in, &reader->store->timeline);
    get_magnitude(&reader->in); /* the last sample's clock and time, which the ring has too */
    get_magnitude(&reader->in);
    reader->store->boot = get_number(&reader->in, UINT64_MAX);
    reader->store->offset = (int64_t)get_signed(&reader->in);
}

static void get_account(struct v1_reader *reader)
{
    uid_t uid = get_number(&reader->in, V1_TIMELINE_OWNER - 1);
    struct v1_account *account = NULL;

    each_item(known, reader->store->accounts)
        if (known->uid == uid)
            account = known;
    if (!account) {
        account = allocate(1, sizeof(*account));
        account->uid = uid;
        APPEND(&reader->store->accounts, account);
    }
    for (size_t count = get_number(&reader->in, MAX_CELLS); account->cells.count < count;)
        APPEND(&account->cells, (struct v1_cell){0});
    get_stream_end(&reader->in, &account->stream);
    reader->account = account;
    reader->program = NULL;
}

/* A sample was taken, at which every cell's value was recorded. */
static void get_frame(struct v1_reader *reader)
{
    struct v1_account *account = reader->account;
    struct cursor frame = get_sized(&reader->in);
    struct v1_changes changes;
    uint64_t cell;
    ctr_value amount;

    while (has_more(&frame)) {
        v1_start_piece(&changes, &frame);
        while (v1_next_in_piece(&changes, &cell, &amount) && cell < account->cells.count) {
            struct v1_cell *changed = &account->cells.items[cell];

            changed->recorded = wrapping_add(changed->recorded, amount);
            changed->value = changed->recorded;
        }
    }
    each_item(ahead, account->ahead)
        account->cells.items[ahead].value = account->cells.items[ahead].recorded;
    account->ahead.count = 0;
}

static void get_program(struct v1_reader *reader)
{
    struct program_key key;

    key.name = get_text(&reader->in);
    key.source = get_text(&reader->in);
    key.gid = get_number(&reader->in, UINT32_MAX);
    key.mode = get_number(&reader->in, 0777);
    each_item(program, reader->account->programs) {
        if (strcmp(program->key.name, key.name) == 0 && program->key.gid == key.gid &&
            strcmp(program->key.source, key.source) == 0 && program->key.mode == key.mode) {
            reader->program = program;
            return;
        }
    }
    reader->program = allocate(1, sizeof(*reader->program));
    reader->program->key = key;
    APPEND(&reader->account->programs, reader->program);
}

static const char *get_shared_text(struct cursor *in, const char *previous)
{
    return get_number(in, 1) || !previous ? get_text(in) : previous;
}

static void get_series(struct v1_reader *reader)
{
    struct v1_program *program = reader->program;
    struct cursor *in = &reader->in;
    struct ctr_series series = {0};

    if (program->series.count)
        series = program->series.items[program->series.count - 1]->definition;
    series.kind = get_number(in, CTR_KIND_TIMER);
    series.name = get_shared_text(in, series.name);
    series.category = get_shared_text(in, series.category);
    series.title = get_shared_text(in, series.title);
    series.help = get_shared_text(in, series.help);
    size_t words = 2 * get_number(in, CTR_MAX_LABELS);
    const char **labels = must(ctr_pool_alloc(&reader->store->pool, (words + 1) * sizeof(*labels)));

    for (size_t i = 0; i < words; i++)
        labels[i] = get_text(in);
    labels[words] = NULL;
    series.labels = labels;
    if (in->bad || !series.kind) {
        reject(in);
        return;
    }
    struct v1_series *added = allocate(1, sizeof(*added));

    *added = (struct v1_series){.definition = series, .program = program};
    APPEND(&program->series, added);
}

static void get_lane(struct v1_reader *reader)
{
    struct v1_program *program = reader->program;
    struct cursor *in = &reader->in;
    size_t index = get_number(in, program->lanes.count);
    struct v1_lane lane = {.identity = get_identity(in)};

    lane.name = get_text(in);
    lane.state = get_number(in, CTR_STATE_DEAD);
    if (!lane.state)
        lane.state = CTR_STATE_DEAD;
    lane.since = get_sample(in);
    lane.until = get_sample(in);
    lane.marks_seen = get_number(in, UINT64_MAX);
    if (index < program->lanes.count)
        program->lanes.items[index] = lane;
    else
        APPEND(&program->lanes, lane);
}

static void get_part(struct v1_reader *reader, struct v1_track *track)
{
    struct v1_account *account = reader->account;
    struct cursor *in = &reader->in;
    struct v1_part part = {.role = get_number(in, V1_BUCKETS + CTR_BUCKETS - 1)};

    part.cell = get_number(in, MAX_CELLS);
    if (in->bad || part.cell >= account->cells.count) {
        reject(in);
        return;
    }
    struct v1_cell *cell = &account->cells.items[part.cell];

    APPEND(&track->parts, part);
    cell->value = get_signed(in);
    cell->recorded = wrapping_subtract(cell->value, get_signed(in));
    cell->base = get_signed(in);
    if (cell->value != cell->recorded)
        APPEND(&account->ahead, part.cell);
}

static struct v1_track *track_in_lane(struct v1_series *series, size_t lane)
{
    each_pointer(track, series->tracks)
        if (track->lane == lane)
            return track;
    APPEND(&series->tracks, (struct v1_track){lane});
    return &series->tracks.items[series->tracks.count - 1];
}

static void get_track(struct v1_reader *reader)
{
    struct v1_program *program = reader->program;
    struct cursor *in = &reader->in;
    size_t series = get_number(in, UINT32_MAX), lane = get_number(in, UINT32_MAX);

    if (series >= program->series.count || lane >= program->lanes.count) {
        reject(in);
        return;
    }
    struct v1_track *track = track_in_lane(program->series.items[series], lane);

    track->born = get_sample(in);
    track->bound = get_number(in, 1);
    track->parts.count = 0;
    for (size_t parts = get_number(in, V1_BUCKETS + CTR_BUCKETS); parts && !in->bad; parts--)
        get_part(reader, track);
}

static void get_mark(struct v1_reader *reader)
{
    struct v1_mark mark = {.time = (int64_t)get_signed(&reader->in)};

    mark.pid = (int64_t)get_signed(&reader->in);
    mark.started = (int64_t)get_signed(&reader->in);
    mark.sample = get_sample(&reader->in);
    mark.text = get_text(&reader->in);
    APPEND(&reader->program->marks, mark);
}

static void get_receipt(struct v1_reader *reader)
{
    APPEND(&reader->account->receipts, get_identity(&reader->in));
}

static bool replay(struct v1_store *store, struct cursor records)
{
    static const struct {
        void (*get)(struct v1_reader *);
        bool needs_account, needs_program;
    } types[] = {
        {NULL},
        {get_timeline},
        {get_account},
        {get_frame, .needs_account = true},
        {get_program, .needs_account = true},
        {get_series, .needs_program = true},
        {get_lane, .needs_program = true},
        {get_track, .needs_program = true},
        {get_mark, .needs_program = true},
        {get_receipt, .needs_account = true},
    };
    struct v1_reader reader = {records, store};

    while (has_more(&reader.in)) {
        size_t type = get_number(&reader.in, LENGTH(types) - 1);

        if (!types[type].get || (types[type].needs_account && !reader.account) ||
            (types[type].needs_program && !reader.program))
            return false;
        types[type].get(&reader);
    }
    return !reader.in.bad;
}

/* The size of the entry at that offset, or 0 if it is not whole. */
static size_t entry_size(const struct buffer *part, size_t offset)
{
    if (part->count < offset + ENTRY_HEAD)
        return 0;
    uint64_t length = load_word(part->items + offset + 8);

    if (length > part->count - offset - ENTRY_HEAD ||
        !is_sealed(part->items + offset, ENTRY_HEAD + length))
        return 0;
    return ENTRY_HEAD + length;
}

/* Returns the size of the entries that are whole, up to the first that is not. */
static size_t read_journal(struct v1_store *store, const struct store_file *file,
                           const uint64_t *header)
{
    const struct buffer *part = &store->journal;
    size_t whole = 0;

    store->journal = file_read(file, (struct extent){header[V1_JOURNAL], header[V1_JOURNAL_SIZE]});
    if (!entry_size(&store->journal, 0)) {
        store->spare = file_read(
            file, (struct extent){header[V1_SPARE], header[V1_JOURNAL] - header[V1_SPARE]});
        part = &store->spare;
    }
    for (size_t size; (size = entry_size(part, whole)); part = &store->journal) {
        if (!replay(store, cursor_over(part->items + whole + ENTRY_HEAD, size - ENTRY_HEAD)))
            break;
        whole += size;
    }
    return whole;
}

int v1_read(struct v1_store *store, const struct store_file *file, struct ctr_error *error)
{
    uint64_t header[HEADER_WORDS];
    int result = load_header(file, header, error);

    if (result < 0)
        return result;
    size_t whole = read_journal(store, file, header);

    if (!whole)
        return load_incomplete(error, "damaged; its totals and history are lost");
    v1_read_ring(store, file, header[V1_BLOCKS]);

    uint64_t damaged = header[V1_BLOCKS] - store->blocks.count;

    if (whole < header[V1_JOURNAL_SIZE])
        return load_incomplete(error, "damaged; what was counted after sample %" PRId64 " is lost",
                               store->timeline.last);
    if (damaged)
        return load_damaged(
            error, "%" PRIu64 " damaged block%s; totals are whole, but older history is lost",
            damaged, damaged == 1 ? "" : "s");
    if (store->spare.count)
        return load_damaged(error, "damaged, but nothing is lost");
    return LOADED_WHOLE;
}

static void free_program(struct v1_program *program)
{
    each_item(series, program->series) {
        each_item(track, series->tracks)
            free(track.parts.items);
        free(series->tracks.items);
        free(series);
    }
    free(program->series.items);
    free(program->lanes.items);
    free(program->marks.items);
    free(program);
}

void v1_release(struct v1_store *store)
{
    each_item(account, store->accounts) {
        each_item(program, account->programs)
            free_program(program);
        free(account->programs.items);
        free(account->cells.items);
        free(account->ahead.items);
        free(account->receipts.items);
        free(account);
    }
    free(store->accounts.items);
    free(store->journal.items);
    free(store->spare.items);
    free(store->ring.items);
    free(store->blocks.items);
    ctr_pool_release(&store->pool);
}
