/* A PCP memory-mapped value, through its fastest call. It needs $PCP_TMP_DIR/mmv. */
#include <err.h>
#include <pcp/pmapi.h>

#include <pcp/mmv_stats.h>

#include "contest.h"

static void *mapping;
static pmAtomValue *value;

__attribute__((constructor)) static void publish(void)
{
    mmv_registry_t *registry = mmv_stats_registry("bench", 1, 0);
    pmUnits units = MMV_UNITS(0, 0, 1, 0, 0, PM_COUNT_ONE);

    mmv_stats_add_metric(registry, "turns", 1, MMV_TYPE_U64, MMV_SEM_COUNTER, units, 0, "Turns",
                         "Turns of the loop");
    mapping = mmv_stats_start(registry);
    value = mmv_lookup_value_desc(mapping, "turns", NULL);
    if (!value)
        err(2, "cannot publish a memory-mapped value");
}

CONTESTANT(mmv, "pcp-mmv", mmv_inc(mapping, value), value->ll);
