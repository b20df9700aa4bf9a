/* Evaluates expressions, in long double: its 64 bits or more hold any counter exactly. */
#include "common/ask/evaluate.h"

#include "common/ask/explain.h"
#include "common/base/clock.h"
#include "common/base/list.h"

#include <errno.h>
#include <math.h>

static bool has_namesake(const struct answer *answer, const struct ctr_selector *selector,
                         const char *key)
{
    for (enum answer_part part = ANSWER_PRESENT; part <= ANSWER_INCREASE; part++)
        ctr_each_series(series, answer_part(answer, part))
            if (ctr_selector_matches_name(selector, series->name) &&
                ctr_selector_applies(selector, series->kind) &&
                (!key || ctr_label_value(series->labels, key)))
                return true;
    return false;
}

static int check_key(const struct answer *answer, const struct ctr_selector *selector,
                     const char *key, struct ctr_error *error)
{
    struct text keys = {0};

    if (has_namesake(answer, selector, key))
        return 0;
    if (!has_namesake(answer, selector, NULL))
        return ctr_fail(error, ENOENT, "no series matches '%.200s'", selector->text);
    explain_keys(&keys, selector, answer->increase.window ? &answer->increase : &answer->present);
    ctr_error_format(error, "%s has no label '%.100s': %s", selector->glob, key, keys.data);
    text_release(&keys);
    return -ENOENT;
}

static int check_keys(const struct ctr_selector *selector, const struct answer *answer,
                      const struct request *request, struct ctr_error *error)
{
    for (size_t i = 0; i < selector->test_count; i++)
        if (check_key(answer, selector, selector->tests[i].key, error))
            return -ENOENT;
    each_item(key, request->by)
        if (check_key(answer, selector, key, error))
            return -ENOENT;
    return 0;
}

int check_keys_exist(const struct answer *answer, const struct request *request,
                     struct ctr_error *error)
{
    each_pointer(selector, request->filter.selectors)
        if (request->adds_labels && request->by.count &&
            check_keys(selector, answer, request, error))
            return -ENOENT;
    each_item(expression, request->expressions)
        each_term(term, expression)
            if (check_keys(&term->selector, answer, request, error))
                return -ENOENT;
    return 0;
}

int check_terms_exist(const struct answer *answer, const struct request *request,
                      struct ctr_error *error)
{
    each_item(expression, request->expressions) {
        each_term(term, expression) {
            struct text line = {0};

            if (has_namesake(answer, &term->selector, NULL))
                continue;
            explain_no_match(&line, request, answer, &term->selector);
            ctr_error_format(error, "%s", line.data);
            text_release(&line);
            return -ENOENT;
        }
    }
    return check_keys_exist(answer, request, error);
}

bool program_has_terms(const struct groups *groups, const struct group *group,
                       const struct expression *expression)
{
    each_term(term, expression)
        if (!group_namesake(groups, group->whole, &term->selector))
            return false;
    return true;
}

bool group_has_term(const struct groups *groups, const struct group *group,
                    const struct expression *expression)
{
    each_term(term, expression)
        if (group_namesake(groups, group, &term->selector))
            return true;
    return false;
}

/* Labels that never occurred have counted nothing, and observed nothing. */
static struct row row_or_zero(const struct groups *groups, const struct group *group,
                              const struct ctr_selector *selector)
{
    static const struct ctr_distribution nothing = {.last = CTR_UNKNOWN};
    static const struct ctr_level flat = {.has_extremes = true};
    static const struct ctr_reading zero_count, zero_level = {.level = &flat},
                                                no_observations = {.distribution = &nothing};
    struct row row = group_row(groups, group, selector);
    const struct ctr_reading *zero = &zero_count;

    if (!row.series)
        row.series = group_namesake(groups, group->whole, selector);
    if (is_gauge(row.series))
        zero = &zero_level;
    else if (ctr_has_distribution(row.series->kind))
        zero = &no_observations;
    if (!row.present)
        row.present = zero;
    if (!row.increase && groups->answer->increase.window)
        row.increase = zero;
    return row;
}

static int evaluate_term(const struct groups *groups, const struct group *group,
                         const struct expression_node *term, struct quantity *quantity,
                         struct ctr_error *error)
{
    struct row row = row_or_zero(groups, group, &term->selector);

