/* ctr-run: runs a command, and reports what it and its descendants counted. */
#include "common/base/draft.h"
#include "common/base/message.h"
#include "common/format/json.h"
#include "common/print/listing.h"
#include "common/print/report.h"
#include "common/request/options.h"
#include "common/spawn/child.h"
#include "common/spawn/measure/collector.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static struct request request;
static struct output output = {
    .columns = series_columns,
    .default_columns = SERIES_COLUMNS,
    .formats = FORMATS_USUAL | 1U << FORMAT_PROMETHEUS,
};
static struct measurement measurement = {.repeats = 1, .filter = &request.filter};
static const char *save_path;
static bool printing;

static const struct command_option options[] = {
    MEASURE_OPTIONS(&measurement),
    {0, "save", "FILE", "write a snapshot in place of the report", take_string, &save_path},
    {'s', "select", "SELECTOR", "only these series", take_selector, &request},
    FILTER_OPTIONS(&request),
    FORMAT_OPTIONS(&output, "table, tsv, json or prometheus"),
    COLUMN_OPTIONS(&output),
    SORT_OPTION(&output),
    {0},
};

static int report(struct ctr_snapshot *totals)
{
    report_warnings(totals);
    if (!totals->series_count)
        warning("no series matched");
    if (save_path) {
        struct file_draft draft;

        file_draft_open(&draft, save_path, 0666);
        print_snapshot_json(totals, draft.file);
        file_draft_commit(&draft);
    }
    if (!printing)
        return 0;
    struct answer answer = {.present = *totals};

    print_answer(&output, &answer, &request.filter.selectors);
    *totals = answer.present;
    if ((fflush(output.file) != 0 || ferror(output.file)) && errno != EPIPE)
        die("cannot write the report: %s", strerror(errno));
    return 0;
}

static void prepare_report(void)
{
    measurement.report = report;
    printing = !save_path || output.format_given || output.wanted_columns;
    if (save_path)
        check_savable(save_path);
    /* Standard output is then the snapshot alone. */
    if (save_path && is_stdout(save_path))
        measurement.child.output = STDERR_FILENO;
    output.file = stderr;
    output_prepare(&output);
}

/* Returns how the last run ended. */
static struct ctr_ending run_repeatedly(void)
{
    for (int done = 1;; done++) {
        struct ctr_ending ending = collector_run(&measurement, 0, false);

        if (done == measurement.repeats)
            return ending;
        if (ending.type != CTR_ENDING_SUCCEEDED || signals_interrupted()) {
            warning("ended after run %d of %d", done, (int)measurement.repeats);
            return ending;
        }
    }
}

int main(int argc, char **argv)
{
    static const struct command description = {
        .usage = "[options] [--] COMMAND [ARGUMENT...]",
        .summary = "Run a command, and report what it and its descendants counted.",
        .options = options,
        .more_help = COLUMN_HELP(series_columns),
        .manual = "ctr-run(1)",
        .runs_command = true,
    };

    trouble_status = EXIT_FAILED;
    char **command = parse_options(&description, argc, argv);

    if (!*command)
        die("no command to run: see --help");
    prepare_report();
    measurement.commands[0] = command;
    collector_start(&measurement);
    struct ctr_ending ending = run_repeatedly();

    collector_finish();
    if (ending.type == CTR_ENDING_KILLED)
        die_by_signal(ending.code);
    return ending.type == CTR_ENDING_STOPPED ? EXIT_STOPPED : ending.code;
}
