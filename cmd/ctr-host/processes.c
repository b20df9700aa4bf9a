/*
 * Adds up processes by their command. Reading a process's file in /proc costs ten times what
 * reading its CPU clock does, so one whose clock stands still is read only now and then.
 */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "ctr-host/host.h"
#include "format/name.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_COMMANDS 256
#define KERNEL_COMMAND "[kernel]"
#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */
#define COMMAND_SIZE 64

/* A process that does not run can still lose memory, to swap or to the page cache. */
#define IDLE_ROUNDS 30

struct host_process {
    pid_t pid;
    clockid_t clock;
    uint64_t started; /* in ticks since the boot; it tells two with the same pid apart */
    int64_t cpu;      /* its clock */
    int64_t increase; /* of that, in this round */
    int64_t resident;
    int threads;   /* 0 for a zombie, and for one that could not be read */
    bool is_known; /* its details have been read */
    char command[COMMAND_SIZE];
};

struct host_command {
    const char *name;
    int64_t processes, threads, resident, cpu;
};

static const struct host_family count_family = {CTR_KIND_GAUGE, "process.count", "command",
                                                "Processes"},
                                threads_family = {CTR_KIND_GAUGE, "process.threads", "command",
                                                  "Their threads"},
                                cpu_family = {CTR_KIND_COUNTER, "process.cpu_ns", "command",
                                              "Their CPU time"},
                                resident_family = {CTR_KIND_GAUGE, "process.resident_bytes",
                                                   "command", "Their memory"};

/* Both are sorted by pid. */
static LIST(struct host_process) processes, earlier;
static unsigned round_number;

static int compare_pids(const void *left, const void *right)
{
    const struct host_process *a = left, *b = right;

    return (a->pid > b->pid) - (a->pid < b->pid);
}

static const struct host_process *find_earlier(pid_t pid)
{
    struct host_process key = {pid};

    if (!earlier.count)
        return NULL;
    return bsearch(&key, earlier.items, earlier.count, sizeof(key), compare_pids);
}

/* Reads /proc/PID/stat. libproc2 would read two more files, at over twice the cost. */
static void read_details(int proc, struct host_process *process)
{
    /* As proc(5) numbers them. */
    enum { STATE = 3, FLAGS = 9, THREADS = 20, STARTED = 22, RESIDENT = 24 };
    char text[1024];
    uint64_t fields[RESIDENT + 1];

    snprintf(text, sizeof(text), "%d/stat", process->pid);
    int fd = openat(proc, text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);

    if (fd >= 0)
        close(fd);
    text[size > 0 ? size : 0] = '\0';
    char *command = strchr(text, '('), *rest = strrchr(text, ')');

    process->threads = 0;
    if (!command || !rest || strlen(rest) < strlen(") S"))
        return;
    *rest = '\0';
    bool is_zombie = rest[2] == 'Z';

    rest += strlen(") S");
    for (int field = STATE + 1; field <= RESIDENT; field++)
        fields[field] = strtoull(rest, &rest, 10);
    if (process->started != fields[STARTED])
        process->increase = process->cpu;
    process->started = fields[STARTED];
    process->resident = (int64_t)fields[RESIDENT] * getpagesize();
    process->threads = (int)fields[THREADS] - is_zombie;
    snprintf(process->command, COMMAND_SIZE, "%s",
             fields[FLAGS] & KERNEL_THREAD_FLAG ? KERNEL_COMMAND : command + 1);
    process->is_known = true;
}

/* /proc lists processes by rising pid. False if it cannot be listed. */
static bool list_processes(void)
{
    DIR *directory = opendir("/proc");
    __typeof__(earlier) spare = earlier;

    if (!directory)
        return false;
    earlier = processes;
    processes = spare;
    processes.count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct host_process process = {(pid_t)strtol(entry->d_name, NULL, 10)};
        const struct host_process *known = find_earlier(process.pid);
        struct timespec cpu;

        if (known)
            process = *known;
        if (!process.pid || (!known && clock_getcpuclockid(process.pid, &process.clock)) ||
            clock_gettime(process.clock, &cpu))
            continue;
        process.increase = cpu.tv_sec * SECOND + cpu.tv_nsec - process.cpu;
        process.cpu += process.increase;
        if (!known || process.increase || (process.pid + round_number) % IDLE_ROUNDS == 0)
            read_details(dirfd(directory), &process);
        if (process.is_known)
            APPEND(&processes, process);
    }
    closedir(directory);
    return true;
}

static int compare_names(const void *left, const void *right)
{
    const struct host_command *a = left, *b = right;

    return strcmp(a->name, b->name);
}

/* A second of CPU time in one round weighs as much as a gigabyte. */
static int compare_heaviest_first(const void *left, const void *right)
{
    const struct host_command *a = left, *b = right;
    int64_t lead = a->resident + a->cpu - b->resident - b->cpu;

    return lead ? (lead < 0) - (lead > 0) : compare_names(a, b);
}

/* Adds up those with the same name. Returns how many are left. */
static size_t merge_commands(struct host_command *commands, size_t count)
{
    size_t last = 0;

    qsort(commands, count, sizeof(*commands), compare_names);
    for (size_t i = 1; i < count; i++) {
        if (compare_names(&commands[last], &commands[i])) {
            commands[++last] = commands[i];
            continue;
        }
        commands[last].processes += commands[i].processes;
        commands[last].threads += commands[i].threads;
        commands[last].resident += commands[i].resident;
        commands[last].cpu += commands[i].cpu;
    }
    return last + 1;
}

static void add_commands(struct host_view *view, struct host_command *commands, size_t count)
{
    count = merge_commands(commands, count);
    if (count > MAX_COMMANDS) {
        qsort(commands, count, sizeof(*commands), compare_heaviest_first);
        for (size_t i = MAX_COMMANDS; i < count; i++)
            commands[i].name = CTR_OVERFLOW_LABEL;
        count = merge_commands(commands, count);
    }
    for (const struct host_command *each = commands; each < commands + count; each++) {
        host_add_increase(view, &cpu_family, each->name, each->cpu);
        if (!each->processes)
            continue;
        host_add(view, &count_family, each->name, each->processes);
        host_add(view, &threads_family, each->name, each->threads);
        host_add(view, &resident_family, each->name, each->resident);
    }
}

void read_processes(struct host_view *view)
{
    LIST(struct host_command) commands = {0};

    if (!list_processes())
        return;
    each_pointer(process, processes) {
        struct host_command command = {process->command};

        /* Nobody knows when the time that the first round finds was used. */
        if (round_number && process->increase > 0)
            command.cpu = process->increase;
        if (process->threads > 0) {
            command.processes = 1;
            command.threads = process->threads;
            command.resident = process->resident;
        }
        APPEND(&commands, command);
    }
    round_number++;
    if (commands.count)
        add_commands(view, commands.items, commands.count);
    free(commands.items);
}
