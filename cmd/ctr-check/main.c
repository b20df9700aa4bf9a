/* ctr-check: test(1) for counters. It is silent if every condition holds. */
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/request/options.h"
#include "common/request/rules.h"
#include "ctr-check/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define EXIT_BREACH 1
#define POLLING_INTERVAL (50 * MILLISECOND)

static struct check check = {.request = {.adds_labels = true, .for_verdict = true}};
static const char *state_path;
static int64_t patience;
static bool total, verbose, json, nagios, has_warn;

static int take_rule(void *context, const char *text, const char *place, struct ctr_error *error)
{
    struct ctr_pool *pool = &check.request.filter.pool;
    struct alert *alert = must(ctr_pool_alloc(pool, sizeof(*alert)));

    *alert = (struct alert){.place = request_keep_text(&check.request, place)};
    if (parse_condition(pool, text, &alert->condition, error))
        return -EINVAL;
    APPEND(&check.alerts, alert);
    APPEND(&check.request.expressions, &alert->condition.left);
    APPEND(&check.request.expressions, &alert->condition.right);
    return 0;
}

static int take_rules_file(void *target, const char *path, struct ctr_error *error)
{
    return read_rules_file(path, "condition", take_rule, NULL, error);
}

static int take_warn(void *target, const char *text, struct ctr_error *error)
{
    if (take_rule(NULL, text, "", error))
        return -EINVAL;
    check.alerts.items[check.alerts.count - 1]->only_warns = true;
    has_warn = true;
    return 0;
}

static const struct command_option options[] = {
    SPAN_OPTIONS(&check.request),
    AT_OPTION(&check.request),
    {0, "total", NULL, "since countd first saw them, with ended processes", take_flag, &total},
    BY_OPTION(&check.request),
    {0, "across-programs", NULL, "add up all programs, not each apart", take_flag,
     &check.request.across_programs},
    {0, "sum", NULL, "add up a selector's matches, though names differ", take_flag,
     &check.request.several_names},
    {0, "conditions", "FILE", "read conditions, one a line", take_rules_file},
    {0, "wait", "DURATION", "try again until they hold, for so long", take_duration, &patience},
    {0, "for", "DURATION", "report only a breach that has lasted so long", take_duration,
     &check.lasting},
    {0, "state", "FILE", "print only what has changed since the last run", take_string,
     &state_path},
    {0, "allow-failure", NULL, "judge a saved run though its command failed", take_flag,
     &check.allow_failure},
    {0, "nagios", NULL, "print and exit as a monitoring plugin does", take_flag, &nagios},
    {0, "warn", "CONDITION", "for --nagios: a breach of this is only a warning", take_warn},
    {'v', "verbose", NULL, "print the conditions that hold too", take_flag, &verbose},
    {'j', "json", NULL, "print an object a line", take_flag, &json},
    REQUEST_OPTIONS(&check.request),
    KIND_OPTION(&check.request),
    {0},
};

static void read_command_line(int argc, char **argv)
{
    static const struct command command = {
        .usage = "[options] CONDITION...",
        .summary = "Check conditions on counters, such as 'queue.length < 100'.",
        .options = options,
        .manual = "ctr-check(1)",
    };
    struct ctr_error error;

    /* A monitoring system must hear of a mistake in the options, wherever --nagios stands. */
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "--nagios"))
            nagios_begin();
    char **conditions = parse_options(&command, argc, argv);

    if (nagios)
        nagios_begin();
    for (; *conditions; conditions++)
        if (take_rule(NULL, *conditions, "", &error))
            die("condition '%.200s': %s", *conditions, error.text);
    if (!check.alerts.count)
        die("expected a condition, in quotes, such as 'queue.length < 100'");
    if (has_warn && !nagios)
        die("--warn is for --nagios");
    if (nagios && json)
        die("--nagios and --json exclude each other");
    if (state_path && (nagios || verbose || patience))
        die("--state prints only changes, so it excludes --nagios, --verbose and --wait");
    check.needs_value = patience > 0;
    request_complete(&check.request, (char *[]){NULL});
    /* Only countd's totals have a past, with which --for could compare the present. */
    if (total || (check.lasting && check.request.type == REQUEST_PRESENT))
        request_totals(&check.request);
}

static void judge_patiently(struct judgement *judgement)
{
    int64_t deadline = monotonic_clock() + patience;

    judge(judgement, &check);
    while (worst_state(judgement) != FINDING_HOLDS && !judgement->is_hopeless &&
           monotonic_clock() < deadline) {
        sleep_until(MIN(deadline, monotonic_clock() + POLLING_INTERVAL));
        judgement_release(judgement);
        judge(judgement, &check);
    }
}

/* Trouble goes to stderr, and as JSON to stdout too. */
static void print_findings(const struct judgement *judgement)
{
    struct text line = {0};

    each_pointer(finding, judgement->findings) {
        if (finding->state < FINDING_BREACH && !verbose)
            continue;
        if (finding->state == FINDING_TROUBLE && !repeats_trouble(judgement, finding)) {
            text_add_finding(&line, judgement, finding);
            warning("%s", line.data);
            text_clear(&line);
        }
        if (json)
            json_add_finding(&line, finding);
        else if (finding->state != FINDING_TROUBLE)
            text_add_finding(&line, judgement, finding);
        else
            continue;
        text_add_char(&line, '\n');
        text_write(&line, stdout);
    }
    text_release(&line);
}

/*
 * What is merely worth knowing, such as an edge that moved to a sample, would make cron send mail.
 * But it may say why there is no answer at all.
 */
static void print_warnings(const struct judgement *judgement)
{
    const struct ctr_warning *each = answer_values(&judgement->answer)->warnings;

    for (; each && (verbose || judgement->is_hopeless); each = each->next)
        warning("%s", each->text);
}

int main(int argc, char **argv)
{
    /* Left for exit to free, which is quicker. */
    static struct judgement judgement;
    struct state_file state;

    read_command_line(argc, argv);
    if (state_path) {
        state_open(&state, state_path);
        check.had_failures = state.failures.count > 0;
    }
    judge_patiently(&judgement);
    if (nagios)
        return finish(nagios_report(&judgement));
    if (state_path) {
        state_report(&state, &judgement, json);
    } else {
        print_warnings(&judgement);
        print_findings(&judgement);
    }
    if (worst_state(&judgement) == FINDING_TROUBLE)
        return finish(EXIT_TROUBLE);
    return finish(worst_state(&judgement) == FINDING_BREACH ? EXIT_BREACH : EXIT_SUCCESS);
}
