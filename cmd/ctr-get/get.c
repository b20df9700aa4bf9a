/* Works out ctr-get's numbers. */
#include "ctr-get/get.h"

#include "common/ask/evaluate.h"
#include "common/base/list.h"
#include "common/base/message.h"

#include <errno.h>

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

struct number item_number(const struct get_options *options, size_t item,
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
