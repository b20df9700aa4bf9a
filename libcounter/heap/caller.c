/* Learns what each site on the way to malloc is, and walks up the stack by what it has learnt. */
#include "heap/caller.h"

#include "heap/held.h"
#include "heap/obstacle.h"
#include "profile/aside.h"
#include "profile/label.h"
#include "profile/memory.h"
#include "profile/site.h"
#include "write/atomic.h"

#include <libcounter.h>
#include <string.h>
#include <unwind.h>

/*
 * DWARF's number for the frame pointer, on processors where it points at a frame record: two words,
 * which are the caller's frame pointer and the return address.
 */
#if defined(__x86_64__)
#define FRAME_POINTER_REGISTER 6
#elif defined(__aarch64__)
#define FRAME_POINTER_REGISTER 29
#endif

/* How to get from a site's frame to its caller's. A positive step is the frame's size in words. */
enum { STEP_UNKNOWN = 0, STEP_BY_FRAME_POINTER = -1 };

/* A function's registers, as they were when it made a call. */
struct ctr_stack_frame {
    uintptr_t address;              /* where that call returns to */
    const uintptr_t *stack_pointer; /* in a quick walk, just past the return address */
    const uintptr_t *frame_pointer; /* NULL if it is not known */
};

struct ctr_heap_site {
    struct ctr_site site;
    const struct ctr_heap_counters *counters; /* NULL if the site only passes a request on */
    int step;
    unsigned generation; /* the rest is out of date unless this is the present one */
};

/* A site that calls malloc itself, with a site that calls its function. */
struct ctr_heap_pair {
    struct ctr_site site;
    struct ctr_counter *allocations;
    unsigned generation;
};

struct ctr_heap_lesson {
    uintptr_t address;
    struct ctr_heap_site *site; /* the result */
};

/* What the unwinder has found so far. */
struct ctr_heap_unwinding {
    struct ctr_heap_site *site; /* the last that it came to, or NULL */
    struct ctr_stack_frame frame;
    struct ctr_heap_site *sought; /* for step_out_of_site() */
};

static const struct ctr_heap_counters *libc_counters;

/* Rises whenever code may have been unloaded. */
static unsigned generation;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool passes_requests_on(struct ctr_location location)
{
    const char *function = location.function ? location.function : "";

    /* Every form of operator new, and of new[], is mangled to start so, wherever it is defined. */
    if (starts_with(function, "_Znw") || starts_with(function, "_Zna"))
        return true;
    return ctr_is_runtime(location.file) || strcmp(location.file, CTR_HEAP_LIBRARY) == 0;
}

/*
 * Blocks that are still held point to a function's counters, so those are never changed. Another
 * thread may be reading the link, or storing the same counters there.
 */
static void define_counters(const struct ctr_heap_counters **link, const char *function)
{
    const char *const labels[] = {"function", function, NULL};
    const struct ctr_heap_counters *known = follow(link);
    struct ctr_counter *allocations = ctr_counter_define(
        "Heap", "Allocations", "Allocations that the function asked for", labels);

    if (known && known->allocations == allocations)
        return;
    struct ctr_heap_counters *counters = ctr_profile_allocate(sizeof(*counters));

    if (!counters)
        return;
    counters->allocations = allocations;
    counters->bytes =
        ctr_counter_define("Heap", "Bytes", "Bytes that the function asked for", labels);
    counters->unfreed_allocations = ctr_gauge_define(
        "Heap", "Unfreed Allocations", "Allocations of the function that are not freed", labels);
    counters->unfreed_bytes = ctr_gauge_define("Heap", "Unfreed Bytes",
                                               "Bytes of the function that are not freed", labels);
    ctr_heap_define_peak();
    /* Pairs with the load in counters_of(). */
    publish(link, counters);
}

static const struct ctr_heap_counters *counters_of(const struct ctr_heap_site *site)
{
    return follow(&site->counters);
}

void ctr_heap_define_libc_counters(void)
{
    if (!follow(&libc_counters))
        define_counters(&libc_counters, CTR_LIBC_LABEL);
}

void ctr_heap_forget_sites(void)
{
    add_relaxed(&generation, 1);
}

