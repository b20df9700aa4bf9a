/* Works out the items' numbers, collects them as lines, and prints those by columns. */
#include "ctr-get/get.h"

#include "common/ask/evaluate.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/print/output.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_FIELDS (MAX_COLUMNS - 2) /* besides TIME and NOTE */

size_t item_count(const struct get_options *options)
{
    return options->request.filter.selectors.count + options->request.expressions.count;
}

const struct ctr_selector *item_selector(const struct get_options *options, size_t item)
{
    const struct ctr_selectors *selectors = &options->request.filter.selectors;

    return item < selectors->count ? &selectors->items[item] : NULL;
}

const struct expression *item_expression(const struct get_options *options, size_t item)
{
    size_t selectors = options->request.filter.selectors.count;

    return item < selectors ? NULL : options->request.expressions.items[item - selectors];
}

const char *item_title(const struct get_options *options, size_t item)
{
    const struct expression *expression = item_expression(options, item);

    if (!expression)
        return item_selector(options, item)->text;
    return expression->name ? expression->name : expression->text;
}

void add_up(struct groups *groups, const struct get_options *options, struct answer *answer)
{
    struct ctr_error error;

    each_pointer(selector, options->request.filter.selectors)
        APPEND(&groups->selectors, selector);
    groups_select_terms(groups, &options->request);
    int result = groups_add_up(groups, answer, &options->request, &error);

    if (result == -ENOTUNIQ)
        die("%s: --sum adds them up, and ctr-ls lists them", error.text);
    if (result)
        die("%s", error.text);
}

static struct number selector_number(const struct get_options *options,
                                     const struct ctr_selector *selector, const struct row *row)
{
    if (!row->series)
        return (struct number){.type = NUMBER_NONE};
    if (options->rate && !has_rate(row->statistic, row->series))
        die("'%s': that statistic has no rate", selector->text);
    if (options->rate)
        return row_rate(row);
    if (options->history && !options->total && describes_observations(row->statistic))
        return row_during(row);
    if (options->history)
        return statistic_number(row->statistic, row->series, row->present);
    return row_value(row);
}

/* Dies if the item can never have one, as for the rate of a quantile. */
static struct number item_number(const struct get_options *options, size_t item,
                                 const struct groups *groups, const struct group *group)
{
    const struct ctr_selector *selector = item_selector(options, item);
    struct ctr_error error;
    struct number number;

    if (selector) {
        struct row row = group_row(groups, group, selector);

        return selector_number(options, selector, &row);
    }
    if (evaluate_number(groups, group, item_expression(options, item), &number, &error))
        die("%s", error.text);
    return number;
}

struct item_column {
    struct column column;
    size_t item;
};

struct number_line *add_line(struct number_lines *lines, const struct get_options *options,
                             int64_t time, const char *const *labels)
{
    size_t size = item_count(options) * sizeof(struct cell);
    struct number_line line = {
        .time = time,
        .labels = must((void *)ctr_labels_copy(&lines->pool, labels)),
        .numbers = memset(must(ctr_pool_alloc(&lines->pool, size)), 0, size),
    };

    APPEND(&lines->list, line);
    return &lines->list.items[lines->list.count - 1];
}

static struct band band_of(const struct get_options *options, size_t item,
                           const struct groups *groups, const struct group *group)
{
    const struct ctr_selector *selector = item_selector(options, item);
    struct band band = {NAN, NAN, NAN};

    if (!selector || options->rate ||
        (selector->statistic.type != CTR_STAT_VALUE && selector->statistic.type != CTR_STAT_MEAN))
        return band;
    struct row row = group_row(groups, group, selector);

    if (!row.series || !is_gauge(row.series))
        return band;
    row.statistic.type = CTR_STAT_MIN;
    band.low = (double)number_as_real(row_during(&row));
    row.statistic.type = CTR_STAT_MEAN;
    band.mean = (double)number_as_real(row_during(&row));
    row.statistic.type = CTR_STAT_MAX;
    band.high = (double)number_as_real(row_during(&row));
    return band;
}

bool add_group_line(struct number_lines *lines, const struct get_options *options, int64_t time,
                    const struct groups *groups, const struct group *group)
{
    struct number_line *line = add_line(lines, options, time, group->labels);
    bool filled = false;

    if (options->output.format == FORMAT_SVG)
        line->bands = must(ctr_pool_alloc(&lines->pool, item_count(options) * sizeof(struct band)));
    for (size_t item = 0; item < item_count(options); item++) {
        line->numbers[item] = number_cell(item_number(options, item, groups, group));
        if (line->numbers[item].type != CELL_EMPTY)
            filled = true;
        if (line->bands)
            line->bands[item] = band_of(options, item, groups, group);
    }
    return filled;
}

void check_line_width(const struct get_options *options)
{
    if (item_count(options) + options->request.by.count > MOST_FIELDS)
        die("%s takes %d selectors, expressions and keys at most",
            options->history ? "--history" : "--by", MOST_FIELDS);
}

void list_groups(struct label_sets *groups, const struct number_lines *lines)
{
    size_t next = 0; /* each step has much the same groups in the same order */

    each_pointer(line, lines->list) {
        size_t tried = 0;

        if (line->gap)
            continue;
        while (tried < groups->count &&
               ctr_labels_compare(groups->items[next++ % groups->count], line->labels))
            tried++;
        if (tried == groups->count)
            APPEND(groups, line->labels);
    }
}

void text_add_title(struct text *text, const struct get_options *options, size_t item,
                    const char *const *labels)
{
    text_add(text, item_title(options, item));
    for (; *labels; labels += 2)
        text_printf(text, ", %s=%s", labels[0], labels[1]);
}

static enum colour note_colour(const struct number_line *line)
{
    return line->gap || !line->note ? COLOUR_DIM : COLOUR_CYAN;
}

/* clang-format off */
static CELL_GETTER(get_time, struct number_line, INTEGER_CELL(CELL_TIME, row->time))
static CELL_GETTER(get_label, struct number_line, TEXT_CELL(ctr_label_value(row->labels, column->name)))
static CELL_GETTER(get_number, struct number_line, row->numbers[((const struct item_column *)column)->item])
static CELL_GETTER(get_note, struct number_line,
                   (struct cell){.type = CELL_TEXT, .colour = note_colour(row), .text = row->note})

static bool has_notes(const struct number_lines *lines)
/* clang-format on */
{
    each_pointer(line, lines->list)
        if (line->note)
            return true;
    return false;
}

void print_number_lines(struct get_options *options, const struct number_lines *lines)
{
    struct output output = options->output;
    struct item_column columns[MAX_COLUMNS];
    size_t count = 0;

    if (options->history)
        columns[count++] = (struct item_column){{"TIME", .get = get_time}};
    each_item(key, options->request.by)
        columns[count++] = (struct item_column){{key, .get = get_label}};
    for (size_t item = 0; item < item_count(options); item++)
        columns[count++] =
            (struct item_column){{item_title(options, item), .get = get_number}, item};
    if (output.format == FORMAT_TABLE && has_notes(lines))
        columns[count++] = (struct item_column){{"NOTE", .get = get_note}};
    for (size_t i = 0; i < count; i++)
        output.shown[i] = &columns[i].column;
    output.shown_count = count;
    print_rows(&output, lines->list.items, lines->list.count, sizeof(*lines->list.items));
}

void number_lines_release(struct number_lines *lines)
{
    free(lines->list.items);
    ctr_pool_release(&lines->pool);
}
