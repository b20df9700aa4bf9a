/* Remembers the inherited spans that were ended most lately, in a table that forks share. */
#include "write/inherited.h"

#include <pthread.h>

#include "write/clock.h"
#include "write/hash.h"
#include "write/system.h"

#define ONE_ERA (UINT64_C(1) << 32)

/* An entry has, from the top: the low bits of a span's start, who ended it, and the duties done. */
#define DUTY_BITS 2
#define PROCESS_BITS 16
#define START_SHIFT (DUTY_BITS + PROCESS_BITS)
#define DUTY_MASK ((1U << DUTY_BITS) - 1)
#define PROCESS_MASK ((1U << START_SHIFT) - 1 - DUTY_MASK)

#define BUCKETS 512
#define WAYS 8

uint64_t ctr_era;

static uint64_t era_of_last_detach;
static uint64_t *ended_spans;

/* Tells this process's entries from others'. Two of its own spans can start at the same tick. */
static uint32_t process_tag;

void ctr_inherited_prepare(void)
{
    if (!follow(&ended_spans))
        publish_once(&ended_spans, ctr_system_map_shared(sizeof(uint64_t[BUCKETS][WAYS])));
}

/* Whether an entry is another process's, for the span that ours is for. */
static bool is_same_span(uint64_t entry, uint64_t ours)
{
    return (entry ^ ours) >> START_SHIFT == 0 && (entry ^ ours) & PROCESS_MASK;
}

/* The entry for the same span; or else an empty one, or that of the oldest span. */
static uint64_t *choose_entry(uint64_t *bucket, uint64_t ours, uint64_t *seen)
{
    uint64_t now = ctr_clock_ticks() << START_SHIFT, greatest_age = 0;
    uint64_t *chosen = NULL;

    for (uint64_t *each = bucket; each < bucket + WAYS; each++) {
        uint64_t entry = load_relaxed(each);
        uint64_t age = entry ? now - entry : UINT64_MAX;

        if (is_same_span(entry, ours)) {
            *seen = entry;
            return each;
        }
        if (!chosen || age > greatest_age) {
            chosen = each;
            greatest_age = age;
            *seen = entry;
        }
    }
    return chosen;
}

unsigned ctr_claim_inherited(const struct ctr_span *span, unsigned duties)
{
    uint64_t *table = follow(&ended_spans);

    if (span->switches < load_relaxed(&era_of_last_detach))
        return duties & ~CTR_CLOSE;
    if (!table)
        return duties;

    uint64_t hash = ctr_hash_mix(ctr_hash_mix(span->start, (uintptr_t)span->timer), 0);
    uint64_t ours = span->start << START_SHIFT | load_relaxed(&process_tag);

    for (;;) {
        uint64_t seen = 0;
        uint64_t *entry = choose_entry(&table[hash % BUCKETS * WAYS], ours, &seen);
        uint64_t before = is_same_span(seen, ours) ? seen : ours;

        if (compare_and_swap(entry, &seen, before | duties))
            return duties & ~(before & DUTY_MASK);
    }
}

void ctr_inherited_note_detach(void)
{
    store_relaxed(&era_of_last_detach, add_relaxed(&ctr_era, ONE_ERA) + ONE_ERA);
}

static void before_fork(void)
{
    add_relaxed(&ctr_era, ONE_ERA);
}

/* A child's tag is never its parent's, and is a sibling's only by chance. */
static void after_fork_in_child(void)
{
    uint64_t hash = ctr_hash_mix(ctr_hash_mix(process_tag, load_relaxed(&ctr_era) >> 32), 0);
    uint32_t step = (uint32_t)(hash % ((1U << PROCESS_BITS) - 1) + 1) << DUTY_BITS;

    store_relaxed(&process_tag, (process_tag + step) & PROCESS_MASK);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, NULL, after_fork_in_child);
}
