/*
 * What the hook of -pg -mfentry (hook.S) does when the thread has no cells for a call. It runs
 * before a function's first instruction, with its arguments still in registers, so it must change
 * none. The library is built without vector registers, and this calls out only through
 * ctr_call_preserving().
 */
#include "calls/edge.h"
#include "calls/hook.h"
#include "profile/aside.h"
#include "write/atomic.h"
#include "write/handle.h"

_Static_assert(HOOK_BUCKETS == CTR_SITE_BUCKETS &&
                   HOOK_FUNCTION == offsetof(struct ctr_edge, site.address) &&
                   HOOK_CALLER == offsetof(struct ctr_edge, site.caller) &&
                   HOOK_NEXT == offsetof(struct ctr_edge, site.next) &&
                   HOOK_ENTRIES_OFFSET == offsetof(struct ctr_edge, entries_offset) &&
                   HOOK_CALLS_OFFSET == offsetof(struct ctr_edge, calls_offset),
               "hook.S has these");

#define PRESERVING __attribute__((no_caller_saved_registers, visibility("hidden")))
#define INLINED static inline __attribute__((always_inline))

/* clang would make a last call a jump, and restore the arguments' registers too early. */
#define NO_TAIL_CALL __asm__ volatile("")

/* The instruction pop %r10. */
#define POP_STATIC_CHAIN "\x41\x5a"

/* A sequence that was preempted hardly ever is again. One that keeps failing has no rseq. */
#define RESTARTS 2

/* Calls function(first, second), and restores every general register. In preserve.S. */
PRESERVING void ctr_call_preserving(uintptr_t first, uintptr_t second,
                                    void (*function)(uintptr_t, uintptr_t));

PRESERVING void ctr_count_on_edge(struct ctr_edge *edge);

/* frame has the address that the hook returns to, and then the one that its caller returns to. */
PRESERVING void ctr_count_on_new_edge(const uintptr_t *frame);

/* Adds 1 with no call. Returns false if the add is still to be done. */
INLINED bool add_quickly(struct ctr_counter *counter)
{
    return ctr_rseq_add_(&counter->handle, CTR_OWN_CELL_, 1, false) ||
           load_relaxed(&counter->handle.state) == CTR_HANDLE_SINK;
}

static void add_in_library(void *counters)
{
    for (struct ctr_counter **each = counters; *each; each++)
        ctr_handle_add(&(*each)->handle, 1);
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

#if CTR_THREAD_
/* The library gives one cell at a visit. */
static void ask_for_cell(void *context)
{
    struct ctr_edge *edge = context;
    struct ctr_handle *entries = &edge->entries->handle, *calls = &edge->calls->handle;

    ctr_handle_add_for(ctr_thread_add_(entries, 0) ? calls : entries, 0, ctr_thread_offset_());
    store_relaxed(&edge->entries_offset, load_relaxed(&entries->data));
    store_relaxed(&edge->calls_offset, load_relaxed(&calls->data));
}

static void visit_library(uintptr_t edge, uintptr_t unused)
{
    ctr_run_aside(ask_for_cell, (void *)edge);
}
#endif

PRESERVING void ctr_count_on_edge(struct ctr_edge *edge)
{
#if CTR_THREAD_
    if (unlikely(!ctr_count_down_(ctr_thread_offset_())))
        ctr_call_preserving((uintptr_t)edge, 0, visit_library);
#endif
    if (!add_quickly(edge->entries))
        ctr_call_preserving((uintptr_t)edge->entries, (uintptr_t)edge->calls, add_slowly);
    else if (!add_quickly(edge->calls))
        ctr_call_preserving((uintptr_t)edge->calls, 0, add_slowly);
    NO_TAIL_CALL;
}

PRESERVING void ctr_count_on_new_edge(const uintptr_t *frame)
{
    const char *function = (const char *)frame[0];
    /* A nested function pushes its static chain before it calls the hook, and pops it after. */
    bool is_nested = function[0] == POP_STATIC_CHAIN[0] && function[1] == POP_STATIC_CHAIN[1];
    uintptr_t caller = frame[is_nested ? 2 : 1];
    struct ctr_edge *edge = ctr_site_find(frame[0], caller);

    if (edge)
        ctr_count_on_edge(edge);
    else
        ctr_call_preserving(frame[0], caller, ctr_edge_count_new);
    NO_TAIL_CALL;
}
