/* Defines the series of health, and makes them from origins. */
#include "common/request/health.h"

#include "common/base/list.h"

#include <string.h>

static const char *const no_labels[] = {NULL};

#define HEALTH(of_kind, folded, with_title, with_help)                                             \
    {                                                                                              \
        .name = "health." folded, .labels = no_labels, .category = "Health",                       \
        .title = (with_title), .help = (with_help), .kind = (of_kind)                              \
    }

const struct ctr_series health_series[HEALTH_SERIES] = {
    [HEALTH_LIVE] =
        HEALTH(CTR_KIND_GAUGE, "live_processes", "Live Processes", "Processes that are running"),
    [HEALTH_STARTED] = HEALTH(CTR_KIND_COUNTER, "started_processes", "Started Processes",
                              "Processes that have started"),
    [HEALTH_DEAD] = HEALTH(CTR_KIND_COUNTER, "dead_processes", "Dead Processes",
                           "Processes that have ended without exit(), as by a signal"),
};

enum health health_named(const char *name)
{
    enum health health = 0;

    while (health < HEALTH_SERIES && strcmp(health_series[health].name, name) != 0)
        health++;
    return health;
}

static bool names(const struct ctr_selectors *selectors, enum health health)
{
    each_pointer(selector, *selectors)
        if (strcmp(selector->glob, health_series[health].name) == 0)
            return true;
    return false;
}

bool filter_wants_health(const struct ctr_filter *filter, enum health health)
{
    return (names(&filter->selectors, health) || names(&filter->needed, health)) &&
           ctr_filter_wants(filter, &health_series[health]);
}

bool filter_wants_any_health(const struct ctr_filter *filter)
{
    for (enum health health = 0; health < HEALTH_SERIES; health++)
        if (filter_wants_health(filter, health))
            return true;
    return false;
}

/* A snapshot that was saved with such a selector has them already, and so may countd's answer. */
static bool has_series(const struct ctr_snapshot *snapshot, const struct ctr_origin *origin,
                       enum health health)
{
    ctr_each_series(series, snapshot)
        if (series->origin == origin && strcmp(series->name, health_series[health].name) == 0)
            return true;
    return false;
}

static void add_health(struct ctr_snapshot *snapshot, const struct ctr_origin *origin,
                       enum health health, int64_t value)
{
    struct ctr_series series = health_series[health];

    series.origin = origin;
    series.reading.value = value;
    if (!has_series(snapshot, origin, health))
        must(ctr_snapshot_add_series(snapshot, &series));
}

/* A lasting arena is no process. An origin with no arena has numbers only if it is countd's. */
void add_health_of_origins(struct ctr_snapshot *snapshot, const struct ctr_filter *filter)
{
    bool wants_live = filter_wants_health(filter, HEALTH_LIVE);
    bool wants_dead = filter_wants_health(filter, HEALTH_DEAD) && !snapshot->window;

    ctr_each_origin(origin, snapshot) {
        bool has_numbers = origin->live_processes || origin->dead_processes;

        if (wants_live && *origin->arena && !origin->lasting)
            add_health(snapshot, origin, HEALTH_LIVE, origin->state == CTR_STATE_LIVE);
        else if (wants_live && has_numbers)
            add_health(snapshot, origin, HEALTH_LIVE, origin->live_processes);
        if (wants_dead && has_numbers)
            add_health(snapshot, origin, HEALTH_DEAD, origin->dead_processes);
    }
}
