/* The system calls behind the kernel's counters. */
#include "common/spawn/measure/kernel.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int kernel_open_counter(const struct perf_event_attr *attributes, pid_t pid, int leader)
{
    long fd = syscall(SYS_perf_event_open, attributes, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);

    return fd < 0 ? -errno : (int)fd;
}

bool kernel_read_counter(int fd, struct perf_count *sample)
{
    return read(fd, sample, sizeof(*sample)) == sizeof(*sample);
}

bool kernel_counts_transactions(void)
{
    return access("/sys/bus/event_source/devices/cpu/format/in_tx_cp", F_OK) == 0;
}
