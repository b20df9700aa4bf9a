/*
 * Keeps ctr_detach() from replacing the process's arena under a thread that is following or storing
 * its links. This is a readers-writer lock that is private to the process: any number of threads
 * may pin the arena, and ctr_detach() waits until none does.
 */
#ifndef CTR_WRITE_PIN_H
#define CTR_WRITE_PIN_H

#include "write/atomic.h"

/* Pins nest, are safe in a signal handler, and wait only while pins are forbidden. */
void ctr_pin_arena(void);
void ctr_unpin_arena(void);

/* For ctr_detach(), which must block signals first. */
void ctr_forbid_pins(void);
void ctr_allow_pins(void);

/*
 * For work that is too hot for a pin, and can be done again: count the moves before it, and ask
 * afterwards. ctr_moves is odd during a move.
 */
extern __attribute__((visibility("hidden"))) unsigned ctr_moves;

static inline unsigned ctr_count_moves(void)
{
    while (unlikely(follow(&ctr_moves) % 2)) {
        ctr_pin_arena();
        ctr_unpin_arena();
    }
    return follow(&ctr_moves) & ~1U;
}

static inline bool ctr_has_moved_since(unsigned moves)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return load_relaxed(&ctr_moves) != moves;
}

#endif
