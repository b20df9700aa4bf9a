/* Turns the outcomes of runs into series. */
#include "common/spawn/measure/run_series.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "format/name.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Adds a series to the snapshot's last origin, and names it by its category and title. */
static void add_series(struct ctr_snapshot *snapshot, struct ctr_series draft, int64_t value)
{
    char name[CTR_MAX_NAME + 1];

    ctr_fold_name(name, draft.category, draft.title, NULL);
    draft.name = name;
    draft.origin = snapshot->last_origin;
    draft.reading.value = value;
    must(ctr_snapshot_add_series(snapshot, &draft));
}

static void add_usage(struct ctr_snapshot *snapshot, const struct run_outcome *outcome)
{
    const struct resource_usage *usage = &outcome->usage;
    const struct {
        enum ctr_kind kind;
        const char *title, *help;
        int64_t value;
    } rows[] = {
        {CTR_KIND_COUNTER, "Wall Time", "Nanoseconds from start to end", outcome->wall_time},
        {CTR_KIND_COUNTER, "CPU Time", "Nanoseconds on a CPU",
         usage->user_time + usage->system_time},
        {CTR_KIND_COUNTER, "User Time", "Nanoseconds in user mode", usage->user_time},
        {CTR_KIND_COUNTER, "System Time", "Nanoseconds in the kernel", usage->system_time},
        {CTR_KIND_GAUGE, "Peak Memory", "Most bytes resident in one process", usage->peak_memory},
    };

    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct ctr_series draft = {
            .kind = rows[i].kind, .category = "Run", .title = rows[i].title, .help = rows[i].help};

        add_series(snapshot, draft, rows[i].value);
    }
}

static double least_share(const struct run_outcome *outcomes, size_t count, size_t event)
{
    double share = 1;

    for (size_t i = 0; i < count; i++)
        if (outcomes[i].counts[event].share < share)
            share = outcomes[i].counts[event].share;
    return share;
}

static void add_event(struct ctr_snapshot *runs, const struct run_outcome *outcomes, size_t count,
                      const struct kernel_event *event, size_t index)
{
    const char *labels[] = {"mode", event->scope == SCOPE_USER ? "user" : "kernel", NULL};
    double share = least_share(outcomes, count, index);
    char help[64];
    struct ctr_series draft = {
        .kind = CTR_KIND_COUNTER,
        .category = "Perf",
        .title = event->name,
        .labels = event->scope == SCOPE_ALL ? NULL : labels,
        .help = help,
    };

    snprintf(help, sizeof(help), "%s, %s", event_is_clock(event) ? "Nanoseconds" : "Events",
             event->from_rusage ? "from getrusage" : "counted in full");
    if (share == 0) {
        snprintf(help, sizeof(help), "%s: not counted: the processor had no counter free",
                 event->name);
        must_succeed(ctr_snapshot_add_loss(
            runs, &(struct ctr_loss){CTR_LOSS_UNMEASURED, .name = draft.name, .detail = help}));
        return;
    }
    if (share < 1) {
        snprintf(help, sizeof(help), "Estimate, from %d%% of the time", (int)(share * 100));
        must_succeed(ctr_snapshot_warn(runs,
                                       "%s: an estimate: it had a counter for %d%% of the time",
                                       event->name, (int)(share * 100)));
    }
    for (size_t i = 0; i < count; i++)
        add_series(&runs[i], draft, outcomes[i].counts[index].value);
}

void add_run_series(struct ctr_snapshot *runs, const struct run_outcome *outcomes, size_t count,
                    const struct kernel_events *events, const char *program)
{
    struct ctr_origin draft = {
        .source = CTR_OWN_SOURCE, .program = program, .uid = getuid(), .state = CTR_STATE_EXITED};

    for (size_t i = 0; i < count; i++) {
        must(ctr_snapshot_add_origin(&runs[i], &draft));
        if (outcomes[i].is_timed)
            add_usage(&runs[i], &outcomes[i]);
        /* On every origin, so that choosing among programs cannot lose it. */
        ctr_each_origin(origin, &runs[i])
            origin->ending = outcomes[i].ending;
    }
    for (size_t i = 0; i < events->count; i++)
        add_event(runs, outcomes, count, &events->items[i], i);
}

bool is_run_series(const struct ctr_series *series)
{
    return strcmp(series->category, "Run") == 0 || strcmp(series->category, "Perf") == 0;
}
