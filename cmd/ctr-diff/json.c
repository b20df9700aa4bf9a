/* A diff as JSON. */
#include "ctr-diff/report.h"

#include "common/format/json.h"
#include "ctr-diff/noise.h"

static void add_runs(struct text *text, const struct change *change)
{
    json_add_value(text, "before_runs", change->before.run_count);
    json_add_value(text, "after_runs", change->after.run_count);
    json_add_real(text, "before_sd", side_spread(&change->before));
    json_add_real(text, "after_sd", side_spread(&change->after));
    if (change->pair_count) {
        json_add_real(text, "low", confidence_bound(change, DOWNWARDS));
        json_add_real(text, "high", confidence_bound(change, UPWARDS));
    }
}

/* Leaves the record open. p is that of the change, or of a limit's own test. */
static void open_change(struct text *text, const struct change *change, double p)
{
    text_add_char(text, '{');
    json_add_subject(text, change->series, change->statistic);
    if (change->is_total)
        json_add_text(text, "total", change->name);
    json_add_cell(text, "before", side_cell(change, &change->before));
    json_add_cell(text, "after", side_cell(change, &change->after));
    json_add_cell(text, "delta", delta_cell(change));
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

static void print_limit(struct text *text, const struct limit_result *result)
{
    text_add_char(text, '{');
    json_add_text(text, "limit", result->limit->text);
    json_add_text(text, "verdict", verdict_name(result->verdict));
    if (result->trouble)
        json_add_text(text, "trouble", result->trouble);
    text_add(text, ", \"checks\": [");
    for (size_t i = 0; i < result->checks.count; i++) {
        const struct limit_check *check = &result->checks.items[i];

        text_add(text, i ? ",\n   " : "\n   ");
        open_change(text, &check->change, check->p);
        if (check->change.after.run_count)
            json_add_cell(text, "excess", change_cell(&check->change, check->excess));
        else
            json_add_text(text, "excess", NULL);
        if (check->runs)
            json_add_value(text, "runs_past", check->runs_past);
        if (check->causes)
            json_add_causes(text, check->causes);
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
    json_add_text(&text, "verdict", diff->verdict ? verdict_name(diff->verdict) : NULL);
    print_changes(&text, diff);
    text_add(&text, ",\n \"limits\": [");
    for (size_t i = 0; i < diff->results.count; i++) {
        text_add(&text, i ? ",\n  " : "\n  ");
        print_limit(&text, &diff->results.items[i]);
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