    if (term->type == NODE_RATE && !has_rate(row.statistic, row.series))
        return ctr_fail(error, EINVAL, "'%s': that statistic has no rate", term->text);
    if (term->type == NODE_AGE && !is_gauge(row.series))
        return ctr_fail(error, EINVAL,
                        "'%s': a %s holds no time: age() is for a value of seconds since 1970",
                        term->text, ctr_kind_name(row.series->kind));
    *quantity = (struct quantity){
        .value = number_as_real(term->type == NODE_RATE ? row_rate(&row) : row_value(&row)),
        .time_power = holds_nanoseconds(row.statistic, row.series),
    };
    if (term->type == NODE_AGE)
        *quantity =
            (struct quantity){answer_values(groups->answer)->time - quantity->value * SECOND,
                              .time_power = 1, .needs_unit = true};
    return 0;
}

int check_units(struct quantity a, struct quantity b, struct ctr_error *error)
{
    if (a.time_power == b.time_power || !(a.needs_unit || b.needs_unit))
        return 0;
    return ctr_fail(error, EINVAL,
                    "one side is a time and the other is not: a time is a timer's statistic, "
                    "such as :p99, or age(), or has a unit, as 2ms has");
}

/* IEEE arithmetic does what is wanted: 0 / 0 is NAN, x / 0 is infinite, and NAN spreads. */
static int apply(enum node_type type, struct quantity *left, struct quantity right,
                 struct ctr_error *error)
{
    if ((type == NODE_ADD || type == NODE_SUBTRACT) && check_units(*left, right, error))
        return -EINVAL;
    if (type == NODE_MULTIPLY) {
        left->value *= right.value;
        left->time_power += right.time_power;
    } else if (type == NODE_DIVIDE) {
        left->value /= right.value;
        left->time_power -= right.time_power;
    } else {
        left->value += type == NODE_ADD ? right.value : -right.value;
        if (!left->time_power)
            left->time_power = right.time_power;
    }
    left->needs_unit = left->time_power && (left->needs_unit || right.needs_unit);
    return 0;
}

int evaluate(const struct groups *groups, const struct group *group,
             const struct expression_node *node, struct quantity *quantity, struct ctr_error *error)
{
    struct quantity right;

    switch (node->type) {
    case NODE_NUMBER:
        *quantity = (struct quantity){node->number};
        return 0;
    case NODE_DURATION:
        *quantity = (struct quantity){node->number, .time_power = 1, .needs_unit = true};
        return 0;
    case NODE_SELECTOR:
    case NODE_RATE:
    case NODE_AGE:
        return evaluate_term(groups, group, node, quantity, error);
    default:
        if (evaluate(groups, group, node->left, quantity, error) ||
            evaluate(groups, group, node->right, &right, error))
            return -EINVAL;
        return apply(node->type, quantity, right, error);
    }
}

/* As roundl(), which would have every command load libm: a tenth of the time that ctr-get takes. */
static ctr_value nearest(long double value)
{
    ctr_value whole = (ctr_value)value;
    long double rest = value - (long double)whole;

    if (rest >= 0.5L)
        return whole + 1;
    return rest <= -0.5L ? whole - 1 : whole;
}

struct number quantity_number(struct quantity quantity)
{
    const long double largest = (long double)CTR_VALUE_MAX / 2;
    long double value = quantity.value, size = fabsl(value);

    if (isnan(value))
        return (struct number){.type = NUMBER_NONE};
    if (size < largest && quantity.time_power == 1)
        return (struct number){.type = NUMBER_DURATION, .integer = nearest(value)};
    if (size < largest && value == (long double)nearest(value))
        return (struct number){.type = NUMBER_WHOLE, .integer = (ctr_value)value};
    if (size < largest / CTR_BILLION)
        return (struct number){.type = NUMBER_DECIMAL, .integer = nearest(value * CTR_BILLION)};
    return (struct number){.type = NUMBER_REAL, .real = (double)value};
}

int evaluate_number(const struct groups *groups, const struct group *group,
                    const struct expression *expression, struct number *number,
                    struct ctr_error *error)
{
    struct quantity quantity;
    struct ctr_error cause;

    *number = (struct number){.type = NUMBER_NONE};
    if (!program_has_terms(groups, group, expression))
        return 0;
    if (evaluate(groups, group, expression->root, &quantity, &cause))
        return ctr_fail(error, EINVAL, "-x '%.200s': %s", expression->text, cause.text);
    *number = quantity_number(quantity);
    return 0;
}
