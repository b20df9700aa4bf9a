/*
 * Counts an allocation in the function that asked for it: the first on the call stack that is
 * outside the C and C++ libraries, the dynamic loader, this library and operator new.
 *
 * Usually that is malloc's own caller, and one look-up finds its counters. Otherwise the stack has
 * to be unwound. The compiler's unwinder takes microseconds, so each site that it passes
 * records how it got from there to the next frame, and later allocations do the same unaided.
 */
#ifndef CTR_HEAP_CALLER_H
#define CTR_HEAP_CALLER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One function's series. */
struct ctr_heap_counters {
    struct ctr_counter *allocations, *bytes;
    struct ctr_gauge *unfreed_allocations, *unfreed_bytes;
};

/*
 * Counts an allocation in the function that asked. frame and return_address are those of malloc or
 * its like, which must not have returned yet. What libc allocates with no such function on the
 * stack has counters of its own.
 */
void ctr_heap_count(void *block, size_t size, const uintptr_t *frame, uintptr_t return_address);

/* Defines libc's own counters. So a program that is being counted always has some, if only at 0. */
void ctr_heap_define_libc_counters(void);

/*
 * Makes every site be named afresh, because code may have been unloaded and its addresses reused.
 */
void ctr_heap_forget_sites(void);

#endif
