/* Puts events into notes, and reads them back. */
#include "common/history/ledger/events.h"

#include "common/history/ledger/account.h"

#include <stdlib.h>

static const struct {
    uint64_t rank;
    const char *text;
} types[] = {
    [CTR_MARK_TEXT] = {NOTE_ALWAYS_KEPT},
    [CTR_MARK_START] = {1, "started"},
    [CTR_MARK_EXIT] = {1, "exited"},
    [CTR_MARK_DEATH] = {2, "died"},
};

static struct tally *marks_of(struct program *program)
{
    struct buffer description = {0};

    if (program->marks)
        return program->marks;
    put_number(&description, TALLY_MARKS);
    put_number(&description, program->tally->id);
    program->marks =
        program_make_tally(program, program->account->programs_stream, false, description);
    return program->marks;
}

void program_add_event(struct program *program, const struct program_event *event)
{
    struct tally *tally = event->type == CTR_MARK_TEXT ? marks_of(program) : program->tally;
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

void program_list_processes(struct past_reader *past, const struct program *program, int64_t after,
                            int64_t through, event_visitor *visit, void *context)
{
    past_notes(past, program->tally, after, through, take_note,
               &(struct event_listing){program, visit, context});
}
