/* The kernel and hardware events that were asked for. */
#ifndef CTR_RUN_EVENT_H
#define CTR_RUN_EVENT_H

#include "common/base/options.h"

#include <stddef.h>
#include <stdint.h>

#define MAX_EVENTS 64

enum scope { SCOPE_ALL, SCOPE_USER, SCOPE_KERNEL };

struct event {
    const char *name; /* without its scope */
    enum scope scope;
    uint32_t type; /* these two as in perf_event_attr */
    uint64_t config[3];
    bool unencoded;    /* a name of ours, with no known code on this processor */
    bool checkpointed; /* has a second counter, which leaves out aborted transactions */
    bool from_rusage;  /* context switches, for a user who may not count in the kernel */
    int64_t limit;     /* from --stop-after, or 0 */
};

struct events {
    struct event items[MAX_EVENTS];
    size_t count;
};

option_taker take_events, take_stop_after; /* struct events */

/* Adds an event, or joins it to an earlier one of the same series. False if there is no room. */
bool events_add(struct events *events, const struct event *event);

bool event_is_software(const struct event *event, uint64_t config);
bool event_is_clock(const struct event *event);

/* Sets the code and scope of one of this processor's own events. The error gives the cause. */
int encode_native_event(const char *name, struct event *event, struct ctr_error *error);

#endif
