/* Turns the names that users type into events. */
#include "common/spawn/measure/event.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/values.h"
#include "common/spawn/measure/kernel.h"
#include "format/name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HARDWARE(code) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code
#define SOFTWARE(code) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##code

static const struct generic_event {
    const char *name;
    uint32_t type;
    uint64_t config;
    const char *alias;
} generic_events[] = {
    {"cycles", HARDWARE(CPU_CYCLES), "cpu-cycles"},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions"},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"bus-cycles", HARDWARE(BUS_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"cpu-clock", SOFTWARE(CPU_CLOCK)},
    {"page-faults", SOFTWARE(PAGE_FAULTS), "faults"},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES), "cs"},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "migrations"},
};

/*
 * The codes of conditional-branches on a hybrid processor's two designs of core. Bit 40 adds the
 * taken forward branches on Lunar Lake and later; the kernel drops it on earlier ones.
 */
#define CORE_CONDITIONAL_BRANCHES (UINT64_C(1) << 40 | 0x11c4)
#define ATOM_CONDITIONAL_BRANCHES 0x7ec4

/* libpfm4's names for conditional-branches on newer Intel, older Intel and AMD. */
static const char *const conditional_branch_names[] = {
    "BR_INST_RETIRED:COND",
    "BR_INST_RETIRED:CONDITIONAL",
    "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS",
};

const struct kernel_event *limited_event(const struct kernel_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].limit)
            return &events->items[i];
    return NULL;
}

bool event_is_software(const struct kernel_event *event, uint64_t config)
{
    return event->codes[0].type == PERF_TYPE_SOFTWARE && event->codes[0].config[0] == config;
}

bool event_is_clock(const struct kernel_event *event)
{
    return event_is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
           event_is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

bool event_is_kernel_only(const struct kernel_event *event)
{
    return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS);
}

/*
 * Gives a hardware event a code for each kind of core, or a single code if the cores are all alike.
 * A generic event names its kind in the upper half of config, and a raw one has it as its type.
 */
static void encode_for_cores(struct kernel_event *event, uint32_t type, uint64_t config)
{
    uint32_t kinds[MAX_CORE_KINDS];
    size_t count = kernel_core_kinds(kinds);

    _Static_assert(LENGTH(event->codes) == MAX_CORE_KINDS, "a code for each kind");
    event->codes[0] = (struct event_code){type, {config}};
    event->code_count = count ? count : 1;
    for (size_t i = 0; i < count; i++) {
        if (type == PERF_TYPE_RAW)
            event->codes[i] = (struct event_code){kinds[i], {config}};
        else
            event->codes[i] = (struct event_code){type, {config | (uint64_t)kinds[i] << 32}};
    }
}

static bool is_hybrid(void)
{
    return kernel_core_kinds((uint32_t[MAX_CORE_KINDS]){0}) > 1;
}

static bool same_name(const char *a, const char *b)
{
    char folded_a[CTR_MAX_NAME + 1], folded_b[CTR_MAX_NAME + 1];

    ctr_fold_name(folded_a, NULL, a, NULL);
    ctr_fold_name(folded_b, NULL, b, NULL);
    return strcmp(folded_a, folded_b) == 0;
}

static bool encode_generic(struct kernel_event *event)
{
    for (size_t i = 0; i < LENGTH(generic_events); i++) {
        const struct generic_event *generic = &generic_events[i];

        if (same_name(event->name, generic->name) ||
            (generic->alias && same_name(event->name, generic->alias))) {
            event->name = generic->name;
            event->codes[0] = (struct event_code){generic->type, {generic->config}};
            event->code_count = 1;
            if (generic->type == PERF_TYPE_HARDWARE)
                encode_for_cores(event, generic->type, generic->config);
            return true;
        }
    }
    return false;
}

static bool encode_raw(struct kernel_event *event)
{
    const char *digits = event->name + 1;
    size_t length = strspn(digits, "0123456789abcdefABCDEF");

    if (*event->name != 'r' || length < 1 || length > 16 || digits[length])
        return false;
    encode_for_cores(event, PERF_TYPE_RAW, strtoull(digits, NULL, 16));
    return true;
}

static bool encode_conditional_branches(struct kernel_event *event)
{
    struct ctr_error ignored;

    if (!same_name(event->name, "conditional-branches"))
        return false;
    if (is_hybrid()) {
        encode_for_cores(event, PERF_TYPE_RAW, ATOM_CONDITIONAL_BRANCHES);
        event->codes[0].config[0] = CORE_CONDITIONAL_BRANCHES;
    }
    for (size_t i = 0; !event->code_count && i < LENGTH(conditional_branch_names); i++)
        encode_native_event(conditional_branch_names[i], event, &ignored);
    event->checkpointed = kernel_counts_transactions();
    /* Only in user mode is the count the same in every run. */
    if (event->scope == SCOPE_ALL)
        event->scope = SCOPE_USER;
    return true;
}

