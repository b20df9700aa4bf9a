/* How a diff's rows are shown: their columns, their demangled names, and the diff as plain text. */
#include "ctr-diff/report.h"

#include "common/base/demangle.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/names.h"
#include "ctr-diff/noise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A field shows at a glance whether it broke a limit, or may be only noise. */
static struct cell judged(struct cell cell, const struct change *change)
{
    if (cell.type == CELL_EMPTY)
        return cell;
    cell.signed_ = true;
    if (change->verdict == VERDICT_BROKEN)
        cell.colour = COLOUR_RED;
    else if (change->verdict == VERDICT_UNSURE)
        cell.colour = COLOUR_CYAN;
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

static struct cell confidence_cell(const struct change *change, enum direction end)
{
    struct cell cell = real_cell(CELL_PERCENT, confidence_bound(change, end));

    cell.signed_ = true;
    return cell;
}

#define GETTER(name, ...) static CELL_GETTER(name, struct change, __VA_ARGS__)

/* clang-format off */
GETTER(get_program, TEXT_CELL(row->series->origin->program))
GETTER(get_name, change_name_cell(row))
GETTER(get_kind, TEXT_CELL(ctr_kind_name(row->series->kind)))
GETTER(get_before, side_cell(row, &row->before))
GETTER(get_after, side_cell(row, &row->after))
GETTER(get_delta, judged(delta_cell(row), row))
GETTER(get_percent, judged(real_cell(CELL_PERCENT, change_percent(row)), row))
GETTER(get_low, confidence_cell(row, DOWNWARDS))
GETTER(get_high, confidence_cell(row, UPWARDS))
GETTER(get_before_spread, real_cell(CELL_PERCENT, side_spread(&row->before)))
GETTER(get_after_spread, real_cell(CELL_PERCENT, side_spread(&row->after)))
GETTER(get_p, real_cell(CELL_REAL, change_p_value(row)))
GETTER(get_limit, judged(TEXT_CELL(verdict_name(row->verdict)), row))
GETTER(get_help, TEXT_CELL(row->series->help))

const struct column change_columns[] = {
    {"PROGRAM", "the program's name", get_program},
    {"NAME", "the series, and the statistic if one was named", get_name},
    {"KIND", "counter, gauge, histogram or timer", get_kind},
    {"BEFORE", "the earlier total; of repeated runs, the median", get_before},
    {"AFTER", "the later one", get_after},
    {"DELTA", "AFTER less BEFORE", get_delta},
    {"PERCENT", "DELTA as a percentage of BEFORE", get_percent},
    {"LOW", "with --exec, the lower end of PERCENT's 98% confidence interval", get_low},
    {"HIGH", "its upper end", get_high},
    {"BEFORE_SD", "the earlier runs' standard deviation, in % of their mean", get_before_spread},
    {"AFTER_SD", "the same for the later runs", get_after_spread},
    {"P", "the chance of runs this far apart from noise alone", get_p},
    {"LIMIT", "held, noise, unsure or broken; new for a new program", get_limit},
    {"HELP", "what the series counts", get_help},
    {0},
};
/* clang-format on */

static void print_scaling(const struct sides *sides)
{
    char before[NUMBER_SIZE], after[NUMBER_SIZE];

    format_duration(before, (double)sides->before.window);
    format_duration(after, (double)sides->after.window);
    if (sides->before.window && sides->after.window && strcmp(before, after) != 0)
        printf("\nBEFORE's counts are scaled from its %s to AFTER's %s.\n", before, after);
}

void print_text(struct output *output, const struct diff *diff)
{
    bool table = output->format == FORMAT_TABLE;
    struct text line = {0};

    /* A script must not take numbers that were not fit to check. */
    if (!table && diff->verdict == VERDICT_TROUBLE)
        return;
    print_rows(output, diff->changes.items, diff->changes.count, sizeof(struct change));
    if (table && !diff->changes.count && diff->verdict != VERDICT_TROUBLE)
        puts("Nothing changed.");
    if (table)
        print_scaling(&diff->sides);
    if (table && diff->marks.count)
        puts("\nMarks:");
    each_pointer(mark, diff->marks) {
        text_clear(&line);
        text_add_mark(&line, mark);
        if (table)
            puts(line.data);
        else
            warning("mark: %s", line.data);
    }
    text_release(&line);
}

static void print_checks(const struct diff *diff, enum verdict verdict, const char *words)
{
    struct text text = {0};

    each_pointer(result, diff->results) {
        each_item(check, result->breaches) {
            if (check->change.verdict != verdict)
                continue;
            text_clear(&text);
            text_add_check(&text, check);
            warning("%s'%s' %s: %s", result->limit->place, result->limit->text, words, text.data);
        }
    }
    text_release(&text);
}

struct ctr_words new_programs(const struct diff *diff)
{
    struct ctr_words programs = {0};

