/* Finds glibc's rseq area, and spreads atomic adds over the stripes that are theirs. */
#include "write/stripe.h"

#include <libcounter.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>

#include "write/atomic.h"

#define CPUS_PER_SPARE 16

/* Weak: musl, and glibc before 2.35, have neither. */
extern __attribute__((weak, visibility("default"))) const ptrdiff_t __rseq_offset;
extern __attribute__((weak, visibility("default"))) const unsigned __rseq_size;

/* Only x86-64 is sure to tell the CPU with no system call, and only with a vDSO. */
static bool cpu_is_cheap;

int32_t ctr_stripe_rseq_offset(void)
{
    /* The size is 0 if registering failed; any other covers cpu_id and rseq_cs. */
    return CTR_RSEQ_ && &__rseq_size && __rseq_size ? __rseq_offset : 0;
}

uint32_t ctr_stripe_spares(uint32_t stripes)
{
    uint32_t spares = 1 + (stripes - 1) / CPUS_PER_SPARE;

    if (!ctr_stripe_rseq_offset())
        return 0;
    return spares < CTR_LAYOUT_MAX_SPARES ? spares : CTR_LAYOUT_MAX_SPARES;
}

static uint32_t choose_below(uint32_t count)
{
    if (count == 1)
        return 0;
    if (load_relaxed(&cpu_is_cheap)) {
        uint32_t cpu = sched_getcpu();

        return cpu < count ? cpu : cpu % count;
    }

    uint64_t hash = (uintptr_t)pthread_self() * UINT64_C(0x9e3779b97f4a7c15) >> 32;

    return hash * count >> 32;
}

uint32_t ctr_stripe_for_atomic(const struct ctr_layout_header *header)
{
    return header->spares ? header->stripes + choose_below(header->spares)
                          : choose_below(header->stripes);
}

#ifdef __x86_64__
__attribute__((constructor)) static void look_for_vdso(void)
{
    store_relaxed(&cpu_is_cheap, getauxval(AT_SYSINFO_EHDR) != 0);
}
#endif
