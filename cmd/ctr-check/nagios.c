/*
 * Writes a plugin's output, as the Monitoring Plugins' guidelines and Nagios's plugin API lay it
 * out:
 *
 *     COUNTERS STATE - the worst finding | as much performance data as fits
 *     each further breach or trouble, on a line of its own
 *     | the rest of the performance data
 */
#include "ctr-check/report.h"

#include "common/base/list.h"
#include "common/base/message.h"
#include "common/print/cell.h"

#include <math.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* With its newline. NRPE passes on no more. The summary leaves half of it for performance data. */
enum { LONGEST_STATUS_LINE = 1024, LONGEST_SUMMARY = 512 };

/* These numbers are the exit statuses. */
enum nagios_state { NAGIOS_OK, NAGIOS_WARNING, NAGIOS_CRITICAL, NAGIOS_UNKNOWN };

static const char *const state_names[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};

/* Adds a line's text, in which a | would start the performance data. */
static void add_plain(struct text *output, const char *text)
{
    for (; *text; text++) {
        if (*text == '|')
            text_add(output, "\\x7c");
        else
            text_add_char(output, *text);
    }
}

static void start_status_line(struct text *output, enum nagios_state state, const char *summary)
{
    text_printf(output, "COUNTERS %s - ", state_names[state]);
    add_plain(output, summary);
    if (output->length <= LONGEST_SUMMARY)
        return;
    while (output->length > LONGEST_SUMMARY - strlen("..."))
        text_erase_last(output);
    text_add(output, "...");
}

/* Findings go into the report, so the only message that comes here is that of a fatal error. */
static void print_unknown(const char *message)
{
    struct text output = {0};

    start_status_line(&output, NAGIOS_UNKNOWN, message);
    puts(output.data);
    text_release(&output);
}

void nagios_begin(void)
{
    trouble_status = NAGIOS_UNKNOWN;
    message_sink = print_unknown;
}

static enum nagios_state state_of(const struct finding *finding)
{
    if (finding->state < FINDING_BREACH)
        return NAGIOS_OK;
    if (finding->state == FINDING_TROUBLE || finding->is_doubted)
        return NAGIOS_UNKNOWN;
    return finding->alert->only_warns ? NAGIOS_WARNING : NAGIOS_CRITICAL;
}

/* Trouble with one condition must not hide that another is sure to be critical. */
static const enum nagios_state worst_first[] = {NAGIOS_CRITICAL, NAGIOS_UNKNOWN, NAGIOS_WARNING,
                                                NAGIOS_OK};

/* The values that raise no alert, or if it is inverted those that do. */
struct threshold {
    long double low, high;
    bool is_inverted;
};

/* One item of performance data. A warning and a critical condition are often about the same. */
struct performance_item {
    char *label;
    struct quantity value;
    struct threshold warning, critical;
};

struct performance_items {
    LIST(struct performance_item *) list; /* those of the worst findings first */
    void *index;                          /* by label, for tsearch() */
};

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct performance_item *)a)->label,
                  ((const struct performance_item *)b)->label);
}

static void free_item(void *item)
{
    free(((struct performance_item *)item)->label);
    free(item);
}

/* A label may hold any character but ' and =. */
static struct performance_item *find_item(struct performance_items *all, const struct group *group,
                                          const struct expression *side, struct quantity value)
{
    const struct threshold none = {-INFINITY, INFINITY};
    struct performance_item *fresh = allocate(1, sizeof(*fresh));
    struct text label = {0};

    text_add_group(&label, group);
    if (label.length)
        text_add_char(&label, ' ');
    text_add_printable(&label, side->text);
    for (char *mark = label.data; (mark = strpbrk(mark, "'=|"));)
        *mark = *mark == '=' ? ':' : '_';
    *fresh = (struct performance_item){label.data, value, none, none};
    struct performance_item **found = must(tsearch(fresh, &all->index, compare_labels));

    if (*found == fresh)
        APPEND(&all->list, fresh);
    else
        free_item(fresh);
    return *found;
}

