/* Restartable adds for the library's own use: to any word that belongs to one CPU, or a handle. */
#ifndef CTR_WRITE_RSEQ_H
#define CTR_WRITE_RSEQ_H

#include <libcounter.h>
#include <stdbool.h>

/*
 * area is the offset of the rseq area. ctr_rseq_cpu() means nothing if that is 0, and is out of
 * range for a thread that is not registered. ctr_rseq_add_on() adds nothing and returns false
 * unless it ran on that CPU; its area must not be 0. One that succeeds may leave rseq_cs set, to
 * save a store, so ctr_rseq_finish() must follow it unless another add does.
 */
#if CTR_RSEQ_ && defined(__x86_64__)

static inline uint32_t ctr_rseq_cpu(long area)
{
    uint32_t cpu;

    __asm__ volatile("movl %%fs:4(%1), %0" : "=r"(cpu) : "r"(area));
    return cpu;
}

static inline bool ctr_rseq_add_on(long area, uint32_t cpu, uint64_t *word, uint64_t amount)
{
    /* clang-format off */
    __asm__ goto(CTR_RSEQ_BEGIN_
                 CTR_ALIGN_JUMP_(12)
                 "cmpl %[cpu], %%fs:4(%[area])\n\t"
                 "jne %l[failed]\n"
                 "2:\taddq %[amount], %[word]"
                 :
                 : [area] "r"(area), [cpu] "r"(cpu), [word] "m"(*word), [amount] "er"(amount)
                 : "rax", "cc", "memory"
                 : failed);
    /* clang-format on */
    return true;
failed:
    ctr_rseq_clear_(area);
    return false;
}

static inline void ctr_rseq_finish(long area)
{
    ctr_rseq_clear_(area);
}

#elif CTR_RSEQ_ && defined(__aarch64__)

static inline uint32_t ctr_rseq_cpu(long area)
{
    return __atomic_load_n((uint32_t *)((char *)__builtin_thread_pointer() + area + 4),
                           __ATOMIC_RELAXED);
}

static inline bool ctr_rseq_add_on(long area, uint32_t cpu, uint64_t *word, uint64_t amount)
{
    __asm__ goto(CTR_RSEQ_BEGIN_ "cmp w16, %w[cpu]\n\t"
                                 "b.ne 4f\n\t"
                                 "ldr x17, [%[word]]\n\t"
                                 "add x17, x17, %[amount]\n\t"
                                 "str x17, [%[word]]\n" CTR_RSEQ_END_
                 :
                 : [area] "r"(area), [cpu] "r"(cpu), [word] "r"(word), [amount] "rI"(amount)
                 : "x15", "x16", "x17", "cc", "memory"
                 : failed);
    return true;
failed:
    return false;
}

/* Here each add clears rseq_cs itself. */
static inline void ctr_rseq_finish(long area)
{
    (void)area;
}

#else

static inline uint32_t ctr_rseq_cpu(long area)
{
    (void)area;
    return UINT32_MAX;
}

static inline bool ctr_rseq_add_on(long area, uint32_t cpu, uint64_t *word, uint64_t amount)
{
    (void)area, (void)cpu, (void)word, (void)amount;
    return false;
}

static inline void ctr_rseq_finish(long area)
{
    (void)area;
}

#endif

/* The inline update, less its call to the library. Returns false if it added nothing. */
static inline __attribute__((always_inline)) bool ctr_rseq_add_to(struct ctr_handle *handle,
                                                                  int64_t amount)
{
#if CTR_RSEQ_
    return ctr_rseq_add_(handle, CTR_OWN_CELL_, amount, false);
#else
    return false;
#endif
}

#endif
