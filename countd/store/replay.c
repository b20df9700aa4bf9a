/* Reads the journal's records back into a ledger. No byte is trusted. */
#include "store/journal.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "format/name.h"
#include "store/program.h"
#include "store/track.h"

#include <stdlib.h>

struct reader {
    struct cursor *in;
    struct ledger *ledger;
    struct account *account;
    struct program *program;
};

static int64_t get_sample(struct cursor *in)
{
    return (int64_t)get_number(in, MAX_SAMPLE);
}

static void get_stream_end(struct cursor *in, struct stream *stream)
{
    stream->serial = get_number(in, INT64_MAX);
    stream->used = get_number(in, BLOCK_ROOM);
    stream->last = get_sample(in);
}

static void get_timeline(struct reader *reader)
{
    struct timeline *timeline = &reader->ledger->timeline;
    struct cursor *in = reader->in;
    ctr_value offset;

    get_stream_end(in, &timeline->stream);
    timeline->last.clock = (int64_t)get_number(in, MAX_CLOCK);
    timeline->last.wall = (int64_t)get_number(in, INT64_MAX);
    timeline->boot = get_number(in, UINT64_MAX);
    offset = get_signed(in);
    if (offset < -MAX_CLOCK || offset > MAX_CLOCK)
        reject(in);
    else
        timeline->offset = (int64_t)offset;
}

static void get_account(struct reader *reader)
{
    reader->account = ledger_account(reader->ledger, get_number(reader->in, TIMELINE_OWNER - 1));
    reader->program = NULL;
    cells_extend(&reader->account->cells, get_number(reader->in, MAX_CELLS));
    get_stream_end(reader->in, &reader->account->stream);
}

static void get_frame(struct reader *reader)
{
    struct cursor frame = get_bytes(reader->in);

    cells_replay(&reader->account->cells, &frame);
}

static void get_program(struct reader *reader)
{
    struct program_key key;

    key.name = get_text(reader->in);
    key.source = get_text(reader->in);
    key.gid = get_number(reader->in, UINT32_MAX);
    key.mode = get_number(reader->in, 0777);
    reader->program = account_program(reader->account, &key);
}

static const char *get_shared_text(struct cursor *in, const char *previous)
{
    return get_number(in, 1) || !previous ? get_text(in) : previous;
}

static void get_series(struct reader *reader)
{
    static const struct ctr_series none;
    struct program *program = reader->program;
    struct cursor *in = reader->in;
    size_t count = program->series.count;
    const struct ctr_series *last = count ? &program->series.items[count - 1]->definition : &none;
    const char *labels[2 * CTR_MAX_LABELS + 1] = {0};
    struct ctr_series series = {.kind = get_number(in, CTR_KIND_TIMER), .labels = labels};

    series.name = get_shared_text(in, last->name);
    series.category = get_shared_text(in, last->category);
    series.title = get_shared_text(in, last->title);
    series.help = get_shared_text(in, last->help);
    for (size_t i = 0, words = 2 * get_number(in, CTR_MAX_LABELS); i < words; i++)
        labels[i] = get_text(in);
    if (in->bad || !series.kind)
        reject(in);
    else
        program_add_series(program, &series);
}

static struct occupant get_identity(struct cursor *in)
{
    struct occupant occupant = {.file = get_number(in, UINT64_MAX)};

    occupant.started = (int64_t)get_signed(in);
    occupant.pid = (int64_t)get_signed(in);
    return occupant;
}

static void get_lane(struct reader *reader)
{
    struct program *program = reader->program;
    struct cursor *in = reader->in;
    size_t index = get_number(in, program->lanes.count);
    struct occupant occupant = get_identity(in);
    struct lane *lane =
        index < program->lanes.count ? program->lanes.items[index] : program_add_lane(program);
    enum ctr_state state;

    occupant.name = get_text(in);
    lane_set_occupant(lane, &occupant);
    state = get_number(in, CTR_STATE_DEAD);
    lane->state = state ? state : CTR_STATE_DEAD;
    lane->since = get_sample(in);
    lane->until = get_sample(in);
    lane->marks_seen = get_number(in, UINT64_MAX);
}

