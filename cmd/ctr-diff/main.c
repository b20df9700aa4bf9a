/* ctr-diff: compares two snapshots, times or commands, and holds the change against limits. */
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/print/report.h"
#include "common/request/options.h"
#include "ctr-diff/exec.h"
#include "ctr-diff/report.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_BROKEN 1
#define USUAL_AROUND (10 * MINUTE)
#define USUAL_COLUMNS "PROGRAM,NAME,BEFORE,AFTER,DELTA,PERCENT"

/* The sides are compared before they are grouped, so no answer is to be. */
static struct request request = {.adds_labels = true};
static struct diff diff = {.sides.request = &request};
static struct ctr_words before;
static struct exec_plan plan;
static const char *around;
static int64_t against;
static bool exec, demangle;
static struct output output = {
    .columns = change_columns,
    .default_columns = USUAL_COLUMNS,
    .formats = FORMATS_USUAL | 1U << FORMAT_MARKDOWN | 1U << FORMAT_JUNIT,
};

/* Takes the place of --to among the operands, which getopt keeps in order. */
static char divider[] = "to";

static int take_short_divider(void *target, const char *value, struct ctr_error *error)
{
    return ctr_fail(error, EINVAL, "must be written in full");
}

static const struct command_option options[] = {
    {0, "to", NULL, "stands between several BEFORE and several AFTER", take_short_divider},
    {'s', "select", "SELECTOR", "show these series or statistics", take_selector, &diff.selection},
    {0, "unchanged", NULL, "show what did not change too", take_flag, &diff.unchanged},
    {0, "only-limits", NULL, "show just what the limits check", take_flag, &diff.only_limits},
    {0, "limit", "LIMIT", "exit 1 unless this holds, as in 'alloc.*<=+5%'", take_limit,
     &diff.limits},
    {0, "limits", "FILE", "read limits, one a line", take_limits_file, &diff.limits},
    {0, "ignore-missing", NULL, "let series appear and vanish under a limit", take_flag,
     &diff.sides.ignore_missing},
    {0, "allow-failure", NULL, "judge runs that failed or were killed too", take_flag,
     &diff.sides.allow_failure},
    {0, "require-success", NULL, "a snapshot of a command that failed is trouble", take_flag,
     &diff.sides.require_success},
    {0, "demangle", NULL, "show C++ functions' names as in the source", take_flag, &demangle},
    {0, "exec", NULL, "BEFORE and AFTER are commands, to run in turns", take_flag, &exec},
    {0, "warmup", "N", "first run each N times, unmeasured", take_warmups, &plan.warmups},
    {'C', "directory", "DIR", "run the commands in DIR; twice for one each", take_directory, &plan},
    MEASURE_OPTIONS(&plan.measurement),
    REQUEST_OPTIONS(&request),
    SPAN_OPTIONS(&request),
    {0, "around", "TIME", "the 10m, or -w, after TIME against those before", take_string, &around},
    {0, "against", "DURATION", "the range against the same so long before", take_duration,
     &against},
    KIND_OPTION(&request),
    BY_OPTION(&request),
    EXPR_OPTION(&request),
    FORMAT_OPTIONS(&output, "table, tsv, json, markdown or junit"),
    COLUMN_OPTIONS(&output),
    SORT_OPTION(&output),
    {0},
};

static const struct command command = {
    .usage = "[options] BEFORE [AFTER]\n"
             "[options] BEFORE... --to AFTER...\n"
             "[options] -w DURATION [--against DURATION]\n"
             "[options] --around TIME\n"
             "[options] --exec 'BEFORE' 'AFTER'",
    .summary = "Compare two snapshots, times or commands, and check limits on the change.",
    .options = options,
    .more_help = COLUMN_HELP(change_columns),
    .manual = "ctr-diff(1)",
};

static char **parse_arguments(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (!strcmp(argv[i], "--to"))
            argv[i] = divider;
    return parse_options(&command, argc, argv);
}

/* Both come down to a range, and the same range some time earlier. */
static void take_ranges(void)
{
    struct period *period = &request.period;

    if (around && (against || period->typed.since || period->typed.until))
        die("--around places both ranges, so it cannot go with --against, --since or --until");
    if (around) {
        period->typed.since = around;
        if (!period->window)
            period->window = USUAL_AROUND;
        against = period->window;
    }
    if (against && !period_is_span(period))
        die("--against needs a range to compare, such as -w 1h");
    if (against)
        APPEND(&request.earlier, against);
}

