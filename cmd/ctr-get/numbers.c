/* Asks once, checks that every item has an answer, and prints them. */
#include "ctr-get/get.h"

#include "common/ask/evaluate.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/format/json.h"
#include "common/print/report.h"

#include <stdlib.h>

/* Returns the exit status. */
static int check_items_exist(const struct request *request, const struct answer *answer)
{
    struct ctr_error error;

    if (answer->unmatched.count)
        return report_no_match(request, answer, answer->unmatched.items[0]);
    if (!check_terms_exist(answer, request, &error))
        return EXIT_SUCCESS;
    warning("%s", error.text);
    return EXIT_TROUBLE;
}

/* The rest of a sentence that starts with the item. */
static const char *why_unknown(const struct groups *groups, const struct ctr_selector *selector)
{
    if (groups->request->by.count)
        return "is not known: no group has such a number";
    if (!selector)
        return "is not known: it divides 0 by 0, or takes a statistic of no observations";
    struct row row = group_row(groups, groups->list.items[0], selector);

    return row_why_unknown(&row);
}

/* With --by, one group's lack of a number is only an empty field. Returns the exit status. */
static int check_items_known(const struct get_options *options, const struct groups *groups,
                             const struct number_lines *lines)
{
    for (size_t item = 0; item < item_count(options); item++) {
        bool known = false;

        each_pointer(line, lines->list)
            if (line->numbers[item].type != CELL_EMPTY)
                known = true;
        if (known)
            continue;
        warning("'%s' %s", item_title(options, item),
                why_unknown(groups, item_selector(options, item)));
        return EXIT_NO_MATCH;
    }
    return EXIT_SUCCESS;
}

static void add_object(struct text *text, const struct get_options *options,
                       const struct number_line *line, size_t item)
{
    const struct expression *expression = item_expression(options, item);

    text_add_char(text, '{');
    if (expression) {
        json_add_text(text, "expression", expression->text);
        json_add_text(text, "name", expression->name);
    } else {
        json_add_text(text, "selector", item_title(options, item));
    }
    if (options->request.by.count)
        json_add_labels(text, line->labels);
    json_add_cell(text, options->rate && !expression ? "rate" : "value", line->numbers[item]);
}

/* What the number really covers, and what may be missing from it. */
static void add_circumstances(struct text *text, const struct ctr_snapshot *snapshot, bool past)
{
    if (snapshot->window) {
        json_add_time(text, "since", snapshot->since);
        json_add_time(text, "until", snapshot->time);
        json_add_value(text, "window", snapshot->window);
    } else if (past) {
        json_add_time(text, "time", snapshot->time);
    }
    if (snapshot->loss_count)
        json_add_bool(text, "incomplete", true);
}

static void print_one_a_line(const struct get_options *options, const struct answer *answer,
                             const struct number_lines *lines)
{
    bool is_past = period_is_moment(&options->request.period);
    struct text text = {0};

    each_pointer(line, lines->list) {
        for (size_t item = 0; item < item_count(options); item++) {
            if (options->output.format == FORMAT_JSON) {
                add_object(&text, options, line, item);
                add_circumstances(&text, answer_values(answer), is_past);
                text_add_char(&text, '}');
            } else {
                text_add_cell(&text, &line->numbers[item], options->output.format == FORMAT_TABLE,
                              true);
            }
            text_add_char(&text, '\n');
        }
    }
    text_write(&text, stdout);
    text_release(&text);
}

static int print_answer(struct get_options *options, struct answer *answer)
{
    struct number_lines lines = {0};
    struct groups groups = {0};

    add_up(&groups, options, answer);
    report_warnings(answer_values(answer));
    each_item(group, groups.list)
        if (!add_group_line(&lines, options, 0, &groups, group))
            lines.list.count--;
    int status = check_items_known(options, &groups, &lines);

    if (!status && options->request.by.count && options->output.format != FORMAT_JSON)
        print_number_lines(options, &lines);
    else if (!status)
        print_one_a_line(options, answer, &lines);
    number_lines_release(&lines);
    groups_release(&groups);
    return status;
}

int print_numbers(struct get_options *options)
{
    struct answer answer = {0};

    ask_or_die(&options->request, &answer);
    int status = check_items_exist(&options->request, &answer);

    if (!status)
        status = print_answer(options, &answer);
    answer_release(&answer);
    return status;
}
