/*
 * Takes the place of measure/kernel.c, for machines with no PMU. Every hardware event becomes page
 * faults, which the kernel really counts and interrupts on. The environment sets the rest:
 *
 *   FAKE_COMMITTED  there is transactional memory; IN_TXCP counts this percentage of the events
 *   FAKE_NO_TXCP    the kernel refuses IN_TXCP all the same
 *   FAKE_HYBRID     there are two kinds of core; this percentage of the work is on the Atom ones
 *   FAKE_SHARE      the percentage of the time that a hardware event gets a counter
 *   FAKE_LOG        a file that gets a line for each hardware counter opened
 */
#include "common/spawn/measure/kernel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ATOM_TYPE 10

static struct fake_counter {
    bool hardware, checkpointed, pinned, on_atom;
} counters[1024];

static uint64_t percentage(const char *name)
{
    const char *text = getenv(name);

    return text ? strtoull(text, NULL, 10) : 100;
}

static void log_counter(const struct perf_event_attr *attributes, int leader)
{
    const char *path = getenv("FAKE_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;

    if (!log)
        return;
    fprintf(log, "%s config=%llx period=%llu\n", leader < 0 ? "leader" : "member",
            (unsigned long long)attributes->config, (unsigned long long)attributes->sample_period);
    fclose(log);
}

int kernel_open_counter(const struct perf_event_attr *attributes, pid_t pid, int leader)
{
    struct perf_event_attr real = *attributes;
    struct fake_counter counter = {.hardware = real.type != PERF_TYPE_SOFTWARE,
                                   .pinned = real.pinned};

    if (counter.hardware) {
        /* Without transactional memory, the bit is ignored. With it, short periods are refused. */
        counter.checkpointed = (real.config & IN_TXCP) && kernel_counts_transactions();
        if (counter.checkpointed && real.sample_period && real.sample_period < 0x7fffffff)
            return -EOPNOTSUPP;
        if (counter.checkpointed && getenv("FAKE_NO_TXCP"))
            return -EINVAL;
        counter.on_atom = real.type == ATOM_TYPE ||
                          (real.type == PERF_TYPE_HARDWARE && real.config >> 32 == ATOM_TYPE);
        log_counter(attributes, leader);
        real.type = PERF_TYPE_SOFTWARE;
        real.config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    int fd = (int)syscall(SYS_perf_event_open, &real, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0)
        return -errno;
    counters[fd] = counter;
    return fd;
}

static void keep_own_cores_part(const struct fake_counter *counter, struct perf_count *count)
{
    uint64_t atom_value = count->value * percentage("FAKE_HYBRID") / 100;
    uint64_t atom_time = count->running * percentage("FAKE_HYBRID") / 100;

    count->value = counter->on_atom ? atom_value : count->value - atom_value;
    count->running = counter->on_atom ? atom_time : count->running - atom_time;
}

bool kernel_read_counter(int fd, struct perf_count *sample)
{
    uint64_t share = counters[fd].hardware ? percentage("FAKE_SHARE") : 100;

    if (read(fd, sample, sizeof(*sample)) != sizeof(*sample))
        return false;
    if (counters[fd].checkpointed)
        sample->value = sample->value * percentage("FAKE_COMMITTED") / 100;
    if (counters[fd].hardware && getenv("FAKE_HYBRID"))
        keep_own_cores_part(&counters[fd], sample);
    if (counters[fd].pinned)
        return share > 0;
    sample->value = sample->value * share / 100;
    sample->running = (sample->running * share + 99) / 100;
    return true;
}

bool kernel_counts_transactions(void)
{
    return getenv("FAKE_COMMITTED") != NULL;
}

size_t kernel_core_kinds(uint32_t types[MAX_CORE_KINDS])
{
    types[0] = PERF_TYPE_RAW;
    types[1] = ATOM_TYPE;
    return getenv("FAKE_HYBRID") ? 2 : 0;
}