static void take_files(char **operands)
{
    size_t paths = request.paths.count;

    while (*operands && *operands != divider)
        APPEND(&before, *operands++);
    if (*operands == divider) {
        operands++;
        if (!*operands)
            die("--to needs at least one file after it");
    } else if (before.count == 2 && !request.paths.count) {
        APPEND(&request.paths, before.items[1]);
        before.count = 1;
    } else if (before.count > 1) {
        die("%zu files: put --to between those before and those after", before.count);
    }
    for (; *operands; operands++) {
        if (*operands == divider)
            die("--to can be given only once");
        APPEND(&request.paths, *operands);
    }

    if (period_is_span(&request.period) && (before.count || request.paths.count > paths))
        die("a range of time takes no file, but for countd's store with -f");
    if (!period_is_span(&request.period) && !before.count)
        die("nothing to compare: name a file saved with ctr-ls --json, or give -w DURATION");
    if (period_is_span(&request.period) && diff.sides.require_success)
        die("--require-success is for files saved by ctr-run, and cannot go with a range of time");
    if (plan.warmups || plan.measurement.repeats || plan.measurement.allocations ||
        plan.measurement.instructions || plan.measurement.events.count || plan.directory_count)
        die("-r, -e, -C, --warmup, --allocations, --instructions and --stop-after are for running "
            "commands: add --exec");
}

static void take_commands(char **operands)
{
    if (!operands[0] || !operands[1] || operands[2] || operands[0] == divider ||
        operands[1] == divider)
        die("--exec takes two commands, each in quotes: 'BEFORE COMMAND' 'AFTER COMMAND'");
    if (period_is_span(&request.period) || request.paths.count || request.pids.count ||
        request.daemon || request.foreign)
        die("--exec reads only what its commands count: -w, --since, -f, -p, --daemon and "
            "--foreign cannot go with it");
    plan.lines[0] = operands[0];
    plan.lines[1] = operands[1];
    plan.filter = &request.filter;
    plan.allow_failure = diff.sides.allow_failure;
}

/* A pipe's columns never vary. People also get what runs and limits have to say. */
static void widen_columns(void)
{
    static struct text columns;

    text_add(&columns, USUAL_COLUMNS);
    if (diff.has_runs)
        text_add(&columns, exec ? ",LOW,HIGH" : ",BEFORE_SD,AFTER_SD,P");
    if (diff.limits.count)
        text_add(&columns, ",LIMIT");
    if (output.format != FORMAT_TSV)
        output.default_columns = columns.data;
    output_prepare(&output);
}

static void print_diff(void)
{
    widen_columns();
    sort_rows(&output, diff.changes.items, diff.changes.count, sizeof(struct change));
    if (output.format == FORMAT_JSON)
        print_json(&diff);
    else if (output.format == FORMAT_MARKDOWN)
        print_markdown(&output, &diff);
    else if (output.format == FORMAT_JUNIT)
        print_junit(&diff);
    else
        print_text(&output, &diff);
}

static int exit_status(enum verdict verdict)
{
    if (verdict == VERDICT_BROKEN)
        return EXIT_BROKEN;
    return verdict >= VERDICT_UNSURE ? EXIT_TROUBLE : EXIT_SUCCESS;
}

static void compare(void)
{
    sides_shape(&diff.sides);
    diff_compare(&diff);
}

/* Compares the two sides, prints the report, and returns the exit status. */
static int report(void)
{
    compare();
    if (demangle)
        demangle_diff(&diff);
    /* Trouble has the last word on what is wrong with the sides. */
    if (diff.verdict != VERDICT_TROUBLE) {
        report_warnings(&diff.sides.before);
        report_warnings(&diff.sides.increase);
        report_warnings(&diff.sides.after);
    }
    /* The verdict must outlive a reader such as head, which goes before the rows have ended. */
    signal(SIGPIPE, SIG_IGN);
    print_diff();
    bool unread = (fflush(stdout) || ferror(stdout)) && errno == EPIPE;
    int status = exit_status(diff.verdict);

    print_verdicts(&diff);
    diff_release(&diff);
    return unread ? status : finish(status);
}

static int report_runs(struct ctr_snapshot totals[MAX_GROUPS])
{
    sides_from_runs(&diff.sides, &plan, totals);
    return report();
}

static bool are_enough_runs(struct ctr_snapshot totals[MAX_GROUPS])
{
    sides_from_runs(&diff.sides, &plan, totals);
    compare();
    return diff_is_settled(&diff);
}

static enum sides_kind kind_of_sides(void)
{
    if (exec)
        return SIDES_PAIRED;
    if (period_is_span(&request.period))
        return against ? SIDES_RANGES : SIDES_ENDS;
    return request.paths.count ? SIDES_SAVED : SIDES_AGAINST_NOW;
}

int main(int argc, char **argv)
{
    char **operands = parse_arguments(argc, argv);

    take_ranges();
    request_complete(&request, NULL);
    if (request.rates || request.trends || request.earlier.count > (against != 0))
        die("-x: the two sides have no rate(), past() or time_to()");
    if (diff.sides.allow_failure && diff.sides.require_success)
        die("--allow-failure cannot go with --require-success");
    if (exec)
        take_commands(operands);
    else
        take_files(operands);
    if (output_format(&output) == FORMAT_JUNIT && !diff.limits.count)
        die("--format junit reports on limits: give --limit or --limits");
    output_prepare(&output);
    diff.sides.kind = kind_of_sides();
    diff.sides.has_limits = diff.limits.count > 0;
    if (exec) {
        plan.measurement.report = report_runs;
        plan.measurement.is_enough = are_enough_runs;
        return run_in_pairs(&plan);
    }
    sides_read(&diff.sides, &before);
    return report();
}
