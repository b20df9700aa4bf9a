/* A diff as JSON. */
#include "ctr-diff/report.h"

#include "common/format/json.h"

static void add_known(struct text *text, const char *key, ctr_value value, bool known)
{
    if (known)
        json_add_value(text, key, value);
    else
        json_add_text(text, key, NULL);
}

static void add_runs(struct text *text, const struct change *change)
{
    json_add_value(text, "before_runs", change->before.run_count);
    json_add_value(text, "after_runs", change->after.run_count);
    json_add_real(text, "before_sd", measure_spread(&change->before));
    json_add_real(text, "after_sd", measure_spread(&change->after));
}

/* Leaves the record open. p is of the test that the caller has in mind. */
static void open_change(struct text *text, const struct change *change, double p)
{
    char statistic[CTR_STATISTIC_SIZE];

    ctr_statistic_name(change->statistic, statistic);
    text_add_char(text, '{');
    json_add_text(text, "program", change->series->origin->program);
    json_add_text(text, "name", change->series->name);
    json_add_labels(text, change->series->labels);
    json_add_text(text, "kind", ctr_kind_name(change->series->kind));
    json_add_text(text, "statistic", *statistic ? statistic : NULL);
    add_known(text, "before", change->before.value, change->before.run_count);
    add_known(text, "after", change->after.value, change->after.run_count);
    add_known(text, "delta", change_delta(change), has_delta(change));
    json_add_real(text, "percent", change_percent(change));
    if (change->before.run_count > 1 || change->after.run_count > 1) {
        add_runs(text, change);
        json_add_real(text, "p", p);
    }
    json_add_text(text, "verdict", change->verdict ? verdict_name(change->verdict) : NULL);
}

static void print_changes(struct text *text, const struct diff *diff)
{
    text_add(text, ",\n \"changes\": [");
    for (size_t i = 0; i < diff->changes.count; i++) {
        text_add(text, i ? ",\n  " : "\n  ");
        open_change(text, &diff->changes.items[i], change_p_value(&diff->changes.items[i]));
        text_add_char(text, '}');
        text_write(text, stdout);
    }
    text_add_char(text, ']');
}

static void print_limit(struct text *text, const struct checks *checks)
{
    text_add_char(text, '{');
    json_add_text(text, "limit", checks->limit->text);
    json_add_text(text, "verdict", verdict_name(worst_verdict(checks)));
    text_add(text, ", \"checks\": [");
    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];

        text_add(text, i ? ",\n   " : "\n   ");
        open_change(text, &check->change, check->p);
        add_known(text, "excess", check->excess, check->change.after.run_count);
        text_add_char(text, '}');
        text_write(text, stdout);
    }
    text_add(text, "]}");
}

void print_json(const struct diff *diff)
{
    struct text text = {0};

    text_add(&text, "{\"format\": \"ctr-diff\", \"version\": 1");
    json_add_time(&text, "before_time", diff->sides.before.time);
    json_add_time(&text, "after_time", diff->sides.after.time);
    print_changes(&text, diff);
    text_add(&text, ",\n \"limits\": [");
    for (size_t i = 0; i < diff->limits.count; i++) {
        text_add(&text, i ? ",\n  " : "\n  ");
        print_limit(&text, &diff->checks[i]);
    }
    text_add(&text, "],\n \"marks\": [");
    for (size_t i = 0; i < diff->marks.count; i++) {
        text_add(&text, i ? ",\n  " : "\n  ");
        json_add_mark(&text, &diff->marks.items[i]);
    }
    text_add(&text, "]}\n");
    text_write(&text, stdout);
    text_release(&text);
}