static void get_part(struct reader *reader, struct track *track)
{
    struct cells *cells = &reader->account->cells;
    struct cursor *in = reader->in;
    struct part part = {.role = get_number(in, PART_ROLES - 1)};
    struct cell *cell;

    part.cell = get_number(in, MAX_CELLS);
    if (in->bad || part.cell >= cells->count) {
        reject(in);
        return;
    }
    track_place_part(track, part);
    cell = &cells->items[part.cell];
    cell->value = get_signed(in);
    cell->recorded = wrapping_subtract(cell->value, get_signed(in));
    cell->base = get_signed(in);
    if (cell->value != cell->recorded)
        cells_touch(cells, cell);
}

static void get_track(struct reader *reader)
{
    struct program *program = reader->program;
    struct cursor *in = reader->in;
    size_t series = get_number(in, UINT32_MAX), lane = get_number(in, UINT32_MAX);
    struct track *track;

    if (series >= program->series.count || lane >= program->lanes.count) {
        reject(in);
        return;
    }
    track = lane_track(program->lanes.items[lane], program->series.items[series]);
    track->born = get_sample(in);
    track->bound = get_number(in, 1);
    for (size_t parts = get_number(in, PART_ROLES); parts; parts--)
        get_part(reader, track);
}

static void get_mark(struct reader *reader)
{
    struct mark mark = {.time = (int64_t)get_signed(reader->in)};

    mark.pid = (int64_t)get_signed(reader->in);
    mark.started = (int64_t)get_signed(reader->in);
    mark.sample = get_sample(reader->in);
    program_add_mark(reader->program, mark, get_text(reader->in));
}

static void get_receipt(struct reader *reader)
{
    struct occupant occupant = get_identity(reader->in);

    account_claim(reader->account, &occupant, NULL);
}

bool journal_replay(struct ledger *ledger, struct cursor *entry)
{
    static const struct {
        void (*get)(struct reader *);
        bool needs_account, needs_program;
    } records[] = {
        [RECORD_TIMELINE] = {get_timeline},
        [RECORD_ACCOUNT] = {get_account},
        [RECORD_FRAME] = {get_frame, .needs_account = true},
        [RECORD_PROGRAM] = {get_program, .needs_account = true},
        [RECORD_SERIES] = {get_series, .needs_program = true},
        [RECORD_LANE] = {get_lane, .needs_program = true},
        [RECORD_TRACK] = {get_track, .needs_program = true},
        [RECORD_MARK] = {get_mark, .needs_program = true},
        [RECORD_RECEIPT] = {get_receipt, .needs_account = true},
    };
    struct reader reader = {.in = entry, .ledger = ledger};

    while (has_more(entry)) {
        size_t type = get_number(entry, LENGTH(records) - 1);

        if (!records[type].get || (records[type].needs_account && !reader.account) ||
            (records[type].needs_program && !reader.program))
            return false;
        records[type].get(&reader);
    }
    return !entry->bad;
}

static void finish_program(struct program *program, bool *cell_is_used)
{
    each_item(series, program->series) {
        for (struct track *track = series->tracks; track; track = track->next) {
            if (track->bound)
                APPEND(&track->lane->bound, track);
            each_item(part, track->parts)
                cell_is_used[part.cell] = true;
        }
    }
    each_item(lane, program->lanes)
        if (lane->state == CTR_STATE_LIVE)
            account_claim(program->account, &lane->occupant, lane);
}

void journal_finish_replay(struct ledger *ledger)
{
    int64_t newest = timeline_newest(&ledger->timeline);

    each_item(account, ledger->accounts) {
        bool *cell_is_used = allocate(account->cells.count, sizeof(bool));

        if (account->stream.last > newest)
            account->stream = (struct stream){.owner = account->uid, .last = newest};
        each_item(program, account->programs)
            finish_program(program, cell_is_used);
        for (size_t cell = 0; cell < account->cells.count; cell++)
            if (!cell_is_used[cell])
                cells_give_back(&account->cells, cell, newest);
        free(cell_is_used);
    }
    ledger->needs_checkpoint = true;
}
