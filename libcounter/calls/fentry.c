/*
 * The hook of -pg -mfentry on x86-64. It runs before a function's first instruction, with its
 * arguments still in registers, so it must change none. This file is built without vector
 * registers, and calls out only through ctr_call_preserving().
 */
#include "calls/edge.h"
#include "write/handle.h"

#define PRESERVING __attribute__((no_caller_saved_registers))

/* pop %r10 */
#define POP_STATIC_CHAIN "\x41\x5a"

typedef void action(uintptr_t, uintptr_t);

/* Calls one with two arguments, and restores every register. In preserve.S. */
PRESERVING __attribute__((visibility("hidden"))) void
ctr_call_preserving(uintptr_t first, uintptr_t second, action *call);

PRESERVING __attribute__((visibility("default"))) void __fentry__(void);

/* False if the add is still to be done. */
static inline __attribute__((always_inline)) int add_quickly(struct ctr_counter *counter)
{
    return ctr_rseq_add_(&counter->handle, 1, false) ||
           __atomic_load_n(&counter->handle.state, __ATOMIC_RELAXED) == CTR_HANDLE_SINK;
}

static void add_atomically(uintptr_t counter, uintptr_t other)
{
    ctr_counter_add((struct ctr_counter *)counter, 1);
    if (other)
        ctr_counter_add((struct ctr_counter *)other, 1);
}

PRESERVING void __fentry__(void)
{
    const char *function = __builtin_return_address(0);
    const uintptr_t *stack = __builtin_dwarf_cfa();
    struct ctr_edge *edge = ctr_edge_find((uintptr_t)function, *stack);

    if (__builtin_expect(!edge, 0)) {
        /* Around this call, a nested function keeps its static chain on top of the stack. */
        stack += function[0] == POP_STATIC_CHAIN[0] && function[1] == POP_STATIC_CHAIN[1];
        edge = ctr_edge_find((uintptr_t)function, *stack);
    }
    if (__builtin_expect(!edge, 0))
        ctr_call_preserving((uintptr_t)function, *stack, ctr_edge_count_new);
    else if (!add_quickly(edge->entries))
        ctr_call_preserving((uintptr_t)edge->entries, (uintptr_t)edge->edges, add_atomically);
    else if (!add_quickly(edge->edges))
        ctr_call_preserving((uintptr_t)edge->edges, 0, add_atomically);
    /* clang would make those tail calls, and restore the arguments' registers too early. */
    __asm__ volatile("");
}