#ifdef FRAME_POINTER_REGISTER
/* Works out the step that leads from a frame to its caller's, which the unwinder has just found. */
static int step_between(struct ctr_stack_frame frame, struct ctr_stack_frame caller)
{
    const uintptr_t *record = frame.frame_pointer;
    bool points_into_frame = record >= frame.stack_pointer && record < caller.stack_pointer;

#ifdef __x86_64__
    /* A call pushes the return address. Where it is missing, the frame is a signal's. */
    if (caller.stack_pointer <= frame.stack_pointer || caller.stack_pointer[-1] != caller.address)
        return STEP_UNKNOWN;
    /* A frame's size can vary, as with alloca, only if the frame pointer is there to undo that. */
    if (!points_into_frame)
        return (int)(caller.stack_pointer - frame.stack_pointer);
    if (record + 2 == caller.stack_pointer)
        return STEP_BY_FRAME_POINTER;
#else
    /* A return address that was signed does not match, and so is left to the unwinder. */
    if (points_into_frame && record[1] == caller.address)
        return STEP_BY_FRAME_POINTER;
#endif
    return STEP_UNKNOWN;
}

static void record_step(struct ctr_heap_unwinding *unwinding, struct _Unwind_Context *context)
{
    struct ctr_stack_frame caller = {
        .address = _Unwind_GetIP(context),
        .stack_pointer = (const uintptr_t *)_Unwind_GetCFA(context),
        .frame_pointer = (const uintptr_t *)_Unwind_GetGR(context, FRAME_POINTER_REGISTER),
    };

    if (unwinding->site)
        store_relaxed(&unwinding->site->step, step_between(unwinding->frame, caller));
    unwinding->frame = caller;
}
#else
static void record_step(struct ctr_heap_unwinding *unwinding, struct _Unwind_Context *context)
{
}
#endif

/* Passes over frames until it has come to the site's, and then takes the step out of that. */
static _Unwind_Reason_Code step_out_of_site(struct _Unwind_Context *context, void *state)
{
    struct ctr_heap_unwinding *unwinding = state;

    record_step(unwinding, context);
    if (unwinding->site)
        return _URC_END_OF_STACK;
    if (_Unwind_GetIP(context) == unwinding->sought->site.address)
        unwinding->site = unwinding->sought;
    return _URC_NO_REASON;
}

/* The site must be on the stack. */
static void name_site(struct ctr_heap_site *site)
{
    unsigned present = load_relaxed(&generation);
    struct ctr_location location = ctr_locate_call(site->site.address);
    char function[CTR_LABEL_SIZE];

    store_relaxed(&site->step, STEP_UNKNOWN);
    if (passes_requests_on(location)) {
        store_relaxed(&site->counters, NULL);
        /* The stack may hold only such sites, and that before our constructor has run. */
        ctr_heap_define_libc_counters();
    } else {
        ctr_label_whole_function(function, location);
        define_counters(&site->counters, function);
        _Unwind_Backtrace(step_out_of_site, &(struct ctr_heap_unwinding){.sought = site});
    }
    /* Pairs with the load in known_site(). */
    publish(&site->generation, present);
}

/* A site that is out of date is named again in place, or each dlclose would take more memory. */
static void learn_site(void *context)
{
    struct ctr_heap_lesson *lesson = context;
    struct ctr_heap_site draft = {.site.address = lesson->address};

    lesson->site = ctr_site_find(lesson->address, 0);
    if (lesson->site) {
        name_site(lesson->site);
    } else {
        name_site(&draft);
        lesson->site = ctr_site_add(&draft.site, sizeof(draft));
    }
}

static inline struct ctr_heap_site *known_site(uintptr_t address)
{
    struct ctr_heap_site *site = ctr_site_find(address, 0);
    unsigned present = load_relaxed(&generation);

    if (unlikely(!site) || unlikely(follow(&site->generation) != present))
        return NULL;
    return site;
}

static struct ctr_heap_site *known_or_new_site(uintptr_t address)
{
    struct ctr_heap_lesson lesson = {address, known_site(address)};

    if (!lesson.site)
        ctr_run_aside(learn_site, &lesson);
    return lesson.site;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *state)
{
    struct ctr_heap_unwinding *unwinding = state;
    uintptr_t address = _Unwind_GetIP(context);

    if (!address)
        return _URC_END_OF_STACK;
    record_step(unwinding, context);
    unwinding->site = known_or_new_site(address);
    if (!unwinding->site || counters_of(unwinding->site))
        return _URC_END_OF_STACK;
    return _URC_NO_REASON;
}

