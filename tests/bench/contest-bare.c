/* What a program can do with no library. */
#include <stdatomic.h>

#include "contest.h"

static _Alignas(128) int64_t cell;
static _Alignas(128) _Atomic int64_t shared;

/* The empty asm keeps the compiler from folding a loop of adds into one. */
CONTESTANT(plain, "plain-add", cell++; __asm__ volatile("" : "+m"(cell)), cell);
CONTESTANT(atomic, "atomic-add", atomic_fetch_add_explicit(&shared, 1, memory_order_relaxed),
           shared);
