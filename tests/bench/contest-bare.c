/* What a program can do with no library. */
#include <stdatomic.h>

#include "contest.h"

static _Alignas(128) int64_t cell;
static _Alignas(128) int64_t cells[4];
static _Alignas(128) _Atomic int64_t shared;
static _Thread_local int64_t own;

/* The empty asm keeps the compiler from folding several adds into one. */
#define ADD(variable)                                                                              \
    (variable)++;                                                                                  \
    __asm__ volatile("" : "+m"(variable))

CONTESTANT(plain, "plain-add", ADD(cell), cell);
CONTESTANT(four, "plain-four", ADD(cells[0]); ADD(cells[1]); ADD(cells[2]);
           ADD(cells[3]), cells[3]);
CONTESTANT(own, "thread-local-add", ADD(own), -1);
CONTESTANT(atomic, "atomic-add", atomic_fetch_add_explicit(&shared, 1, memory_order_relaxed),
           shared);