/* Returns NULL only where ctr_run_aside() does nothing, or memory has run out. */
static __attribute__((noinline)) const struct ctr_heap_counters *find_slowly(uintptr_t address)
{
    struct ctr_heap_unwinding unwinding = {.site = known_or_new_site(address)};

    if (unwinding.site && !counters_of(unwinding.site)) {
        unwinding.site = NULL;
        _Unwind_Backtrace(visit_frame, &unwinding);
    }
    if (!unwinding.site)
        return NULL;
    const struct ctr_heap_counters *counters = counters_of(unwinding.site);

    return counters ? counters : follow(&libc_counters);
}

/* Changes a frame to its caller's. Returns false if the way there is not known. */
static bool take_step(struct ctr_stack_frame *frame, int step)
{
    if (step > 0) {
        frame->stack_pointer += step;
        /* The function may have saved the register, and used it for something else. */
        frame->frame_pointer = NULL;
    } else if (step == STEP_BY_FRAME_POINTER && frame->frame_pointer) {
        frame->stack_pointer = frame->frame_pointer + 2;
        frame->frame_pointer = (const uintptr_t *)frame->frame_pointer[0];
    } else {
        return false;
    }
    frame->address = frame->stack_pointer[-1];
    return true;
}

/* Goes by the sites and steps that are known already. Returns NULL if those are not enough. */
static inline const struct ctr_heap_counters *find_quickly(struct ctr_stack_frame frame)
{
    for (struct ctr_heap_site *site; (site = known_site(frame.address));) {
        const struct ctr_heap_counters *counters = counters_of(site);

        if (counters)
            return counters;
        if (!take_step(&frame, load_relaxed(&site->step)))
            break;
    }
    return NULL;
}

static void learn_pair(void *key)
{
    struct ctr_heap_pair draft = {*(const struct ctr_site *)key, NULL, load_relaxed(&generation)};
    struct ctr_heap_pair *known = ctr_site_find(draft.site.address, draft.site.caller);
    char function[CTR_LABEL_SIZE], caller[CTR_LABEL_SIZE];

    ctr_label_whole_function(function, ctr_locate_call(draft.site.address));
    ctr_label_whole_function(caller, ctr_locate_call(draft.site.caller));
    draft.allocations = ctr_counter_define(
        "Callers", "Allocations", "Calls of malloc that the function made for the caller",
        (const char *const[]){"caller", caller, "function", function, NULL});
    ctr_counter_add(draft.allocations, 1);
    if (known) {
        store_relaxed(&known->allocations, draft.allocations);
        /* Pairs with the load in count_for_caller(). */
        publish(&known->generation, draft.generation);
    } else {
        ctr_site_add(&draft.site, sizeof(draft));
    }
}

/* A function that calls malloc itself may be a wrapper, and then only its callers tell anything. */
static inline void count_for_caller(struct ctr_stack_frame frame)
{
    struct ctr_site key = {.address = frame.address};
    const struct ctr_heap_site *site = known_site(frame.address);

    if (!site || !counters_of(site) || !take_step(&frame, load_relaxed(&site->step)) ||
        !frame.address)
        return;
    key.caller = frame.address;
    const struct ctr_heap_pair *pair = ctr_site_find(key.address, key.caller);

    if (likely(pair && follow(&pair->generation) == load_relaxed(&generation)))
        ctr_counter_add(load_relaxed(&pair->allocations), 1);
    else
        ctr_run_aside(learn_pair, &key);
}

void ctr_heap_count(void *block, size_t size, const uintptr_t *frame, uintptr_t return_address)
{
    struct ctr_stack_frame caller = {.address = return_address};

#ifdef FRAME_POINTER_REGISTER
    caller.frame_pointer = (const uintptr_t *)frame[0];
    caller.stack_pointer = frame + 2;
#endif
    const struct ctr_heap_counters *counters = find_quickly(caller);

    if (unlikely(!counters))
        counters = find_slowly(return_address);
    if (counters) {
        ctr_counter_add(counters->allocations, 1);
        ctr_counter_add(counters->bytes, (int64_t)size);
        ctr_heap_hold(block, size, counters);
        count_for_caller(caller);
    }
}
