/* The columns and the JSON of a trace. */
#include "print.h"
#include "chrome.h"
#include "common/json.h"

static struct text text;

#define GETTER(name, body)                                                                         \
    static struct cell name(const void *row, const struct column *column)                          \
    {                                                                                              \
        const struct event *event = row;                                                           \
                                                                                                   \
        (void)column;                                                                              \
        return body;                                                                               \
    }

static struct cell name_cell(const struct event *event)
{
    return event->timer ? (struct cell){.type = CELL_NAME, .series = event->timer}
                        : TEXT_CELL(event->name);
}

GETTER(get_time, INTEGER_CELL(CELL_TIME, event->time))
GETTER(get_program, TEXT_CELL(event->origin->program))
GETTER(get_pid, INTEGER_CELL(CELL_ID, event->pid))
GETTER(get_tid, INTEGER_CELL(CELL_ID, event->tid))
GETTER(get_kind, TEXT_CELL(event_kind(event)))
GETTER(get_duration, INTEGER_CELL(event->timer ? CELL_DURATION : CELL_EMPTY, event->duration))
GETTER(get_name, name_cell(event))
GETTER(get_arena, TEXT_CELL(event->origin->arena))

const struct column event_columns[] = {
    {"TIME", "when the span started, or the mark was made", get_time},
    {"PROGRAM", "the program's name", get_program},
    {"PID", "the process that ended the span", get_pid},
    {"TID", "its thread", get_tid},
    {"KIND", "span, preempted or mark", get_kind},
    {"DURATION", "the span's length", get_duration},
    {"NAME", "the timer, or the mark's text", get_name},
    {"ARENA", "the arena's name", get_arena},
    {0},
};

static void add_json(const struct event *event)
{
    text_add(&text, "{\"kind\": ");
    text_add_json(&text, event_kind(event));
    json_add_time(&text, "time", event->time);
    json_add_text(&text, "arena", event->origin->arena);
    json_add_text(&text, "program", event->origin->program);
    json_add_value(&text, "pid", event->pid);
    json_add_value(&text, "tid", event->tid);
    if (event->timer) {
        json_add_text(&text, "name", event->timer->name);
        json_add_labels(&text, event->timer->labels);
        json_add_value(&text, "duration", event->duration);
    } else {
        json_add_text(&text, "text", event->name);
    }
    text_add(&text, "}\n");
}

void print_begin(struct output *output)
{
    if (output->format == FORMAT_CHROME) {
        chrome_begin(&text);
        text_write(&text, output->file);
    }
}

void print_events(struct output *output, const struct event *events, size_t count)
{
    if (!count)
        return;
    if (output->format != FORMAT_JSON && output->format != FORMAT_CHROME) {
        print_rows(output, events, count, sizeof *events);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (output->format == FORMAT_JSON)
            add_json(&events[i]);
        else
            chrome_add(&text, &events[i]);
    text_write(&text, output->file);
}

void print_end(struct output *output)
{
    if (output->format == FORMAT_CHROME) {
        chrome_end(&text);
        text_write(&text, output->file);
    }
}
