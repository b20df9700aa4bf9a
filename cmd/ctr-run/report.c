/* Puts the runs together, and saves or prints the result. */
#include "ctr-run/report.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/print/listing.h"
#include "common/query/query.h"
#include "ctr-run/own.h"
#include "ctr-run/save.h"
#include "ctr-run/totals.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <string.h>

static void assemble(const struct report *report, struct ctr_snapshot *snapshot)
{
    struct ctr_snapshot *runs = report->runs.items;
    size_t count = report->runs.count;

    add_own_series(runs, report->outcomes.items, count, report->events, report->program);
    for (size_t i = 0; i < count; i++) {
        ctr_snapshot_filter(&runs[i], report->filter);
        must_succeed(ctr_snapshot_merge(&runs[i], CTR_BY_PROGRAM));
    }
    join_runs(snapshot, runs, count);
    snapshot->time = wall_clock();
}

static void print_report(const struct report *report, struct ctr_snapshot *snapshot)
{
    FILE *file = report->output->file;

    print_selected(report->output, snapshot, &report->filter->selectors);
    if ((fflush(file) != 0 || ferror(file)) && errno != EPIPE)
        die("cannot write the report: %s", strerror(errno));
}

void report_write(struct report *report)
{
    struct ctr_snapshot snapshot = {0};

    assemble(report, &snapshot);
    warn_unpublished(&snapshot);
    if (!snapshot.series_count)
        warning("no series matched");
    if (report->save_path)
        save_snapshot(&snapshot, report->save_path);
    if (report->output)
        print_report(report, &snapshot);
    ctr_snapshot_release(&snapshot);
}
