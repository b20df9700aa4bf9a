/* Evaluates expressions, in long double: its 64 bits or more hold any counter exactly. */
#include "common/ask/evaluate.h"

#include "common/ask/explain.h"
#include "common/ask/trend.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "format/buckets.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

/* Labels that never occurred have counted nothing, and observed nothing. group may be NULL. */
static struct row row_or_zero(const struct groups *groups, const struct group *group,
                              const struct ctr_selector *selector,
                              const struct ctr_series *namesake)
{
    static const struct ctr_distribution nothing = {.last = CTR_UNKNOWN};
    static const struct ctr_level flat = {.has_extremes = true, .presence = CTR_BILLION};
    static const struct ctr_reading zero_count, zero_level = {.level = &flat},
                                                no_observations = {.distribution = &nothing};
    struct row row = {groups->answer, .statistic = selector->statistic, .start = &zero_count};
    const struct ctr_reading *zero = &zero_count;

    if (group)
        row = group_row(groups, group, selector);
    if (!row.series)
        row.series = namesake;
    if (row.series->is_value)
        return row;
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

/* Over a range that was given by its times, countd shows a gauge that has gone as 0. */
static bool has_gone(const struct groups *groups, const struct row *row)
{
    const struct request *request = groups->request;

    if (!request->for_verdict || groups->answer->source == FROM_ARENAS ||
        !groups->answer->windowed || request_wants_ended(request) ||
        row->statistic.type != CTR_STAT_VALUE)
        return false;
    return is_gauge(row->series) && !row->series->is_value &&
           !row->series->origin->live_processes &&
           strcmp(row->series->name, "health.live_processes") != 0;
}

/* A span that is hung has lasted at least so long, which may be enough to break a condition. */
static bool count_hung_spans(struct ctr_pool *pool, struct row *row, struct ctr_reading *with_them)
{
    const struct ctr_distribution *ended = row->increase ? row->increase->distribution : NULL;
    enum ctr_statistic_type type = row->statistic.type;

    if (!ended || ended->hung <= 0 ||
        (type != CTR_STAT_QUANTILE && type != CTR_STAT_MEAN && type != CTR_STAT_MAX))
        return false;
    int64_t time = ended->hung_for;
    struct ctr_bucket bucket = {ctr_bucket_of(time), ended->hung};
    struct ctr_distribution hung = {&bucket, 1, .min = time, .max = time};

    if (__builtin_mul_overflow(time, ended->hung, &hung.sum))
        hung.sum = CTR_VALUE_MAX;
    *with_them = *row->increase;
    must_succeed(ctr_reading_add(pool, with_them, &(struct ctr_reading){ended->hung, &hung}));
    row->increase = with_them;
    return true;
}

static struct quantity lacking(const struct expression_node *term, const char *cause)
{
    return (struct quantity){NAN, .lack = {term, cause}};
}

void text_add_lack(struct text *text, struct lack lack)
{
    text_printf(text, "%s %s", lack.term->text, lack.cause);
}

static struct quantity read_row(const struct groups *groups, struct row row,
                                const struct expression_node *term)
{
    struct ctr_pool pool = {0};
    struct ctr_reading with_hung;
    struct quantity quantity = {.is_hung = count_hung_spans(&pool, &row, &with_hung)};

    quantity.value = number_as_real(term->type == NODE_RATE ? row_rate(&row) : row_value(&row));
    if (isnan(quantity.value) && !row_is_idle(&row))
        quantity = lacking(term, row_why_unknown(&row));
    else if (has_gone(groups, &row))
        quantity = lacking(term, "has no level: its program was not running");
    ctr_pool_release(&pool);
    return quantity;
}

/* Clocks that differ by a little are usual. A time far ahead was set in the wrong unit. */
static void take_age(const struct answer *answer, const struct expression_node *term,
                     struct quantity *quantity)
{
    int64_t now = answer_values(answer)->time;

    quantity->value = now - quantity->value * SECOND;
    if (!now)
        *quantity = lacking(term, "is not known: the file does not say when it was written");
    else if (quantity->value < -MINUTE)
        *quantity = lacking(term, "is in the future: age() takes seconds since 1970, as date +%s "
                                  "gives, and not milliseconds");
}

/* The gauge at each moment of the range at which it was there. The caller frees the points. */
static size_t list_trend(const struct groups *groups, const struct group *group,
                         const struct ctr_selector *selector, struct trend_point **points)
{
    const struct coverage *range = &groups->answer->coverage;
    size_t count = 0;

    *points = allocate(groups->latest->earlier.count, sizeof(**points));
    each_pointer(moment, groups->latest->earlier) {
        int64_t time = moment->answer->coverage.until;

        if (moment->ago || time < range->since || time > range->until ||
            !groups_find(moment, group))
            continue;
        struct row row = group_row(moment, groups_find(moment, group), selector);
        struct trend_point point = {(double)(time - range->since)};

        if (!row.series || (count && point.time <= (*points)[count - 1].time))
            continue;
        row.statistic.type = CTR_STAT_VALUE;
        point.level = (double)number_as_real(row_value(&row));
        (*points)[count++] = point;
    }
    return count;
}

static void take_time_to(const struct groups *groups, const struct group *group,
                         const struct expression_node *term, struct quantity level,
                         struct quantity *quantity)
{
    const struct coverage *range = &groups->answer->coverage;
    struct trend_point *points;
    size_t count = list_trend(groups, group, &term->selector, &points);

    if (isnan(level.value))
        *quantity = level;
    else if (count < FEWEST_TREND_POINTS ||
             points[count - 1].time - points[0].time < (double)(range->until - range->since) / 2)
        *quantity = lacking(term, "has too few samples for a trend: they must span half the range");
    else
        quantity->value = time_to_level(points, count, (double)level.value);
    free(points);
}

static int check_function(const struct expression_node *term, const struct row *row,
                          struct ctr_error *error)
{
    const char *kind = ctr_kind_name(row->series->kind);

    if (term->type == NODE_RATE && !has_rate(row->statistic, row->series))
        return ctr_fail(error, EINVAL, "'%s': that statistic has no rate", term->text);
    if (term->type == NODE_AGE && !is_gauge(row->series))
        return ctr_fail(error, EINVAL,
                        "'%s': a %s holds no time: age() is for a value of seconds since 1970",
                        term->text, kind);
    if (term->type == NODE_TIME_TO &&
        (!is_gauge(row->series) || row->statistic.type != CTR_STAT_VALUE))
        return ctr_fail(error, EINVAL, "'%s': time_to() is for a gauge, with no statistic",
                        term->text);
    return 0;
}

static int evaluate_term(const struct groups *groups, const struct group *group,
                         const struct expression_node *term, struct quantity *quantity,
                         struct ctr_error *error)
{
    const struct ctr_series *namesake = group_namesake(groups, group->whole, &term->selector);
    const struct groups *then = groups_before(groups, term->ago);
    struct quantity level = {0};

    if (!then || (term->type == NODE_TIME_TO && !groups->latest->earlier.count))
        return ctr_fail(error, EINVAL, "'%s' is for one range of history, and not for each step",
                        term->text);
    struct row row = row_or_zero(then, groups_find(then, group), &term->selector, namesake);
    const struct group *program = groups_find_program(then, group);

    if (check_function(term, &row, error) ||
        (term->right && evaluate(groups, group, term->right, &level, error)))
        return -EINVAL;
    if (term->ago && (!program || !group_namesake(then, program->whole, &term->selector)))
        *quantity = lacking(term, "is not known: there was no such series then");
    else
        *quantity = read_row(then, row, term);
    if (term->type == NODE_AGE && !quantity->lack.term)
        take_age(then->answer, term, quantity);
    if (term->type == NODE_TIME_TO && !quantity->lack.term)
        take_time_to(groups, group, term, level, quantity);
    quantity->needs_unit = term->type == NODE_AGE || term->type == NODE_TIME_TO;
    enum unit unit =
        quantity->needs_unit ? UNIT_NANOSECONDS : statistic_unit(row.statistic, row.series);

    quantity->time_power = unit == UNIT_NANOSECONDS;
    quantity->size_power = unit == UNIT_BYTES;
    return 0;
}

static enum unit quantity_unit(struct quantity quantity)
{
    if (quantity.time_power == 1)
        return UNIT_NANOSECONDS;
    return quantity.size_power == 1 && !quantity.time_power ? UNIT_BYTES : UNIT_NONE;
}

int check_units(struct quantity a, struct quantity b, struct ctr_error *error)
{
    if (quantity_unit(a) && quantity_unit(b) && quantity_unit(a) != quantity_unit(b))
        return ctr_fail(error, EINVAL, "one side is a time and the other is a size, such as 64MiB");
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
        left->size_power += right.size_power;
    } else if (type == NODE_DIVIDE) {
        left->value /= right.value;
        left->time_power -= right.time_power;
        left->size_power -= right.size_power;
    } else {
        left->value += type == NODE_ADD ? right.value : -right.value;
        if (!left->time_power)
            left->time_power = right.time_power;
        if (!left->size_power)
            left->size_power = right.size_power;
    }
    left->is_hung |= right.is_hung;
    if (!left->lack.term)
        left->lack = right.lack;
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
    case NODE_SIZE:
        *quantity = (struct quantity){node->number, .size_power = 1};
        return 0;
    case NODE_SELECTOR:
    case NODE_RATE:
    case NODE_AGE:
    case NODE_TIME_TO:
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
    enum unit unit = quantity_unit(quantity);

    if (isnan(value))
        return (struct number){.type = NUMBER_NONE};
    if (size < largest && (unit == UNIT_NANOSECONDS || value == (long double)nearest(value)))
        return (struct number){NUMBER_WHOLE, unit, .integer = nearest(value)};
    if (size < largest / CTR_BILLION)
        return (struct number){NUMBER_DECIMAL, unit, .integer = nearest(value * CTR_BILLION)};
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