/* Takes :u or :k off the end of a name. */
static enum scope cut_scope(char *text)
{
    char *colon = strrchr(text, ':');

    if (!colon || (strcmp(colon, ":u") != 0 && strcmp(colon, ":k") != 0))
        return SCOPE_ALL;
    *colon = '\0';
    return colon[1] == 'u' ? SCOPE_USER : SCOPE_KERNEL;
}

static char *copy_trimmed(struct ctr_pool *pool, const char *text, size_t length)
{
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    char *copy = must(ctr_pool_copy(pool, text, length + 1));

    copy[length] = '\0';
    return copy;
}

static int parse_event(struct ctr_pool *pool, const char *text, size_t length,
                       struct kernel_event *event, struct ctr_error *error)
{
    char *name = copy_trimmed(pool, text, length);
    char folded[CTR_MAX_NAME + 1];
    struct ctr_error cause;

    *event = (struct kernel_event){.name = name, .scope = cut_scope(name)};
    if (!*name)
        return ctr_fail(error, EINVAL, "an event has no name");
    if (!ctr_fold_name(folded, "perf", name, NULL))
        return ctr_fail(error, EINVAL, "an event's name is too long");
    if (!encode_generic(event) && !encode_raw(event) && !encode_conditional_branches(event)) {
        if (encode_native_event(name, event, &cause) < 0)
            return ctr_fail(error, EINVAL, "unknown event '%s' (%.200s); see ctr-run(1)", name,
                            cause.text);
        event->misses_cores = is_hybrid() && event->codes[0].type != PERF_TYPE_SOFTWARE &&
                              event->codes[0].type != PERF_TYPE_TRACEPOINT;
    }
    /* The kernel's clocks run in both modes whatever is asked, and user mode has no switches. */
    if (event_is_clock(event) || (event_is_kernel_only(event) && event->scope == SCOPE_USER))
        event->scope = SCOPE_ALL;
    return 0;
}

bool events_add(struct kernel_events *events, const struct kernel_event *event)
{
    for (size_t i = 0; i < events->count; i++) {
        struct kernel_event *earlier = &events->items[i];

        if (earlier->scope == event->scope && same_name(earlier->name, event->name)) {
            if (event->limit)
                earlier->limit = event->limit;
            return true;
        }
    }
    if (events->count == MAX_EVENTS)
        return false;
    events->items[events->count++] = *event;
    return true;
}

static int add_or_fail(struct kernel_events *events, const struct kernel_event *event,
                       struct ctr_error *error)
{
    return events_add(events, event) ? 0 : ctr_fail(error, E2BIG, "over %d events", MAX_EVENTS);
}

int take_events(void *target, const char *value, struct ctr_error *error)
{
    struct kernel_events *events = target;

    for (;;) {
        size_t length = strcspn(value, ",");
        struct kernel_event event;

        if (parse_event(&events->names, value, length, &event, error) < 0 ||
            add_or_fail(events, &event, error) < 0)
            return -EINVAL;
        if (!value[length])
            return 0;
        value += length + 1;
    }
}

/* A bare number is in the event's own unit, which for a clock is the nanosecond. */
static int parse_limit(const char *text, struct kernel_event *event, struct ctr_error *error)
{
    if (!event_is_clock(event) || !strpbrk(text, "smhd"))
        return parse_integer(text, 1, INT64_MAX, &event->limit, error);
    if (parse_duration(text, &event->limit, error) < 0)
        return -EINVAL;
    return event->limit > 0 ? 0 : ctr_fail(error, EINVAL, "must be above zero");
}

int take_stop_after(void *target, const char *value, struct ctr_error *error)
{
    struct kernel_events *events = target;
    const char *equals = strrchr(value, '=');
    struct kernel_event event;

    if (limited_event(events))
        return ctr_fail(error, EINVAL, "only one event can stop the command");
    if (!equals)
        return ctr_fail(error, EINVAL, "expected EVENT=N, such as page-faults=1000");
    if (parse_event(&events->names, value, equals - value, &event, error) < 0 ||
        parse_limit(equals + 1, &event, error) < 0)
        return -EINVAL;
    return add_or_fail(events, &event, error);
}
