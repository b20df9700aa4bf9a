/* Puts events into notes, and reads them back. */
#include "common/history/ledger/events.h"

#include "common/base/clock.h"
#include "common/history/ledger/account.h"

#include <stdlib.h>
#include <string.h>

/* A program's allowance of marks is this part of the store's size, at once or in each year. */
enum { MARKS_PART = 32, MARK_OVERHEAD = 20 };
#define YEAR (365 * DAY)

static const struct {
    uint64_t rank;
    const char *text;
} types[] = {
    [CTR_MARK_TEXT] = {NOTE_ALWAYS_KEPT},
    [CTR_MARK_START] = {1, "started"},
    [CTR_MARK_EXIT] = {1, "exited"},
    [CTR_MARK_DEATH] = {2, "ended without exit()"},
};

void marks_restore(struct program *program, struct tally *tally)
{
    if (!tally->stream)
        return;
    struct tally **place =
        tally->stream->role == STREAM_MARKS ? &program->surplus_marks : &program->marks;

    if (*place)
        return;
    tally_charge(tally, &program->weight);
    *place = tally;
}

static struct tally *make_marks(struct program *program, struct stream *stream)
{
    struct buffer description = {0};

    put_number(&description, TALLY_MARKS);
    put_number(&description, program->tally->id);
    return program_make_tally(program, stream, false, description);
}

/* The stamp of the marks is the time, by the timeline's clock, at which the allowance is whole. */
static bool take_from_allowance(struct program *program, size_t bytes)
{
    struct store *store = &program->account->ledger->store;
    uint64_t now = timeline_newest(&store->timeline).clock;
    uint64_t whole_at = program->marks->stamp > now ? program->marks->stamp : now;

    whole_at += bytes * (YEAR / (store->archive.settings.size / MARKS_PART));
    if (whole_at - now > YEAR)
        return false;
    tally_set_stamp(&store->archive, program->marks, whole_at);
    return true;
}

/* The stamp of the surplus is the sample after which the first of those came. */
static struct tally *place_for_mark(struct program *program, const char *text)
{
    struct archive *archive = archive_of(program);

    if (!program->marks)
        program->marks = make_marks(program, program->account->programs_stream);
    if (take_from_allowance(program, MARK_OVERHEAD + strlen(text)))
        return program->marks;
    if (!program->surplus_marks) {
        program->surplus_marks =
            make_marks(program, archive_stream(archive, STREAM_MARKS, program->account->uid));
        tally_set_stamp(archive, program->surplus_marks, archive_newest(archive));
    }
    return program->surplus_marks;
}

bool program_has_dropped_marks(const struct program *program, int64_t after, int64_t through)
{
    const struct tally *surplus = program->surplus_marks;

    if (!surplus)
        return false;
    int64_t first_after = (int64_t)surplus->stamp, dropped = surplus->stream->left[TIERS - 1];

    return first_after < dropped && after < dropped && after <= surplus->changed_after &&
           through > first_after;
}

void program_add_event(struct program *program, const struct program_event *event)
{
    struct tally *tally =
        event->type == CTR_MARK_TEXT ? place_for_mark(program, event->text) : program->tally;
    struct timeline *timeline = &program->account->ledger->store.timeline;
    struct buffer note = {0};

    put_number(&note, event->type);
    put_number(&note, event->is_old);
    put_signed(&note, timeline_date(timeline, event->time, event->is_old));
    put_signed(&note, event->pid);
    put_number(&note, event->run);
    if (event->type == CTR_MARK_TEXT)
        put_text(&note, event->text);
    tally_add_note(archive_of(program), tally, types[event->type].rank,
                   cursor_over(note.items, note.count));
    free(note.items);
}

struct event_listing {
    const struct program *program;
    event_visitor *visit;
    void *context;
};

/* A note of a type that a later release has added is passed over. */
static void take_note(void *context, uint64_t rank, struct cursor note)
{
    const struct event_listing *listing = context;
    const struct timeline *timeline = &listing->program->account->ledger->store.timeline;
    struct program_event event = {.type = get_number(&note, LENGTH(types) - 1)};

    event.is_old = get_number(&note, 1);
    event.time = timeline_true_time(timeline, (int64_t)get_signed(&note));
    event.pid = (int64_t)get_signed(&note);
    event.run = get_number(&note, UINT64_MAX);
    event.text = event.type == CTR_MARK_TEXT ? get_text(&note) : types[event.type].text;
    if (!note.bad)
        listing->visit(listing->context, &event);
}

void program_list_marks(struct past_reader *past, const struct program *program, int64_t after,
                        int64_t through, event_visitor *visit, void *context)
{
    past_notes(past, program->marks, after, through, take_note,
               &(struct event_listing){program, visit, context});
}

void program_list_surplus_marks(struct past_reader *past, const struct program *program,
                                int64_t after, int64_t through, event_visitor *visit, void *context)
{
    past_notes(past, program->surplus_marks, after, through, take_note,
               &(struct event_listing){program, visit, context});
}

void program_list_processes(struct past_reader *past, const struct program *program, int64_t after,
                            int64_t through, event_visitor *visit, void *context)
{
    past_notes(past, program->tally, after, through, take_note,
               &(struct event_listing){program, visit, context});
}
