/* The kernel and hardware events that were asked for. */
#ifndef COMMON_SPAWN_MEASURE_EVENT_H
#define COMMON_SPAWN_MEASURE_EVENT_H

#include "common/base/options.h"
#include "snapshot/pool.h"

#include <stddef.h>
#include <stdint.h>

#define MAX_EVENTS 64

/* The processor's modes in which an event is counted. */
enum scope { SCOPE_ALL, SCOPE_USER, SCOPE_KERNEL };

struct kernel_event {
    const char *name; /* without its scope */
    enum scope scope;
    uint32_t type; /* type and config go into struct perf_event_attr */
    uint64_t config[3];
    bool unencoded;    /* conditional-branches, on a processor whose code for it is not known */
    bool checkpointed; /* has a second counter, which leaves out aborted transactions */
    bool from_rusage;  /* context switches, for a user who may not count in the kernel */
    int64_t limit;     /* from --stop-after, or 0 */
};

struct kernel_events {
    struct kernel_event items[MAX_EVENTS];
    size_t count;
    struct ctr_pool names;
};

option_taker take_events, take_stop_after; /* struct kernel_events */

/* Adds an event, or joins it to an earlier one of the same series. False if there is no room. */
bool events_add(struct kernel_events *events, const struct kernel_event *event);

/* The one that --stop-after named, or NULL. */
const struct kernel_event *limited_event(const struct kernel_events *events);

bool event_is_software(const struct kernel_event *event, uint64_t config);
bool event_is_clock(const struct kernel_event *event);

/* Sets the code and scope of one of this processor's own events. The error gives the cause. */
int encode_native_event(const char *name, struct kernel_event *event, struct ctr_error *error);

#endif
