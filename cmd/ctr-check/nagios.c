/* Writes a plugin's output: "STATE - summary | performance data", and then further lines. */
#include "ctr-check/nagios.h"

#include "common/base/list.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/loss.h"
#include "ctr-check/describe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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
}

/* Warnings go into the report, so the only message that comes here is that of a fatal error. */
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
    if (finding->state != FINDING_BREACH)
        return NAGIOS_OK;
    return finding->alert->only_warns ? NAGIOS_WARNING : NAGIOS_CRITICAL;
}

/* The side that names series, and its value. */
static const struct expression *measured_side(const struct finding *finding, struct quantity *value)
{
    const struct condition *condition = &finding->alert->condition;

    *value = condition->left.terms ? finding->left : finding->right;
    return condition->left.terms ? &condition->left : &condition->right;
}

/* A label may hold any character but ' and =. Times are in seconds, and U is no value. */
static void add_measurement(struct text *data, const struct finding *finding)
{
    struct text label = {0};
    struct quantity value;
    char number[NUMBER_SIZE];

    text_add(&label, " '");
    text_add_group(&label, finding->group);
    if (label.length > 2)
        text_add_char(&label, ' ');
    text_add_printable(&label, measured_side(finding, &value)->text);
    for (char *mark = label.data + 2; (mark = strpbrk(mark, "'=|"));)
        *mark = *mark == '=' ? ':' : '_';
    text_add(&label, "'=");
    /* A warning and a critical condition are usually about the same number. */
    if (!strstr(data->data, label.data)) {
        bool is_time = value.time_power == 1;

        text_add(data, label.data);
        if (isfinite(value.value))
            text_printf(data, "%s%s",
                        format_real(number, (double)(is_time ? value.value / SECOND : value.value)),
                        is_time ? "s" : "");
        else
            text_add_char(data, 'U');
    }
    text_release(&label);
}

static void add_further_lines(struct text *output, const struct judgement *judgement,
                              const struct finding *headline)
{
    struct text line = {0};

    each_pointer(finding, judgement->findings) {
        if (finding->state != FINDING_BREACH || finding == headline)
            continue;
        text_clear(&line);
        text_add_finding(&line, judgement, finding);
        add_plain(output, line.data);
        text_add_char(output, '\n');
    }
    for (const struct ctr_warning *each = answer_values(&judgement->answer)->warnings; each;
         each = each->next) {
        text_clear(&line);
        text_add_printable(&line, each->text);
        add_plain(output, line.data);
        text_add_char(output, '\n');
    }
    ctr_each_loss(loss, answer_values(&judgement->answer)) {
        struct text sentence = {0};

        text_add_loss(&sentence, loss);
        text_clear(&line);
        text_add_printable(&line, sentence.data);
        add_plain(output, line.data);
        text_add_char(output, '\n');
        text_release(&sentence);
    }
    text_release(&line);
}

int nagios_report(const struct judgement *judgement)
{
    const struct finding *worst = NULL;
    enum nagios_state state = NAGIOS_OK;
    struct text output = {0}, summary = {0}, data = {0};

    text_add(&data, " |");
    each_pointer(finding, judgement->findings) {
        add_measurement(&data, finding);
        if (state_of(finding) > state) {
            state = state_of(finding);
            worst = finding;
        }
    }
    if (is_incomplete(judgement)) {
        state = NAGIOS_UNKNOWN;
        worst = NULL;
        text_add(&summary, "some counts are incomplete");
    } else if (worst) {
        text_add_finding(&summary, judgement, worst);
    } else {
        text_add(&summary, "every condition holds");
    }
    start_status_line(&output, state, summary.data);
    text_printf(&output, "%s\n", data.data);
    add_further_lines(&output, judgement, worst);
    text_write(&output, stdout);
    text_release(&output);
    text_release(&summary);
    text_release(&data);
    return state;
}
