/* The columns, and a diff as a table or as tsv. */
#include "ctr-diff/report.h"

#include "common/base/message.h"
#include "common/format/names.h"
#include "ctr-diff/significance.h"

#include <math.h>

/* A field shows at a glance whether it broke a limit, or may be only noise. */
static struct cell judged(struct cell cell, const struct change *change)
{
    cell.signed_ = true;
    if (change->verdict == VERDICT_BROKEN)
        cell.colour = COLOUR_RED;
    else if (change->verdict == VERDICT_HELD)
        cell.colour = COLOUR_GREEN;
    else if (change->verdict == VERDICT_NOISE || change_p_value(change) > SIGNIFICANCE_LEVEL)
        cell.colour = COLOUR_DIM;
    return cell;
}

static struct cell real_cell(enum cell_type type, double value)
{
    return isnan(value) ? (struct cell){0} : REAL_CELL(type, value);
}

static struct cell measure_cell(const struct change *change, const struct measure *measure)
{
    return measure->run_count ? change_cell(change, measure->value) : (struct cell){0};
}

#define GETTER(name, ...)                                                                          \
    static struct cell name(const void *row, const struct column *column)                          \
    {                                                                                              \
        const struct change *change = row;                                                         \
                                                                                                   \
        return __VA_ARGS__;                                                                        \
    }

/* clang-format off */
GETTER(get_program, TEXT_CELL(change->series->origin->program))
GETTER(get_name, (struct cell){CELL_NAME, .series = change->series, .statistic = change->statistic})
GETTER(get_kind, TEXT_CELL(ctr_kind_name(change->series->kind)))
GETTER(get_before, measure_cell(change, &change->before))
GETTER(get_after, measure_cell(change, &change->after))
GETTER(get_delta, has_delta(change) ? judged(change_cell(change, change_delta(change)), change)
                                    : (struct cell){0})
GETTER(get_percent, judged(real_cell(CELL_PERCENT, change_percent(change)), change))
GETTER(get_before_spread, real_cell(CELL_PERCENT, measure_spread(&change->before)))
GETTER(get_after_spread, real_cell(CELL_PERCENT, measure_spread(&change->after)))
GETTER(get_p, real_cell(CELL_REAL, change_p_value(change)))
GETTER(get_limit, judged(TEXT_CELL(verdict_name(change->verdict)), change))
GETTER(get_help, TEXT_CELL(change->series->help))

const struct column change_columns[] = {
    {"PROGRAM", "the program's name", get_program},
    {"NAME", "the series, and the statistic if one was named", get_name},
    {"KIND", "counter, gauge, histogram or timer", get_kind},
    {"BEFORE", "the earlier total; of repeated runs, the median", get_before},
    {"AFTER", "the later one", get_after},
    {"DELTA", "AFTER less BEFORE", get_delta},
    {"PERCENT", "DELTA as a percentage of BEFORE", get_percent},
    {"BEFORE_SD", "the earlier runs' standard deviation, in % of their mean", get_before_spread},
    {"AFTER_SD", "the same for the later runs", get_after_spread},
    {"P", "the chance of runs this far apart from noise alone", get_p},
    {"LIMIT", "held, noise or broken", get_limit},
    {"HELP", "what the series counts", get_help},
    {0},
};
/* clang-format on */

void print_text(struct output *output, const struct diff *diff)
{
    bool table = output->format == FORMAT_TABLE;
    struct text line = {0};

    print_rows(output, diff->changes.items, diff->changes.count, sizeof(struct change));
    if (table && !diff->changes.count)
        puts("Nothing changed.");
    if (table && diff->marks.count)
        puts("\nMarks:");
    for (size_t i = 0; i < diff->marks.count; i++) {
        text_clear(&line);
        text_add_mark(&line, &diff->marks.items[i]);
        if (table)
            puts(line.data);
        else
            warning("mark: %s", line.data);
    }
    text_release(&line);
}
