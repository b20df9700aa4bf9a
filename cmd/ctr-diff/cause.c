/* The largest movements towards the bound are a breach's causes. */
#include "ctr-diff/cause.h"

#include "common/format/json.h"
#include "snapshot/sort.h"

#include <stdlib.h>

/* Causes are named until they account for this much of the movement towards the bound. */
#define EXPLAINED_SHARE 0.8

static int by_falling_size(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    ctr_value first = magnitude_of(change_delta(a)), second = magnitude_of(change_delta(b));

    if (first != second)
        return first > second ? -1 : 1;
    return ctr_series_compare(a->series, b->series);
}

/* How far a part moved in the direction in which the total is past its bound; or else 0. */
static double contribution(const struct change *part, bool too_high)
{
    double delta = (double)change_delta(part);

    if (!too_high)
        delta = -delta;
    return delta > 0 ? delta : 0;
}

struct causes *find_causes(struct ctr_pool *pool, const struct sides *sides,
                           const struct change *total, bool too_high, total_parts *parts)
{
    double movement = 0, explained = 0;
    struct causes causes = {0};

    /* A quantile is no sum of its parts'; and a total of one bare series is that series. */
    if (!is_additive(total) || (parts->count == 1 && !*parts->items[0].series->labels))
        return NULL;
    qsort(parts->items, parts->count, sizeof(*parts->items), by_falling_size);
    each_pointer(part, *parts)
        movement += contribution(part, too_high);
    each_pointer(part, *parts) {
        if (causes.count == MAX_CAUSES || explained >= EXPLAINED_SHARE * movement)
            break;
        if (contribution(part, too_high) == 0)
            continue;
        causes.parts[causes.count++] = *part;
        explained += contribution(part, too_high);
    }
    causes.are_most = explained > movement / 2;
    return causes.count ? must(ctr_pool_copy(pool, &causes, sizeof(causes))) : NULL;
}

static void add_cause(struct text *text, const struct change *cause)
{
    const char *const *labels = cause->series->labels;

    if (!*labels)
        text_add(text, "the part with no label");
    for (const char *const *label = labels; *label; label += 2) {
        if (label != labels)
            text_add_char(text, ',');
        text_add_printable(text, label[0]);
        text_add(text, "=\"");
        text_add_printable(text, label[1]);
        text_add_char(text, '"');
    }
    text_add_amount(text, change_delta(cause) > 0 ? " (+" : " (", cause, change_delta(cause));
    text_add_char(text, ')');
}

void text_add_causes(struct text *text, const struct causes *causes)
{
    text_add(text, causes->are_most ? "mostly " : "widely spread, led by ");
    for (size_t i = 0; i < causes->count; i++) {
        if (i > 0)
            text_add(text, ", ");
        add_cause(text, &causes->parts[i]);
    }
}

void json_add_causes(struct text *text, const struct causes *causes)
{
    json_add_key(text, "causes");
    for (size_t i = 0; i < causes->count; i++) {
        text_add(text, i ? ", {" : "[{");
        json_add_labels(text, causes->parts[i].series->labels);
        json_add_key(text, "delta");
        text_add_json_number(text, delta_cell(&causes->parts[i]));
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
}
