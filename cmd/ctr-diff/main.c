/* ctr-diff: shows what changed between two snapshots, and holds that against limits. */
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/query/options.h"
#include "ctr-diff/report.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_BROKEN 1
#define USUAL_COLUMNS "PROGRAM,NAME,BEFORE,AFTER,DELTA,PERCENT"

static struct diff diff;
static struct request request;
static struct ctr_words before;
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
    {0, "limit", "LIMIT", "exit 1 unless this holds, as in 'alloc.*<=+5%'", take_limit,
     &diff.limits},
    {0, "limits", "FILE", "read limits, one a line", take_limits_file, &diff.limits},
    {0, "ignore-missing", NULL, "let series appear and vanish under a limit", take_flag,
     &diff.ignore_missing},
    REQUEST_OPTIONS(&request),
    PERIOD_OPTIONS(&request),
    FORMAT_OPTIONS(&output, "table, tsv, json, markdown or junit"),
    COLUMN_OPTIONS(&output),
    SORT_OPTION(&output),
    {0},
};

static const struct command command = {
    .usage = "[options] BEFORE [AFTER]\n"
             "[options] BEFORE... --to AFTER...\n"
             "[options] -w DURATION",
    .summary = "Show what changed between two snapshots, or since one, and check limits on it.",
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

static void take_operands(char **operands)
{
    for (; *operands && *operands != divider; operands++)
        APPEND(&before, *operands);
    if (!*operands && before.count == 2 && !request.paths.count)
        APPEND(&request.paths, before.items[--before.count]);
    else if (!*operands && before.count > 1)
        die("%zu files: put --to between those before and those after", before.count);
    else if (*operands && !*++operands)
        die("--to needs at least one file after it");
    for (; *operands; operands++) {
        if (*operands == divider)
            die("--to can be given only once");
        APPEND(&request.paths, *operands);
    }
}

static void check_arguments(void)
{
    if (request.period.window && (before.count || request.paths.count))
        die("-w compares now with the past, and takes no file");
    if (!request.period.window && !before.count)
        die("nothing to compare: name a file saved with ctr-ls --json, or give -w DURATION");
    if (output_format(&output) == FORMAT_JUNIT && !diff.limits.count)
        die("--format junit reports on limits: give --limit or --limits");
}

/* A pipe's columns never vary. People also get what runs and limits have to say. */
static void widen_columns(void)
{
    static const char *const choices[] = {
        USUAL_COLUMNS,
        USUAL_COLUMNS ",LIMIT",
        USUAL_COLUMNS ",BEFORE_SD,AFTER_SD,P",
        USUAL_COLUMNS ",BEFORE_SD,AFTER_SD,P,LIMIT",
    };

    if (output.format != FORMAT_TSV)
        output.default_columns = choices[2 * diff.has_runs + !!diff.limits.count];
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

/* Says on stderr which series are past a limit, and gives the exit status. */
static int report_limits(void)
{
    struct text text = {0};
    int status = EXIT_SUCCESS;

    for (const struct checks *checks = diff.checks; checks < diff.checks + diff.limits.count;
         checks++) {
        for (size_t i = 0; i < checks->count; i++) {
            enum verdict verdict = checks->items[i].change.verdict;

            if (verdict == VERDICT_HELD)
                continue;
            text_clear(&text);
            text_add_check(&text, &checks->items[i]);
            warning("%s'%s' %s: %s", checks->limit->place, checks->limit->text,
                    verdict == VERDICT_BROKEN ? "is broken" : "holds", text.data);
            status = verdict == VERDICT_BROKEN ? EXIT_BROKEN : status;
        }
    }
    text_release(&text);
    return status;
}

int main(int argc, char **argv)
{
    take_operands(parse_arguments(argc, argv));
    check_arguments();
    request_complete(&request, NULL);
    output_prepare(&output);
    sides_read(&diff.sides, &before, &request, diff.limits.count);
    diff_compare(&diff);
    /* The verdict must outlive a reader such as head, which goes before the rows have ended. */
    signal(SIGPIPE, SIG_IGN);
    print_diff();
    bool unread = (fflush(stdout) || ferror(stdout)) && errno == EPIPE;
    int status = report_limits();

    diff_release(&diff);
    return unread ? status : finish(status);
}
