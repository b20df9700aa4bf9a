/* ctr-check: test(1) for counters. It is silent if every condition holds. */
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/print/report.h"
#include "common/request/options.h"
#include "common/request/rules.h"
#include "ctr-check/describe.h"
#include "ctr-check/nagios.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define EXIT_BREACH 1
#define POLLING_INTERVAL (50 * MILLISECOND)

static struct request request = {.adds_labels = true};
static struct alerts alerts;
static int64_t patience;
static bool total, verbose, json, nagios, has_warn;

static int take_rule(void *context, const char *text, const char *place, struct ctr_error *error)
{
    struct ctr_pool *pool = &request.filter.pool;
    struct alert *alert = must(ctr_pool_alloc(pool, sizeof(*alert)));

    *alert = (struct alert){.place = request_keep_text(&request, place)};
    if (parse_condition(pool, text, &alert->condition, error))
        return -EINVAL;
    APPEND(&alerts, alert);
    APPEND(&request.expressions, &alert->condition.left);
    APPEND(&request.expressions, &alert->condition.right);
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
    alerts.items[alerts.count - 1]->only_warns = true;
    has_warn = true;
    return 0;
}

static const struct command_option options[] = {
    SPAN_OPTIONS(&request),
    AT_OPTION(&request),
    {0, "total", NULL, "since countd first saw them, with ended processes", take_flag, &total},
    BY_OPTION(&request),
    {0, "across-programs", NULL, "add up all programs, not each apart", take_flag,
     &request.across_programs},
    {0, "sum", NULL, "add up a selector's matches, though names differ", take_flag,
     &request.several_names},
    {0, "conditions", "FILE", "read conditions, one a line", take_rules_file},
    {0, "wait", "DURATION", "try again until they hold, for so long", take_duration, &patience},
    {0, "nagios", NULL, "print and exit as a monitoring plugin does", take_flag, &nagios},
    {0, "warn", "CONDITION", "for --nagios: a breach of this is only a warning", take_warn},
    {'v', "verbose", NULL, "print the conditions that hold too", take_flag, &verbose},
    {'j', "json", NULL, "print an object a line", take_flag, &json},
    REQUEST_OPTIONS(&request),
    KIND_OPTION(&request),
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
    if (!alerts.count)
        die("expected a condition, in quotes, such as 'queue.length < 100'");
    if (has_warn && !nagios)
        die("--warn is for --nagios");
    if (nagios && json)
        die("--nagios and --json exclude each other");
    request_complete(&request, (char *[]){NULL});
    if (total)
        request_totals(&request);
}

static bool is_settled(const struct judgement *judgement, int result)
{
    if (result)
        return result != -EAGAIN;
    return count_findings(judgement, FINDING_HOLDS) == judgement->findings.count;
}

static int judge_patiently(struct judgement *judgement, struct ctr_error *error)
{
    int64_t deadline = monotonic_clock() + patience;
    int result = judge(judgement, &alerts, &request, error);

    while (!is_settled(judgement, result) && monotonic_clock() < deadline) {
        sleep_until(MIN(deadline, monotonic_clock() + POLLING_INTERVAL));
        judgement_release(judgement);
        result = judge(judgement, &alerts, &request, error);
    }
    return result;
}

/* A condition with no value holds, unless it is being waited for. Returns the exit status. */
static int print_findings(const struct judgement *judgement)
{
    struct text line = {0};
    int status = EXIT_SUCCESS;

    each_pointer(finding, judgement->findings) {
        bool failed =
            finding->state == FINDING_BREACH || (patience && finding->state == FINDING_NO_VALUE);

        if (failed)
            status = EXIT_BREACH;
        else if (!verbose)
            continue;
        if (json)
            json_add_finding(&line, finding);
        else
            text_add_finding(&line, judgement, finding);
        text_add_char(&line, '\n');
        text_write(&line, stdout);
    }
    text_release(&line);
    return is_incomplete(judgement) ? EXIT_TROUBLE : status;
}

int main(int argc, char **argv)
{
    /* Left for exit to free, which is quicker. */
    static struct judgement judgement;
    struct ctr_error error;

    read_command_line(argc, argv);
    int result = judge_patiently(&judgement, &error);

    if (nagios && result)
        die("%s", error.text);
    if (nagios)
        return finish(nagios_report(&judgement));
    report_outcome(&judgement.answer, result, &error);
    return finish(print_findings(&judgement));
}
