/* Makes series of what a snapshot's origins and losses say. */
#include "common/format/prometheus/health.h"

#include "common/base/memory.h"

static void add(struct ctr_snapshot *snapshot, const struct ctr_origin *origin, enum ctr_kind kind,
                const char *name, const char *help, ctr_value value)
{
    struct ctr_series series = {
        .reading.value = value, .origin = origin, .name = name, .help = help, .kind = kind};

    must(ctr_snapshot_add_series(snapshot, &series));
}

static void add_program(struct ctr_snapshot *snapshot, const struct ctr_origin *origin)
{
    ctr_value unpublished = 0;

    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        unpublished += origin->unpublished[refusal];
    add(snapshot, origin, CTR_KIND_GAUGE, HEALTH_PREFIX "live_processes",
        "Processes of the program that are running", origin->live_processes);
    add(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "dead_processes",
        "Processes of the program that have ended without exit(), as by a signal",
        origin->dead_processes);
    add(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "unpublished_series",
        "Series that the program could not publish", unpublished);
    add(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "uncounted_series",
        "Series of the program for which countd had no room", origin->not_counted);
    add(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "lost_observations",
        "Observations and marks for which the program had no room", origin->lost);
}

void add_health_series(struct ctr_snapshot *snapshot)
{
    struct ctr_origin countd = {.program = "countd", .uid = CTR_UNKNOWN};

    ctr_each_origin(origin, snapshot)
        add_program(snapshot, origin);
    add(snapshot, must(ctr_snapshot_add_origin(snapshot, &countd)), CTR_KIND_GAUGE,
        HEALTH_PREFIX "warnings", "Reasons why some number of this scrape may be too low",
        snapshot->loss_count);
}