/* What is measured is the side that names series, and the other is its threshold. */
static void measure(struct performance_items *all, const struct finding *finding)
{
    const struct condition *condition = &finding->alert->condition;
    bool is_left = condition->left.terms != NULL;
    struct performance_item *item =
        find_item(all, finding->group, is_left ? &condition->left : &condition->right,
                  is_left ? finding->left : finding->right);
    struct threshold *threshold = finding->alert->only_warns ? &item->warning : &item->critical;
    long double bound = is_left ? finding->right.value : finding->left.value;

    if (!isfinite(bound) || threshold->is_inverted)
        return;
    if (condition->relation == EXACTLY || condition->relation == OTHER_THAN)
        *threshold = (struct threshold){bound, bound, condition->relation == OTHER_THAN};
    else if ((condition->relation == AT_MOST) == is_left)
        threshold->high = MIN(threshold->high, bound);
    else
        threshold->low = MAX(threshold->low, bound);
}

/* Times are in seconds. */
static void add_number(struct text *text, long double value, bool is_time)
{
    struct cell cell =
        number_cell(quantity_number((struct quantity){is_time ? value / SECOND : value}));

    text_add_cell(text, &cell, false, true);
}

static void add_threshold(struct text *text, struct threshold threshold, bool is_time)
{
    text_add_char(text, ';');
    if ((isinf(threshold.low) && isinf(threshold.high)) || threshold.low > threshold.high)
        return;
    if (threshold.is_inverted)
        text_add_char(text, '@');
    if (isinf(threshold.low))
        text_add_char(text, '~');
    else
        add_number(text, threshold.low, is_time);
    text_add_char(text, ':');
    if (!isinf(threshold.high))
        add_number(text, threshold.high, is_time);
}

/* U is no value. */
static void add_item(struct text *text, const struct performance_item *item)
{
    bool is_time = item->value.time_power == 1;

    text_printf(text, " '%s'=", item->label);
    if (isfinite(item->value.value)) {
        add_number(text, item->value.value, is_time);
        text_add(text, is_time ? "s" : "");
    } else {
        text_add_char(text, 'U');
    }
    add_threshold(text, item->warning, is_time);
    add_threshold(text, item->critical, is_time);
    while (text->data[text->length - 1] == ';')
        text_erase_last(text);
}

static void add_items(struct text *status_line, struct text *further,
                      const struct performance_items *all)
{
    struct text piece = {0}, *target = status_line;
    const char *opening = " |";

    each_item(item, all->list) {
        text_clear(&piece);
        add_item(&piece, item);
        if (target == status_line &&
            status_line->length + strlen(opening) + piece.length >= LONGEST_STATUS_LINE) {
            target = further;
            opening = "|";
        }
        text_printf(target, "%s%s%s", opening, piece.data, target == further ? "\n" : "");
        opening = "";
    }
    text_release(&piece);
}

/* The first that is described is the status line's summary. */
static void describe(struct text *status_line, struct text *further,
                     const struct judgement *judgement, const struct finding *finding)
{
    struct text line = {0};

    text_add_finding(&line, judgement, finding);
    if (status_line->length) {
        add_plain(further, line.data);
        text_add_char(further, '\n');
    } else {
        start_status_line(status_line, state_of(finding), line.data);
    }
    text_release(&line);
}

int nagios_report(const struct judgement *judgement)
{
    enum nagios_state state = NAGIOS_OK;
    struct text status_line = {0}, further = {0};
    struct performance_items items = {0};

    for (size_t i = 0; i < LENGTH(worst_first); i++) {
        /* A condition's trouble comes before the breaches that it puts in doubt. */
        for (int doubted = 0; doubted < 2; doubted++) {
            each_pointer(finding, judgement->findings) {
                if (state_of(finding) != worst_first[i] || finding->is_doubted != doubted)
                    continue;
                if (!status_line.length)
                    state = worst_first[i];
                if (worst_first[i] != NAGIOS_OK && !repeats_trouble(judgement, finding))
                    describe(&status_line, &further, judgement, finding);
                if (finding->group)
                    measure(&items, finding);
            }
        }
    }
    if (state == NAGIOS_OK)
        start_status_line(&status_line, state,
                          worst_state(judgement) == FINDING_PENDING
                              ? "no condition has failed for long enough"
                              : "every condition holds");
    add_items(&status_line, &further, &items);
    text_add_char(&status_line, '\n');
    text_write(&status_line, stdout);
    text_write(&further, stdout);
    text_release(&status_line);
    text_release(&further);
    tdestroy(items.index, free_item);
    free(items.list.items);
    return state;
}
