/*
 * Reads the kernel's numbers for the whole machine. libproc2 has none for the network or for
 * stalls, and gives 0 for a line that /proc/vmstat lacks, so those files are read here.
 */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "ctr-host/host.h"

#include <inttypes.h>
#include <libproc2/diskstats.h>
#include <libproc2/meminfo.h>
#include <libproc2/misc.h>
#include <libproc2/stat.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024
#define SECTOR 512 /* in /proc/diskstats, whatever the disk's own is */
#define LINE_SIZE 1024

#define COUNTER(name, key, help)                                                                   \
    &(const struct host_family)                                                                    \
    {                                                                                              \
        CTR_KIND_COUNTER, name, key, help                                                          \
    }
#define GAUGE(name, help)                                                                          \
    &(const struct host_family)                                                                    \
    {                                                                                              \
        CTR_KIND_GAUGE, name, NULL, help                                                           \
    }

static void read_cpu(struct host_view *view)
{
    static const char *const modes[] = {"user",   "nice", "system",  "idle",
                                        "iowait", "irq",  "softirq", "steal"};
    static enum stat_item items[] = {
        STAT_TIC_USER,   STAT_TIC_NICE, STAT_TIC_SYSTEM,  STAT_TIC_IDLE,
        STAT_TIC_IOWAIT, STAT_TIC_IRQ,  STAT_TIC_SOFTIRQ, STAT_TIC_STOLEN,
    };
    static struct stat_info *info;
    struct stat_stack *ticks = NULL;

    if (info || procps_stat_new(&info) == 0)
        ticks = procps_stat_select(info, items, LENGTH(items));
    for (size_t i = 0; ticks && i < LENGTH(modes); i++)
        host_add(view, COUNTER("host.cpu_ns", "mode", "Time of all CPUs"), modes[i],
                 (ctr_value)ticks->head[i].result.ull_int * SECOND / procps_hertz_get());
}

static void read_load(struct host_view *view)
{
    double load;

    if (procps_loadavg(&load, NULL, NULL) >= 0)
        host_add_value(view, GAUGE("host.load", "Tasks that run or wait, averaged over a minute"),
                       NULL, (ctr_value)(load * 100 + 0.5) * (CTR_BILLION / 100));
}

static void read_memory(struct host_view *view)
{
    enum { AVAILABLE, TOTAL, SWAP };
    static enum meminfo_item items[] = {MEMINFO_MEM_AVAILABLE, MEMINFO_MEM_TOTAL,
                                        MEMINFO_SWAP_USED};
    static struct meminfo_info *info;
    struct meminfo_stack *sizes = NULL;

    if (info || procps_meminfo_new(&info) == 0)
        sizes = procps_meminfo_select(info, items, LENGTH(items));
    if (!sizes || !sizes->head[TOTAL].result.ul_int)
        return;
    host_add(view, GAUGE("host.memory_available_bytes", "Memory to be had without swapping"), NULL,
             (ctr_value)sizes->head[AVAILABLE].result.ul_int * KIB);
    host_add(view, GAUGE("host.memory_total_bytes", "All usable memory"), NULL,
             (ctr_value)sizes->head[TOTAL].result.ul_int * KIB);
    host_add(view, GAUGE("host.swap_used_bytes", "Swap in use"), NULL,
             (ctr_value)sizes->head[SWAP].result.ul_int * KIB);
}

