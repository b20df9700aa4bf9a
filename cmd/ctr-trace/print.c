/* The columns and the JSON of a trace. */
#include "ctr-trace/print.h"

#include "common/base/numbers.h"
#include "common/format/json.h"

#include <assert.h>

#define CACHE_BITS 10

static bool is_alike(const struct trace_event *a, const struct trace_event *b)
{
    return a->timer && a->timer == b->timer && a->tid == b->tid && a->pid == b->pid &&
           a->preempted == b->preempted && a->origin == b->origin && a->arena == b->arena;
}

/* The templates that were used lately are cached, with one for each hash. */
struct line_template *template_for(const struct trace_event *event)
{
    static struct line_template cache[1 << CACHE_BITS];
    uint64_t key = (uintptr_t)event->timer ^ (uint64_t)event->tid << 32;
    struct line_template *template = &cache[key * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];

    if (!is_alike(&template->model, event)) {
        template->model = *event;
        template->blank_count = 0;
        text_clear(&template->text);
    }
    return template;
}

void template_add_blank(struct line_template *template, blank_filler *fill)
{
    assert(template->blank_count < MAX_COLUMNS);
    template->blanks[template->blank_count++] =
        (struct template_blank){template->text.length, fill};
}

void template_fill_in(struct text *text, const struct line_template *template,
                      const struct trace_event *event)
{
    size_t done = 0;

    for (size_t i = 0; i < template->blank_count; i++) {
        const struct template_blank *blank = &template->blanks[i];

        if (blank->at > done)
            text_add_bytes(text, template->text.data + done, blank->at - done);
        blank->fill(text, event);
        done = blank->at;
    }
    text_add_bytes(text, template->text.data + done, template->text.length - done);
}

static struct text text;

static struct cell name_cell(const struct trace_event *event)
{
    return event->timer ? (struct cell){.type = CELL_NAME, .series = event->timer}
                        : TEXT_CELL(event->name);
}

/* clang-format off */
static CELL_GETTER(get_time, struct trace_event, INTEGER_CELL(CELL_TIME, row->time))
static CELL_GETTER(get_program, struct trace_event, TEXT_CELL(row->origin->program))
static CELL_GETTER(get_pid, struct trace_event, INTEGER_CELL(CELL_ID, row->pid))
static CELL_GETTER(get_tid, struct trace_event, INTEGER_CELL(CELL_ID, row->tid))
static CELL_GETTER(get_kind, struct trace_event, TEXT_CELL(event_kind(row)))
static CELL_GETTER(get_duration, struct trace_event,
                   row->timer ? UNIT_CELL(UNIT_NANOSECONDS, row->duration) : (struct cell){0})
static CELL_GETTER(get_name, struct trace_event, name_cell(row))
static CELL_GETTER(get_arena, struct trace_event, TEXT_CELL(row->origin->arena))

const struct column event_columns[] = {
    {"TIME", "when the span started, or the mark was made", get_time},
    {"PROGRAM", "the program's name", get_program},
    {"PID", "the process that ended the span", get_pid},
    {"TID", "its thread", get_tid},
    {"EVENT", "span, preempted or mark", get_kind},
    {"DURATION", "the span's length", get_duration},
    {"NAME", "the timer, or the mark's text", get_name},
    {"ARENA", "the arena's name", get_arena},
    {0},
};
/* clang-format on */

static void fill_time(struct text *line, const struct trace_event *event)
{
    char time[NUMBER_SIZE];

    text_add(line, format_time(time, event->time));
}

static void fill_duration(struct text *line, const struct trace_event *event)
{
    text_add_value(line, event->duration);
}

static void make_tsv_template(struct line_template *template, const struct trace_event *event,
                              const struct output *output)
{
    for (size_t i = 0; i < output->shown_count; i++) {
        struct cell cell = output->shown[i]->get(event, output->shown[i]);
        bool last = i + 1 == output->shown_count;

        if (cell.type == CELL_TIME || cell.unit == UNIT_NANOSECONDS)
            template_add_blank(template, cell.type == CELL_TIME ? fill_time : fill_duration);
        else
            text_add_cell(&template->text, &cell, false, last);
        text_add_char(&template->text, last ? '\n' : '\t');
    }
}

static void make_json_template(struct line_template *template, const struct trace_event *event)
{
    struct text *line = &template->text;

    text_add_char(line, '{');
    json_add_text(line, "event", event_kind(event));
    json_add_key(line, "time");
    text_add_char(line, '"');
    template_add_blank(template, fill_time);
    text_add_char(line, '"');
    json_add_text(line, "arena", event->origin->arena);
    json_add_text(line, "program", event->origin->program);
    json_add_value(line, "pid", event->pid);
    json_add_value(line, "tid", event->tid);
    if (event->timer) {
        json_add_text(line, "name", event->timer->name);
        json_add_labels(line, event->timer->labels);
        json_add_key(line, "duration");
        template_add_blank(template, fill_duration);
    } else {
        json_add_text(line, "text", event->name);
    }
    text_add(line, "}\n");
}

static void add_line(const struct output *output, const struct trace_event *event)
{
    struct line_template *template = template_for(event);

    if (!template->text.length && output->format == FORMAT_JSON)
        make_json_template(template, event);
    else if (!template->text.length)
        make_tsv_template(template, event, output);
    template_fill_in(&text, template, event);
}

void print_begin(struct output *output)
{
    if (output->format == FORMAT_CHROME) {
        chrome_begin(&text);
        text_write(&text, output->file);
    }
}

void print_events(struct output *output, const struct trace_event *events, size_t count)
{
    if (!count)
        return;
    /* The first rows of tsv go this way too, for their headings. */
    if (output->format == FORMAT_TABLE || (output->format == FORMAT_TSV && !output->started)) {
        print_rows(output, events, count, sizeof *events);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (output->format == FORMAT_CHROME)
            chrome_add(&text, &events[i]);
        else
            add_line(output, &events[i]);
    text_write(&text, output->file);
}

void print_end(struct output *output)
{
    if (output->format == FORMAT_CHROME) {
        chrome_end(&text);
        text_write(&text, output->file);
    }
}
