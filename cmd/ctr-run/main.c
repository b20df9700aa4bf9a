/* ctr-run: runs a command, and reports what it and its descendants counted. */
#include "common/base/message.h"
#include "common/base/values.h"
#include "common/print/listing.h"
#include "common/query/options.h"
#include "common/spawn/signals.h"
#include "ctr-run/collector.h"
#include "ctr-run/save.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_REPEATS 10000

static struct request request;
static struct events events;
static struct output output = {
    .columns = series_columns,
    .default_columns = SERIES_COLUMNS,
    .formats = FORMATS_USUAL | 1U << FORMAT_PROMETHEUS,
};
static struct report report = {.events = &events, .filter = &request.filter};
static int64_t repeats = 1;

static int take_repeats(void *target, const char *value, struct ctr_error *error)
{
    return parse_integer(value, 1, MAX_REPEATS, target, error);
}

static const struct command_option options[] = {
    {'e', "event", "EVENT,...", "count kernel and hardware events", take_events, &events},
    {0, "stop-after", "EVENT=N", "kill the command once it has caused N events", take_stop_after,
     &events},
    {'r', "repeat", "N", "run it N times, and keep each run's values", take_repeats, &repeats},
    {0, "save", "FILE", "write a snapshot in place of the report", take_string, &report.save_path},
    {'s', "select", "SELECTOR", "only these series", take_selector, &request},
    FILTER_OPTIONS(&request),
    FORMAT_OPTIONS(&output, "table, tsv, json or prometheus"),
    COLUMN_OPTIONS(&output),
    SORT_OPTION(&output),
    {0},
};

static void prepare_report(const char *command)
{
    const char *program = getenv("CTR_PROGRAM");

    report.program = program && *program ? program : basename(command);
    if (!report.save_path || output.format_given || output.wanted_columns)
        report.output = &output;
    if (report.save_path)
        check_savable(report.save_path);
    output.file = stderr;
    output_prepare(&output);
}

/* Leaves the last run's outcome. */
static void run_repeatedly(char **command, struct outcome *outcome)
{
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);

    for (int64_t done = 1; !outcome->last; done++) {
        if (done > 1 && input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        run_command(command, &events, collector_directory(), outcome);
        outcome->last =
            done == repeats || outcome->status != 0 || outcome->stopped || signals_interrupted();
        if (outcome->last && done < repeats)
            warning("ended after run %d of %d", (int)done, (int)repeats);
        collector_submit(outcome);
    }
}

static int exit_status(const struct outcome *outcome)
{
    if (outcome->stopped)
        return EXIT_STOPPED;
    /* A shell leaves a loop on Ctrl-C only if its child died of the signal. */
    if (WIFSIGNALED(outcome->status))
        die_by_signal(WTERMSIG(outcome->status));
    return WEXITSTATUS(outcome->status);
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
    struct outcome outcome = {0};

    trouble_status = EXIT_FAILED;
    char **command = parse_options(&description, argc, argv);

    if (!*command)
        die("no command to run: see --help");
    prepare_report(*command);
    probe_events(&events);
    signals_hold();
    collector_start(&report);
    run_repeatedly(command, &outcome);
    return exit_status(&outcome);
}
