/* Writes the journal's records. replay.c reads them. */
#include "store/journal.h"

#include "common/base/list.h"
#include "store/program.h"
#include "store/track.h"

struct writer {
    struct buffer *out;
    bool everything;
};

static void put_stream_end(struct buffer *out, const struct stream *stream)
{
    put_number(out, stream->serial);
    put_number(out, stream->used);
    put_number(out, stream->last);
}

static void put_timeline(struct buffer *out, const struct timeline *timeline)
{
    put_number(out, RECORD_TIMELINE);
    put_stream_end(out, &timeline->stream);
    put_number(out, timeline->last.clock);
    put_number(out, timeline->last.wall);
    put_number(out, timeline->boot);
    put_signed(out, timeline->offset);
}

/* Text is written only where it differs from that of the program's previous series. */
static void put_shared_text(struct buffer *out, const char *text, const char *previous)
{
    put_number(out, text != previous);
    if (text != previous)
        put_text(out, text);
}

static void put_series(struct buffer *out, const struct program *program, size_t index)
{
    static const struct ctr_series none;
    const struct ctr_series *series = &program->series.items[index]->definition;
    const struct ctr_series *last = index ? &program->series.items[index - 1]->definition : &none;
    size_t words = label_words(series->labels);

    put_number(out, RECORD_SERIES);
    put_number(out, series->kind);
    put_shared_text(out, series->name, last->name);
    put_shared_text(out, series->category, last->category);
    put_shared_text(out, series->title, last->title);
    put_shared_text(out, series->help, last->help);
    put_number(out, words / 2);
    for (size_t i = 0; i < words; i++)
        put_text(out, series->labels[i]);
}

static void put_track(struct buffer *out, const struct track *track)
{
    const struct cells *cells = &track->lane->program->account->cells;

    put_number(out, RECORD_TRACK);
    put_number(out, track->series->index);
    put_number(out, track->lane->index);
    put_number(out, track->born);
    put_number(out, track->bound);
    put_number(out, track->parts.count);
    each_item(part, track->parts) {
        const struct cell *cell = &cells->items[part.cell];

        put_number(out, part.role);
        put_number(out, part.cell);
        put_signed(out, cell->value);
        put_signed(out, wrapping_subtract(cell->value, cell->recorded));
        put_signed(out, cell->base);
    }
}

static void put_identity(struct buffer *out, uint64_t file, int64_t started, int64_t pid)
{
    put_number(out, file);
    put_signed(out, started);
    put_signed(out, pid);
}

static void put_lane(struct buffer *out, const struct lane *lane)
{
    put_number(out, RECORD_LANE);
    put_number(out, lane->index);
    put_identity(out, lane->occupant.file, lane->occupant.started, lane->occupant.pid);
    put_text(out, lane->occupant.name);
    put_number(out, lane->state);
    put_number(out, lane->since);
    put_number(out, lane->until);
    put_number(out, lane->marks_seen);
}

static void put_lane_changes(const struct writer *writer, struct lane *lane)
{
    put_lane(writer->out, lane);
    each_item(track, lane->unsaved_tracks) {
        if (!writer->everything)
            put_track(writer->out, track);
        track->unsaved = false;
    }
    lane->unsaved_tracks.count = 0;
    lane->unsaved = false;
}

static void put_mark(struct buffer *out, const struct mark *mark)
{
    put_number(out, RECORD_MARK);
    put_signed(out, mark->time);
    put_signed(out, mark->pid);
    put_signed(out, mark->started);
    put_number(out, mark->sample);
    put_text(out, mark->text);
}

static void put_program(const struct writer *writer, struct program *program)
{
    struct buffer *out = writer->out;
    size_t marks = writer->everything ? program->marks.count : program->unsaved_marks;

    put_number(out, RECORD_PROGRAM);
    put_text(out, program->key.name);
    put_text(out, program->key.source);
    put_number(out, program->key.gid);
    put_number(out, program->key.mode);
    for (size_t i = writer->everything ? 0 : program->saved_series; i < program->series.count; i++)
        put_series(out, program, i);
    each_item(lane, program->lanes)
        if (writer->everything || lane->unsaved)
            put_lane_changes(writer, lane);
    for (size_t i = program->marks.count - marks; i < program->marks.count; i++)
        put_mark(out, &program->marks.items[i]);
    program->saved_series = program->series.count;
    program->unsaved_marks = 0;
    program->unsaved = false;
}

static void put_all_tracks(struct buffer *out, const struct program *program)
{
    each_item(series, program->series)
        for (const struct track *track = series->tracks; track; track = track->next)
            put_track(out, track);
}

static void put_receipts(struct buffer *out, const struct claims *claims)
{
    each_item(claim, *claims) {
        if (!claim->lane) {
            put_number(out, RECORD_RECEIPT);
            put_identity(out, claim->file, claim->started, claim->pid);
        }
    }
}

/* The frame comes first: a track's record already includes it. */
static void put_account(const struct writer *writer, struct account *account)
{
    struct buffer *out = writer->out;

    put_number(out, RECORD_ACCOUNT);
    put_number(out, account->uid);
    put_number(out, account->cells.count);
    put_stream_end(out, &account->stream);
    if (account->frame_unsaved && !writer->everything) {
        put_number(out, RECORD_FRAME);
        put_number(out, account->frame.count);
        put_bytes(out, account->frame.items, account->frame.count);
    }
    each_item(program, account->programs) {
        if (writer->everything || program->unsaved)
            put_program(writer, program);
        if (writer->everything)
            put_all_tracks(out, program);
    }
    put_receipts(out, writer->everything ? &account->claims : &account->unsaved_claims);
    account->unsaved_claims.count = 0;
    account->unsaved = account->frame_unsaved = false;
}

static void put_ledger(const struct writer *writer, struct ledger *ledger)
{
    if (writer->everything || ledger->sample_unsaved)
        put_timeline(writer->out, &ledger->timeline);
    each_item(account, ledger->accounts)
        if (writer->everything || account->unsaved)
            put_account(writer, account);
    ledger->sample_unsaved = false;
}

void journal_checkpoint(struct ledger *ledger, struct buffer *out)
{
    put_ledger(&(struct writer){out, true}, ledger);
    ledger->needs_checkpoint = false;
}

void journal_changes(struct ledger *ledger, struct buffer *out)
{
    put_ledger(&(struct writer){out, false}, ledger);
}