/* A partition's work is in its disk's too. A disk that was never used is left out. */
static void read_disks(struct host_view *view)
{
    enum { NAME, TYPE, READ, WRITTEN, BUSY };
    static enum diskstats_item items[] = {DISKSTATS_NAME, DISKSTATS_TYPE, DISKSTATS_READ_SECTORS,
                                          DISKSTATS_WRITE_SECTORS, DISKSTATS_IO_TIME};
    static struct diskstats_info *info;
    struct diskstats_reaped *disks = NULL;

    if (info || procps_diskstats_new(&info) == 0)
        disks = procps_diskstats_reap(info, items, LENGTH(items));
    for (int i = 0; disks && i < disks->total; i++) {
        const struct diskstats_result *disk = disks->stacks[i]->head;
        const char *name = disk[NAME].result.str;

        if (disk[TYPE].result.s_int != DISKSTATS_TYPE_DISK ||
            (!disk[READ].result.ul_int && !disk[WRITTEN].result.ul_int))
            continue;
        host_add(view, COUNTER("host.disk_read_bytes", "device", "Read from a disk"), name,
                 (ctr_value)disk[READ].result.ul_int * SECTOR);
        host_add(view, COUNTER("host.disk_written_bytes", "device", "Written to a disk"), name,
                 (ctr_value)disk[WRITTEN].result.ul_int * SECTOR);
        host_add(view, COUNTER("host.disk_busy_ns", "device", "Time with a request in flight"),
                 name, (ctr_value)disk[BUSY].result.ul_int * MILLISECOND);
    }
}

/* Finds the first line of a file from which a format of scanf() takes its one number. */
__attribute__((format(scanf, 2, 3))) static bool scan_file(const char *path, const char *format,
                                                           ...)
{
    FILE *file = fopen(path, "re");
    char line[LINE_SIZE];
    bool found = false;

    if (!file)
        return false;
    while (!found && fgets(line, sizeof(line), file)) {
        va_list number;

        va_start(number, format);
        found = *line == *format && vsscanf(line, format, number) == 1;
        va_end(number);
    }
    fclose(file);
    return found;
}

static void read_stalls(struct host_view *view)
{
    static const char *const paths[] = {"/proc/pressure/cpu", "/proc/pressure/io",
                                        "/proc/pressure/memory"};
    uint64_t microseconds;

    for (size_t i = 0; i < LENGTH(paths); i++)
        if (scan_file(paths[i], "some %*s %*s %*s total=%" SCNu64, &microseconds))
            host_add(view, COUNTER("host.stall_ns", "resource", "Time that some task had to wait"),
                     basename(paths[i]), (ctr_value)microseconds * MICROSECOND);
}

static void read_interfaces(struct host_view *view)
{
    enum { RECEIVED = 0, RECEIVE_ERRORS = 2, SENT = 8, SEND_ERRORS = 10, COLUMNS };
    FILE *file = fopen("/proc/net/dev", "re");
    char line[LINE_SIZE];

    if (!file)
        return;
    while (fgets(line, sizeof(line), file)) {
        char *name = line + strspn(line, " "), *rest = strchr(name, ':');
        uint64_t columns[COLUMNS];

        if (!rest)
            continue;
        *rest++ = '\0';
        for (int i = 0; i < COLUMNS; i++)
            columns[i] = strtoull(rest, &rest, 10);
        host_add(view, COUNTER("host.net_received_bytes", "interface", "Received"), name,
                 columns[RECEIVED]);
        host_add(view, COUNTER("host.net_sent_bytes", "interface", "Sent"), name, columns[SENT]);
        host_add(view, COUNTER("host.net_errors", "interface", "Packets that failed, either way"),
                 name, (ctr_value)columns[RECEIVE_ERRORS] + columns[SEND_ERRORS]);
    }
    fclose(file);
}

void read_kernel(struct host_view *view)
{
    uint64_t count;

    read_cpu(view);
    read_load(view);
    read_stalls(view);
    read_memory(view);
    read_disks(view);
    read_interfaces(view);
    if (scan_file("/proc/vmstat", "oom_kill %" SCNu64, &count))
        host_add(view, COUNTER("host.oom_kills", NULL, "Processes killed for lack of memory"), NULL,
                 count);
    /* RetransSegs is the twelfth column. */
    if (scan_file("/proc/net/snmp", "Tcp: %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64,
                  &count))
        host_add(view, COUNTER("host.tcp_retransmits", NULL, "Segments that were sent again"), NULL,
                 count);
}