    each_pointer(result, diff->results) {
        each_pointer(check, result->checks) {
            const char *program = check->change.series->origin->program;
            bool wanted = check->change.verdict == VERDICT_NEW;

            for (size_t i = programs.count; wanted && i > 0; i--)
                wanted = strcmp(programs.items[i - 1], program) != 0;
            if (wanted)
                APPEND(&programs, program);
        }
    }
    return programs;
}

void print_verdicts(const struct diff *diff)
{
    each_pointer(result, diff->results)
        if (result->trouble)
            warning("%s", result->trouble);
    if (diff->verdict == VERDICT_TROUBLE)
        return;
    struct ctr_words programs = new_programs(diff);

    print_checks(diff, VERDICT_BROKEN, "is broken");
    print_checks(diff, VERDICT_UNSURE, "is unsure");
    print_checks(diff, VERDICT_NOISE, "holds");
    each_item(program, programs)
        warning("%s is new, so no limit on a change applies to it", program);
    free(programs.items);
}

/* A copy in which each symbol is its name in the source; or the same labels, if they hold none. */
static const char *const *demangle_labels(struct ctr_pool *pool, const char *const *labels)
{
    size_t count = 0;
    bool any = false;

    while (labels[count])
        count += 2;
    const char **copy = must(ctr_pool_copy(pool, labels, (count + 1) * sizeof(*labels)));

    for (size_t i = 1; i < count; i += 2) {
        char *name = demangle(labels[i], true);

        if (name) {
            copy[i] = pool_strdup(pool, name);
            any = true;
        }
        free(name);
    }
    return any ? copy : labels;
}

/* Like a selector, but with its spaces left as they are, for a signature is full of them. */
static const char *readable_name(struct ctr_pool *pool, const struct change *change)
{
    char statistic[CTR_STATISTIC_SIZE];
    struct text name = {0};

    text_add(&name, change->series->name);
    for (const char *const *label = change->series->labels; *label; label += 2)
        text_printf(&name, "%c%s=\"%s\"", label == change->series->labels ? '{' : ',', label[0],
                    label[1]);
    text_add_char(&name, '}');
    if (change->statistic.type != CTR_STAT_VALUE)
        text_printf(&name, ":%s", ctr_statistic_name(change->statistic, statistic));
    const char *kept = pool_strdup(pool, name.data);

    text_release(&name);
    return kept;
}

static void demangle_change(struct ctr_pool *pool, struct change *change)
{
    const char *const *labels = demangle_labels(pool, change->series->labels);

    if (labels == change->series->labels)
        return;
    struct ctr_series *series = must(ctr_pool_copy(pool, change->series, sizeof(*series)));

    series->labels = labels;
    change->series = series;
    change->name = readable_name(pool, change);
}

void demangle_diff(struct diff *diff)
{
    each_pointer(change, diff->changes)
        demangle_change(&diff->pool, change);
    each_pointer(result, diff->results) {
        each_pointer(check, result->checks) {
            demangle_change(&diff->pool, &check->change);
            for (size_t i = 0; check->causes && i < check->causes->count; i++) {
                struct cause *cause = &check->causes->items[i];

                cause->labels = demangle_labels(&diff->pool, cause->labels);
            }
        }
    }
}
