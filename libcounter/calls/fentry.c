/*
 * The hook of -pg -mfentry on x86-64. It runs before a function's first instruction, with its
 * arguments still in registers, so it must change none. The library is built without
 * vector registers, and the hook calls out only through ctr_call_preserving().
 */
#include "calls/edge.h"
#include "profile/aside.h"
#include "write/atomic.h"
#include "write/handle.h"

#define PRESERVING __attribute__((no_caller_saved_registers))

/* The instruction pop %r10. */
#define POP_STATIC_CHAIN "\x41\x5a"

/* A sequence that was preempted hardly ever is again. One that keeps failing has no rseq. */
#define RESTARTS 2

/* Calls function(first, second), and restores every general register. In preserve.S. */
PRESERVING __attribute__((visibility("hidden"))) void
ctr_call_preserving(uintptr_t first, uintptr_t second, void (*function)(uintptr_t, uintptr_t));

PRESERVING __attribute__((visibility("default"))) void __fentry__(void);

/* Adds 1 with no call. Returns false if the add is still to be done. */
static inline __attribute__((always_inline)) int add_quickly(struct ctr_counter *counter)
{
    return ctr_rseq_add_(&counter->handle, CTR_OWN_CELL_, 1, false) ||
           load_relaxed(&counter->handle.state) == CTR_HANDLE_SINK;
}

static void add_in_library(void *counters)
{
    for (struct ctr_counter **each = counters; *each; each++)
        ctr_counter_add(*each, 1);
}

/*
 * Adds 1 to a counter, and to another unless that is 0. Going to the library is the last resort:
 * the vector registers must then be saved, which a small stack may have no room for.
 */
static void add_slowly(uintptr_t counter, uintptr_t another)
{
    struct ctr_counter *counters[] = {(void *)counter, (void *)another, NULL};
    struct ctr_counter **pending = counters;

    for (int failures = 0; *pending && failures < RESTARTS;) {
        if (add_quickly(*pending))
            pending++;
        else
            failures++;
    }
    if (*pending)
        ctr_call_keeping_vectors(add_in_library, pending);
}

PRESERVING void __fentry__(void)
{
    const char *function = __builtin_return_address(0);
    const uintptr_t *return_address = __builtin_dwarf_cfa();
    struct ctr_edge *edge = ctr_site_find((uintptr_t)function, *return_address);

    if (unlikely(!edge)) {
        /* A nested function pushes its static chain before it calls the hook, and pops it after. */
        if (function[0] == POP_STATIC_CHAIN[0] && function[1] == POP_STATIC_CHAIN[1])
            return_address++;
        edge = ctr_site_find((uintptr_t)function, *return_address);
    }
    if (unlikely(!edge))
        ctr_call_preserving((uintptr_t)function, *return_address, ctr_edge_count_new);
    else if (!add_quickly(edge->entries))
        ctr_call_preserving((uintptr_t)edge->entries, (uintptr_t)edge->calls, add_slowly);
    else if (!add_quickly(edge->calls))
        ctr_call_preserving((uintptr_t)edge->calls, 0, add_slowly);
    /* clang would make those tail calls, and restore the arguments' registers too early. */
    __asm__ volatile("");
}
