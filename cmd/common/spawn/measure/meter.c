/*
 * Opens and reads an event's counters. A plain count includes work that an aborted transaction
 * undid, and one with IN_TXCP cannot interrupt reliably. So, as in rr, the plain counter raises
 * the interrupt and the second only measures.
 */
#include "common/spawn/measure/meter.h"

#include "common/base/message.h"
#include "common/spawn/measure/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct perf_event_attr attributes_of(const struct kernel_event *event)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = event->type,
        .config = event->config[0],
        .config1 = event->config[1],
        .config2 = event->config[2],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = 1,
        .exclude_user = event->scope == SCOPE_KERNEL,
        /* A clock counts the same either way, and this way needs no privilege. */
        .exclude_kernel = event->scope == SCOPE_USER || event_is_clock(event),
        .exclude_hv = event->scope != SCOPE_ALL,
    };
}

static int open_plain(const struct kernel_event *event, pid_t pid)
{
    struct perf_event_attr attributes = attributes_of(event);

    attributes.disabled = 1;
    attributes.enable_on_exec = 1;
    attributes.sample_period = event->limit;
    attributes.pinned = event->limit != 0; /* an estimate must not stop a command */
    return kernel_open_counter(&attributes, pid, -1);
}

/* In the plain counter's group, so that the two are always on the processor together. */
static int open_checkpointed(const struct kernel_event *event, pid_t pid, int plain)
{
    struct perf_event_attr attributes = attributes_of(event);

    attributes.config |= IN_TXCP;
    return kernel_open_counter(&attributes, pid, plain);
}

/* Signalling the command itself halts it at the event, however long we take to wake. */
static int stop_on_overflow(int fd, pid_t pid)
{
    if (fcntl(fd, F_SETOWN, pid) < 0 || fcntl(fd, F_SETSIG, SIGSTOP) < 0 ||
        fcntl(fd, F_SETFL, O_ASYNC) < 0)
        return -errno;
    return 0;
}

int meter_open(struct meter *meter, const struct kernel_event *event, pid_t pid)
{
    *meter = (struct meter){event, -1, -1};
    if (event->from_rusage)
        return 0;
    if (event->unencoded)
        return -ENOENT;
    meter->plain = open_plain(event, pid);
    if (meter->plain < 0)
        return meter->plain;
    if (event->checkpointed) {
        meter->checkpointed = open_checkpointed(event, pid, meter->plain);
        if (meter->checkpointed < 0)
            return meter->checkpointed;
    }
    return event->limit ? stop_on_overflow(meter->plain, pid) : 0;
}

struct event_count meter_read(const struct meter *meter)
{
    struct perf_count plain, checkpointed;

    if (meter->plain < 0 || !kernel_read_counter(meter->plain, &plain))
        return (struct event_count){0};
    /* The IN_TXCP counter can read high after an interrupt, and reads 0 under some hypervisors. */
    if (meter->checkpointed >= 0 && kernel_read_counter(meter->checkpointed, &checkpointed) &&
        checkpointed.value && checkpointed.value < plain.value)
        plain.value = checkpointed.value;
    if (plain.running >= plain.enabled || meter->event->limit)
        return (struct event_count){(int64_t)plain.value, 1};
    if (!plain.running)
        return (struct event_count){0};
    double share = (double)plain.running / (double)plain.enabled;

    return (struct event_count){(int64_t)((double)plain.value / share), share};
}

void meter_rearm(const struct meter *meter, int64_t events)
{
    /* If the processor refuses so short a period, polling still finds the limit. */
    (void)ioctl(meter->plain, PERF_EVENT_IOC_PERIOD, &events);
}

void meter_close(struct meter *meter)
{
    if (meter->checkpointed >= 0)
        close(meter->checkpointed);
    if (meter->plain >= 0)
        close(meter->plain);
}

static bool is_denial(int result)
{
    return result == -EACCES || result == -EPERM;
}

static int try_event(const struct kernel_event *event)
{
    struct meter meter;
    int result = meter_open(&meter, event, getpid());

    meter_close(&meter);
    return result;
}

static int probe(struct kernel_event *event)
{
    int result = try_event(event);

    if (!is_denial(result) || event->scope != SCOPE_ALL || event_is_clock(event))
        return result;
    /* Switches, migrations and tracepoints happen only in the kernel: user mode would read 0. */
    if (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) && !event->limit) {
        event->from_rusage = true;
        return 0;
    }
    if (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
        event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
        event->type == PERF_TYPE_TRACEPOINT)
        return result;
    event->scope = SCOPE_USER;
    return try_event(event);
}

static const char *explain(const struct kernel_event *event, int result)
{
    if (event->unencoded)
        return "not supported: no code is known for it on this processor";
    if (is_denial(result))
        return "not permitted: see /proc/sys/kernel/perf_event_paranoid";
    if (result == -ENOENT || result == -ENODEV || result == -EOPNOTSUPP || result == -EINVAL ||
        result == -ENOSYS)
        return "not supported on this machine";
    return strerror(-result);
}

void probe_events(struct kernel_events *events)
{
    struct kernel_events usable = {.names = events->names};

    for (size_t i = 0; i < events->count; i++) {
        struct kernel_event *event = &events->items[i];
        int result = probe(event);

        if (result == 0)
            events_add(&usable, event);
        else if (event->limit)
            die("--stop-after %s: %s", event->name, explain(event, result));
        else
            warning("%s: %s", event->name, explain(event, result));
    }
    *events = usable;
}
