/*
 * Opens and reads an event's counters.
 *
 * With transactional memory, a plain count includes work that an aborted transaction
 * undid, and one with IN_TXCP cannot interrupt reliably. So, as in rr, the plain counter raises
 * the interrupt and the second only measures.
 */
#include "common/spawn/measure/meter.h"

#include "common/base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct perf_event_attr attributes_of(const struct kernel_event *event,
                                            const struct event_code *code)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = code->type,
        .config = code->config[0],
        .config1 = code->config[1],
        .config2 = code->config[2],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = 1,
        .exclude_user = event->scope == SCOPE_KERNEL,
        /* A clock counts the same either way, and this way needs no privilege. */
        .exclude_kernel = event->scope == SCOPE_USER || event_is_clock(event),
        .exclude_hv = event->scope != SCOPE_ALL,
    };
}

static int open_plain(const struct kernel_event *event, const struct event_code *code, pid_t pid)
{
    struct perf_event_attr attributes = attributes_of(event, code);

    attributes.disabled = 1;
    attributes.enable_on_exec = 1;
    attributes.sample_period = event->limit;
    attributes.pinned = event->limit != 0; /* an estimate must not stop a command */
    return kernel_open_counter(&attributes, pid, -1);
}

/* In the plain counter's group, so that the two are always on the processor together. */
static int open_checkpointed(const struct kernel_event *event, pid_t pid, int plain)
{
    struct perf_event_attr attributes = attributes_of(event, &event->codes[0]);

    attributes.config |= IN_TXCP;
    return kernel_open_counter(&attributes, pid, plain);
}

/* Signalling the command itself halts it at the event, however long we take to wake. */
static bool stop_on_overflow(int fd, pid_t pid)
{
    return fcntl(fd, F_SETOWN, pid) == 0 && fcntl(fd, F_SETSIG, SIGSTOP) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

int meter_open(struct meter *meter, const struct kernel_event *event, pid_t pid)
{
    *meter = (struct meter){.event = event, .checkpointed = -1};
    if (event->from_rusage)
        return 0;
    if (!event->code_count)
        return -ENOENT;
    for (size_t i = 0; i < event->code_count; i++) {
        int fd = open_plain(event, &event->codes[i], pid);

        if (fd < 0)
            return fd;
        meter->counters[meter->count++] = fd;
        if (event->limit && !stop_on_overflow(fd, pid))
            return -errno;
    }
    if (!event->checkpointed)
        return 0;
    meter->checkpointed = open_checkpointed(event, pid, meter->counters[0]);
    return meter->checkpointed < 0 ? meter->checkpointed : 0;
}

/* Each counter is enabled all the time, and runs while the command is on its kind of core. */
static bool add_up_counters(const struct meter *meter, struct perf_count *total)
{
    for (size_t i = 0; i < meter->count; i++) {
        struct perf_count each;

        if (!kernel_read_counter(meter->counters[i], &each))
            return false;
        total->value += each.value;
        total->running += each.running;
        total->enabled = each.enabled;
    }
    /* They are not read at one instant, nor is a move between cores free. */
    if (meter->count > 1 && total->running >= total->enabled - total->enabled / 100)
        total->running = total->enabled;
    return meter->count > 0;
}

struct event_count meter_read(const struct meter *meter)
{
    struct perf_count plain = {0}, checkpointed;

    if (!add_up_counters(meter, &plain))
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

int64_t count_in_usage(const struct kernel_event *event, const struct resource_usage *usage)
{
    if (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES))
        return usage->context_switches;
    if (event->scope != SCOPE_ALL)
        return -1;
    if (event_is_clock(event))
        return usage->user_time + usage->system_time;
    if (event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS))
        return usage->minor_faults + usage->major_faults;
    if (event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN))
        return usage->minor_faults;
    if (event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ))
        return usage->major_faults;
    return -1;
}

void meter_rearm(const struct meter *meter, int64_t events)
{
    /* If the processor refuses so short a period, polling still finds the limit. */
    for (size_t i = 0; i < meter->count; i++)
        (void)ioctl(meter->counters[i], PERF_EVENT_IOC_PERIOD, &events);
}

void meter_close(struct meter *meter)
{
    if (meter->checkpointed >= 0)
        close(meter->checkpointed);
    for (size_t i = 0; i < meter->count; i++)
        close(meter->counters[i]);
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

/* Whether counting in user mode alone would still tell something, and needs less privilege. */
static bool can_narrow(const struct kernel_event *event)
{
    return event->scope == SCOPE_ALL && !event_is_clock(event) && !event_is_kernel_only(event) &&
           event->codes[0].type != PERF_TYPE_TRACEPOINT;
}

/* Finds a way to count the event, and changes it to suit. Returns 0 or a negative errno. */
static int probe(struct kernel_event *event)
{
    struct kernel_event asked = *event;
    int result = try_event(event);

    if (is_denial(result) && can_narrow(event)) {
        event->scope = SCOPE_USER;
        result = try_event(event);
    }
    if (result == -EINVAL && event->checkpointed) {
        event->checkpointed = false;
        result = try_event(event);
        if (result == 0)
            warning("%s: the kernel refuses IN_TXCP, so aborted transactions count too",
                    event->name);
    }
    /* getrusage() answers only once a process has ended, which is too late to stop it. */
    if (result < 0 && !event->limit && count_in_usage(&asked, &(struct resource_usage){0}) == 0) {
        *event = asked;
        event->from_rusage = true;
        return 0;
    }
    return result;
}

static const char *explain(const struct kernel_event *event, int result)
{
    if (!event->code_count)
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

        if (event->limit && event->misses_cores)
            die("--stop-after %s: only one of this processor's kinds of core counts it",
                event->name);
        if (result == 0)
            events_add(&usable, event);
        else if (event->limit)
            die("--stop-after %s: %s", event->name, explain(event, result));
        else
            warning("%s: %s", event->name, explain(event, result));
    }
    *events = usable;
}
