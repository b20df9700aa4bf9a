/* The timers' clock: the cycle counter where the kernel trusts it, else CLOCK_MONOTONIC. */
#ifndef CTR_WRITE_CLOCK_H
#define CTR_WRITE_CLOCK_H

#include <stdint.h>

#include "write/atomic.h"
#include "write/system.h"

#if defined(__x86_64__)
#define CTR_CYCLE_SOURCE "tsc\n"
#elif defined(__aarch64__)
#define CTR_CYCLE_SOURCE "arch_sys_counter\n"
#endif

#define CTR_CLOCK_MONOTONIC 1

/* Nanoseconds in 2^32 ticks, or CTR_CLOCK_MONOTONIC. 0 until calibrated, and then fixed. */
extern __attribute__((visibility("hidden"))) uint64_t ctr_clock_scale;

/* The first call takes some 100 microseconds. May set errno. */
void ctr_clock_calibrate(void);

#ifdef CTR_CYCLE_SOURCE
/* Not fenced: that would double the cost, to place a read better by a few nanoseconds. */
static inline uint64_t ctr_clock_cycles(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t cycles;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#endif
}
#else
/* The scale is CTR_CLOCK_MONOTONIC here, so this is never reached. */
static inline uint64_t ctr_clock_cycles(void)
{
    return 0;
}
#endif

static inline uint64_t ctr_clock_ticks(void)
{
#ifdef CTR_CYCLE_SOURCE
    if (likely(load_relaxed(&ctr_clock_scale) != CTR_CLOCK_MONOTONIC))
        return ctr_clock_cycles();
#endif
    return ctr_system_time(CLOCK_MONOTONIC);
}

static inline int64_t ctr_clock_nanoseconds(int64_t ticks)
{
#ifdef CTR_CYCLE_SOURCE
    int64_t scale = load_relaxed(&ctr_clock_scale);
    int64_t product;

    if (unlikely(scale == CTR_CLOCK_MONOTONIC))
        return ticks;
    /* The wide product is slower, and needed only past two seconds. */
    if (unlikely(__builtin_mul_overflow(ticks, scale, &product)))
        return (__int128)ticks * scale >> 32;
    return product >> 32;
#else
    return ticks;
#endif
}

#endif
