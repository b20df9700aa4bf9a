/*
 * Thread stripes: cells that one thread alone adds to, with one store (libcounter/thread.h).
 *
 * A thread that updates often claims a stripe by locking a robust mutex, in memory that the
 * processes of the arena share. It never lets go. The kernel does, after the thread's last
 * instruction, however it ends; so no two threads ever add to one cell. The next thread to claim
 * the stripe goes on with its cells. These are made one at a time, for the series that are hot.
 *
 * Nothing here makes a system call after ctr_threads_prepare(), but that musl registers a thread's
 * first robust mutex. Whatever cannot be had leaves the update to the CPU's stripe.
 */
#ifndef CTR_WRITE_THREAD_H
#define CTR_WRITE_THREAD_H

#include "write/handle.h"
#include "write/rseq.h"

/* Maps room for so many stripes. Returns how many there are: 0 if they cannot work here. */
uint32_t ctr_threads_prepare(uint32_t stripes);

/* After ctr_detach(): stops sharing stripes with the old arena, unless this process holds some. */
void ctr_threads_note_detach(void);

/*
 * The offset of the library's struct ctr_thread from the thread pointer, or 0 if it has none. A
 * library that must have no thread-local variable defines this itself.
 */
intptr_t ctr_library_thread_offset(void);

/* The struct ctr_thread that the library's own updates use; 0 until there is one, then fixed. */
extern __attribute__((visibility("hidden"))) intptr_t ctr_thread_in_use;

/* Adds with no call, to the thread's cell or the CPU's. Returns false if it added nothing. */
static inline __attribute__((always_inline)) bool ctr_add_quickly(struct ctr_handle *handle,
                                                                  int64_t amount)
{
#if CTR_HAS_THREAD_CELLS_
    intptr_t thread = load_relaxed(&ctr_thread_in_use);

    if (likely(thread)) {
        CTR_THREAD_ADD_(CTR_TABLE_AT_OFFSET_, "r"(thread), handle, amount, no_cell);
        return true;
no_cell:
        if (!ctr_count_down_(thread))
            return false;
    }
#endif
    return ctr_rseq_add_to(handle, amount);
}

/* The library's own update of a counter or a gauge. */
static inline __attribute__((always_inline)) void ctr_add(struct ctr_handle *handle, int64_t amount)
{
    if (unlikely(!ctr_add_quickly(handle, amount)))
        ctr_handle_add_for(handle, amount, load_relaxed(&ctr_thread_in_use));
}

#endif
