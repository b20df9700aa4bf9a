/* Lists the slowest spans of a snapshot's timers. */
#include "slowest.h"

#include "common/base/list.h"
#include "common/base/message.h"
#include "common/base/users.h"
#include "common/format/json.h"
#include "common/print/output.h"

#include <stdlib.h>

struct span_row {
    const struct ctr_series *series;
    const struct ctr_slow_span *span;
};

#define SPAN_GETTER(name, ...) static CELL_GETTER(get_##name, struct span_row, __VA_ARGS__)

/* clang-format off */
SPAN_GETTER(program, TEXT_CELL(row->series->origin->program))
SPAN_GETTER(user, TEXT_CELL(user_name(row->series->origin->uid)))
SPAN_GETTER(pid, INTEGER_CELL(CELL_ID, row->span->pid))
SPAN_GETTER(tid, INTEGER_CELL(CELL_ID, row->span->tid))
SPAN_GETTER(name, (struct cell){.type = CELL_NAME, .colour = COLOUR_CYAN, .series = row->series})
SPAN_GETTER(time, INTEGER_CELL(CELL_TIME, row->span->time))
SPAN_GETTER(duration, UNIT_CELL(UNIT_NANOSECONDS, row->span->duration))
SPAN_GETTER(note, TEXT_CELL(row->span->note))

const struct column slowest_columns[] = {
    {"PROGRAM", "the program's name", get_program},
    {"USER", "the arena's owner", get_user},
    {"PID", "the process that ended the span", get_pid},
    {"TID", "and the thread", get_tid, .spare = 1},
    {"NAME", "the timer's name and labels", get_name},
    {"TIME", "when it ended", get_time},
    {"DURATION", "how long it took", get_duration},
    {"NOTE", "the text that it was stopped with", get_note},
    {0},
};
/* clang-format on */

/* Past the first few, a list's spans need not be slower than those that it lacks. */
static void cut_lists(struct ctr_snapshot *snapshot)
{
    ctr_each_series(series, snapshot) {
        struct ctr_slowest *list = (struct ctr_slowest *)&series->reading.distribution->slowest;

        if (list->count > CTR_SLOWEST)
            list->count = CTR_SLOWEST;
    }
}

static void warn_of_empty_lists(const struct ctr_snapshot *snapshot)
{
    const struct ctr_series *first = NULL;
    size_t count = 0;

    ctr_each_series(series, snapshot) {
        if (!series->reading.value || series->reading.distribution->slowest.count)
            continue;
        if (!first)
            first = series;
        count++;
    }
    if (first)
        warning("the slowest spans of %s%s were not kept: see --slowest in ctr-ls(1)", first->name,
                count > 1 ? " and other timers" : "");
}

void print_slowest(struct output *output, struct ctr_snapshot *snapshot)
{
    LIST(struct span_row) rows = {0};

    cut_lists(snapshot);
    warn_of_empty_lists(snapshot);
    if (output->format == FORMAT_JSON) {
        print_snapshot_json(snapshot, output->file);
        return;
    }
    ctr_each_series(series, snapshot) {
        struct ctr_slowest list = series->reading.distribution->slowest;

        for (size_t i = 0; i < list.count; i++)
            APPEND(&rows, ((struct span_row){series, &list.spans[i]}));
    }
    sort_rows(output, rows.items, rows.count, sizeof(*rows.items));
    print_rows(output, rows.items, rows.count, sizeof(*rows.items));
    free(rows.items);
}
