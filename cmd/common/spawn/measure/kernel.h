/* What we ask of the kernel's counters. The tests link a fake in its place. */
#ifndef COMMON_SPAWN_MEASURE_KERNEL_H
#define COMMON_SPAWN_MEASURE_KERNEL_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Intel's bit for a count that is rolled back with an aborted transaction. */
#define IN_TXCP (UINT64_C(1) << 33)

/* As read() gives it, summed over the process and its descendants. */
struct perf_count {
    uint64_t value;
    uint64_t enabled, running; /* nanoseconds; they differ if the counter was multiplexed */
};

/* Arrow Lake has three kinds of core, and other hybrid Intel processors two. */
#define MAX_CORE_KINDS 3

/* A descriptor, or a negative errno. leader is -1, or the group to join. */
int kernel_open_counter(const struct perf_event_attr *attributes, pid_t pid, int leader);

/* False for a pinned counter that the processor had no room for. */
bool kernel_read_counter(int fd, struct perf_count *sample);

/* Whether IN_TXCP has that meaning. Elsewhere it is ignored, or picks another event. */
bool kernel_counts_transactions(void);

/*
 * On a hybrid Intel processor each kind of core has a PMU of its own, and a counter runs on only
 * one kind. Gives their types for perf_event_attr, the performance cores' first. Elsewhere returns
 * 0.
 */
size_t kernel_core_kinds(uint32_t types[MAX_CORE_KINDS]);

#endif
