/* ctr-trace: streams every span and mark of a process. */
#include "common/base/message.h"
#include "common/request/options.h"
#include "ctr-trace/print.h"
#include "ctr-trace/session.h"

static struct request request;

/* A batch goes out in one write, so a trace that is killed seldom ends within an event. */
static char buffer[512 * BATCH_SIZE];

static struct trace_session session = {
    .filter = &request.filter,
    .output = {.columns = event_columns,
               .default_columns = "TIME,PROGRAM,PID,TID,EVENT,DURATION,NAME",
               .formats = FORMATS_USUAL | 1U << FORMAT_CHROME},
    .remaining = INT64_MAX,
};

static const struct command_option options[] = {
    {'p', "pid", "PID", "the arenas that PID writes to", take_pid, &request},
    {'s', "select", "SELECTOR", "only the spans of these timers", take_selector, &request},
    {0, "exclude", "SELECTOR", "leave these timers out", take_exclude, &request},
    {'l', "label", "KEY=GLOB", "only timers with such a label", take_label, &request},
    {0, "longer-than", "DURATION", "only spans that took longer", take_duration,
     &session.options.longer_than},
    {'c', "count", "COUNT", "stop after so many spans and marks", take_count, &session.remaining},
    FORMAT_OPTIONS(&session.output, "table, tsv, json or chrome"),
    COLUMN_OPTIONS(&session.output),
    {0},
};

static const struct command command = {
    .usage = "[options] -p PID\n[options] [--] COMMAND [ARGUMENT...]",
    .summary = "Stream every span and mark of a process, or of a command and its descendants.",
    .options = options,
    .more_help = COLUMN_HELP(event_columns),
    .manual = "ctr-trace(1)",
    .runs_command = true,
};

int main(int argc, char **argv)
{
    char **operands = parse_options(&command, argc, argv);

    if (!*operands && !request.pids.count)
        die("nothing to trace: give -p PID, or a command");
    if (*operands && request.pids.count)
        die("%s: a command cannot go with -p; to choose timers, use -s SELECTOR", *operands);
    /* Writers record a span of exactly the length that they are given, and the option does not. */
    if (session.options.longer_than && session.options.longer_than < INT64_MAX)
        session.options.longer_than++;
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    session.output.file = stdout;
    output_prepare(&session.output);
    ctr_arena_guard();
    return finish(*operands ? follow_command(&session, operands)
                            : follow_processes(&session, request.pids.items, request.pids.count));
}
