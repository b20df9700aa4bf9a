/* ctr-run: runs a command, and reports what it and its descendants counted. */
#include "common/base/message.h"
#include "common/base/values.h"
#include "common/print/listing.h"
#include "common/query/options.h"
#include "common/query/query.h"
#include "common/spawn/measure/collector.h"
#include "common/spawn/signals.h"
#include "ctr-run/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_REPEATS 10000

static struct request request;
static struct output output = {
    .columns = series_columns,
    .default_columns = SERIES_COLUMNS,
    .formats = FORMATS_USUAL | 1U << FORMAT_PROMETHEUS,
};
static struct measurement measurement = {.filter = &request.filter};
static const char *save_path;
static bool printing;
static int64_t repeats = 1;

static int take_repeats(void *target, const char *value, struct ctr_error *error)
{
    return parse_integer(value, 1, MAX_REPEATS, target, error);
}

static const struct command_option options[] = {
    {'e', "event", "EVENT,...", "count kernel and hardware events", take_events,
     &measurement.events},
    {0, "stop-after", "EVENT=N", "kill the command once it has caused N events", take_stop_after,
     &measurement.events},
    {'r', "repeat", "N", "run it N times, and keep each run's values", take_repeats, &repeats},
    {0, "save", "FILE", "write a snapshot in place of the report", take_string, &save_path},
    {'s', "select", "SELECTOR", "only these series", take_selector, &request},
    FILTER_OPTIONS(&request),
    FORMAT_OPTIONS(&output, "table, tsv, json or prometheus"),
    COLUMN_OPTIONS(&output),
    SORT_OPTION(&output),
    {0},
};

static void report(struct ctr_snapshot *totals)
{
    warn_unpublished(totals);
    if (!totals->series_count)
        warning("no series matched");
    if (save_path)
        save_snapshot(totals, save_path);
    if (!printing)
        return;
    print_selected(&output, totals, &request.filter.selectors);
    if ((fflush(output.file) != 0 || ferror(output.file)) && errno != EPIPE)
        die("cannot write the report: %s", strerror(errno));
}

static void prepare_report(const char *command)
{
    const char *program = getenv("CTR_PROGRAM");

    measurement.program = program && *program ? program : basename(command);
    measurement.report = report;
    printing = !save_path || output.format_given || output.wanted_columns;
    if (save_path)
        check_savable(save_path);
    output.file = stderr;
    output_prepare(&output);
}

/* Leaves the last run's outcome. */
static void run_repeatedly(char **command, struct run_outcome *outcome)
{
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);

    for (int64_t done = 1;; done++) {
        collector_run(&measurement, (struct child){.command = command}, outcome);
        if (done == repeats)
            return;
        if (outcome->status != 0 || outcome->stopped || signals_interrupted()) {
            warning("ended after run %d of %d", (int)done, (int)repeats);
            return;
        }
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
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
    struct run_outcome outcome = {0};

    trouble_status = EXIT_FAILED;
    char **command = parse_options(&description, argc, argv);

    if (!*command)
        die("no command to run: see --help");
    prepare_report(*command);
    collector_start(&measurement);
    run_repeatedly(command, &outcome);
    collector_finish();
    return outcome.stopped ? EXIT_STOPPED : pass_on_status(outcome.status);
}
