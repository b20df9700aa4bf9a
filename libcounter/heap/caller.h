/*
 * Finds the function that asked for an allocation: the first on the call stack that is outside
 * the C and C++ libraries, the dynamic loader, this library and operator new.
 *
 * Usually that is malloc's own caller, and one look-up finds its counters. Otherwise the stack has
 * to be unwound. The compiler's unwinder takes microseconds, so on x86-64 each site that it passes
 * records how it got from there to the next frame, and later allocations do the same unaided.
 */
#ifndef CTR_HEAP_CALLER_H
#define CTR_HEAP_CALLER_H

#include <libcounter.h>
#include <stdbool.h>

#include "profile/site.h"

struct ctr_heap_counters {
    struct ctr_counter *allocations;
    struct ctr_counter *bytes;
};

/* A function's registers, as they were when it made a call. */
struct ctr_stack_frame {
    uintptr_t address; /* where that call returns to */
    const uintptr_t *stack_pointer;
    const uintptr_t *frame_pointer; /* NULL if it is not known */
};

/*
 * Returns the counters of the function that asked, given the frame of the allocator's caller. What
 * libc allocates with no such function on the stack has counters of its own. Returns NULL only
 * where ctr_run_aside() does nothing, or memory has run out.
 */
const struct ctr_heap_counters *ctr_heap_find_counters(struct ctr_stack_frame caller);

/* Defines libc's own counters. So a program that is being counted always has some, if only at 0. */
void ctr_heap_define_libc_counters(void);

/* Makes every site be named afresh, because code may have been unloaded and its addresses reused.
 */
void ctr_heap_forget_sites(void);

/* Whether a file of this base name is part of the C library. */
bool ctr_heap_is_libc(const char *file);

#endif
