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

/* What perf_event_attr calls an event. */
struct event_code {
    uint32_t type;
    uint64_t config[3];
};

struct kernel_event {
    const char *name; /* without its scope */
    enum scope scope;

    /*
     * It has a counter for each code, and they are added up. A hybrid processor needs one for each
     * kind of core. There is none for conditional-branches where its code is not known.
     */
    struct event_code codes[3];
    size_t code_count;
    bool misses_cores; /* the processor is hybrid, and the one code is for one kind of core */

    bool checkpointed; /* has a further counter, which leaves out aborted transactions */
    bool from_rusage;  /* the kernel refuses a counter, and getrusage() has the number */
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

/* Whether it never happens in user mode, as for a context switch. */
bool event_is_kernel_only(const struct kernel_event *event);

/* Sets the code and scope of one of this processor's own events. The error gives the cause. */
int encode_native_event(const char *name, struct kernel_event *event, struct ctr_error *error);

#endif
