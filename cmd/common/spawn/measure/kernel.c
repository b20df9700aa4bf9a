/* The system calls behind the kernel's counters. */
#include "common/spawn/measure/kernel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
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

size_t kernel_core_kinds(uint32_t types[MAX_CORE_KINDS])
{
    static const char *const paths[MAX_CORE_KINDS] = {
        "/sys/bus/event_source/devices/cpu_core/type",
        "/sys/bus/event_source/devices/cpu_atom/type",
        "/sys/bus/event_source/devices/cpu_lowpower/type",
    };
    size_t count = 0;

    for (size_t i = 0; i < MAX_CORE_KINDS; i++) {
        FILE *file = fopen(paths[i], "re");
        char line[16];

        if (!file)
            continue;
        if (fgets(line, sizeof(line), file))
            types[count++] = (uint32_t)strtoul(line, NULL, 10);
        fclose(file);
    }
    return count;
}
