/*
 * Finds a block's entry by its address, in three levels of tables, as a processor finds a page.
 * Only the tables for addresses in use are made. An entry belongs to whichever thread has its
 * block, so it needs no lock.
 */
#include "heap/held.h"

#include "heap/uncounted.h"
#include "profile/memory.h"
#include "write/atomic.h"

#include <errno.h>
#include <libcounter.h>
#include <pthread.h>
#include <sys/mman.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

/* glibc's smallest block, with its header. No two blocks start closer together than this. */
#define GRANULE (4 * sizeof(size_t))

/* With the granule, three levels cover 50 bits of address. */
#define TABLE_BITS 15
#define TABLE_SIZE ((size_t)1 << TABLE_BITS)

static void *top_table[TABLE_SIZE];

/* How many forks lie between this process and the one that ran the program. */
static uint16_t fork_depth;

/* In this process, with what it inherited. */
static size_t bytes_held;

/* The most that any process of this arena has held. Forks share the word, as they do the gauge. */
static size_t *peak;
static struct ctr_gauge *peak_gauge;

static void note_fork(void)
{
    fork_depth++;
}

/* The first call comes before there is a second thread, since making one takes an allocation. */
void ctr_heap_define_peak(void)
{
    static size_t unshared_peak;

    if (peak)
        return;
    peak_gauge =
        ctr_gauge_define("Heap", "Peak Bytes", "Most bytes held at once by one process", NULL);
    peak = mmap(NULL, sizeof(*peak), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (peak == MAP_FAILED)
        peak = &unshared_peak;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

/* Threads that get here together each make a table. Only address space is lost by that. */
static __attribute__((noinline)) void *make_table(void **link, size_t size)
{
    int saved_errno = errno;
    void *table = ctr_profile_allocate(size);

    errno = saved_errno;
    return table ? publish_once(link, table) : NULL;
}

static inline void *table_at(void **link, size_t entry_size, bool make)
{
    /* Pairs with the store in make_table(). */
    void *table = follow(link);

    if (unlikely(!table) && make)
        return make_table(link, TABLE_SIZE * entry_size);
    return table;
}

/* NULL if its tables are not there, and were not to be made or could not be. */
static inline struct ctr_heap_block *entry_for(const void *address, bool make)
{
    uint64_t index = (uintptr_t)address / GRANULE;
    void **middle =
        table_at(&top_table[(index >> 2 * TABLE_BITS) % TABLE_SIZE], sizeof(void *), make);

    if (!middle)
        return NULL;
    struct ctr_heap_block *entries =
        table_at(&middle[(index >> TABLE_BITS) % TABLE_SIZE], sizeof(*entries), make);

    return entries ? &entries[index % TABLE_SIZE] : NULL;
}

/* Returns the new number. An atomic add costs more than all else that is done for a block. */
static inline size_t add_to_bytes_held(size_t bytes)
{
    if (!IS_SINGLE_THREADED)
        return add_relaxed(&bytes_held, bytes) + bytes;
    bytes_held += bytes;
    return bytes_held;
}

static inline void raise_peak(size_t bytes)
{
    size_t known = load_relaxed(peak);

    /* Each failure puts the present peak in known. */
    while (bytes > known)
        if (compare_and_swap(peak, &known, bytes)) {
            ctr_gauge_add(peak_gauge, (int64_t)(bytes - known));
            return;
        }
}

/*
 * sign is 1 or -1. A child's copy of its parent's block is not the block that was counted: were
 * both freed, the gauges would fall twice.
 */
static inline void count_unfreed(struct ctr_heap_block block, int sign)
{
    if (block.fork_depth != fork_depth)
        return;
    ctr_gauge_add(block.owner->unfreed_allocations, sign);
    ctr_gauge_add(block.owner->unfreed_bytes, sign * (int64_t)block.size);
}

static inline void hold(void *address, struct ctr_heap_block block)
{
    struct ctr_heap_block *entry = entry_for(address, true);

    if (unlikely(!entry)) {
        ctr_heap_report(CTR_OBSTACLE_MEMORY);
        return;
    }
    *entry = block;
    count_unfreed(block, 1);
    raise_peak(add_to_bytes_held(block.size));
}

void ctr_heap_hold(void *address, size_t size, const struct ctr_heap_counters *owner)
{
    hold(address, (struct ctr_heap_block){owner, size, fork_depth});
}

void ctr_heap_hold_again(void *address, struct ctr_heap_block block)
{
    if (block.owner)
        hold(address, block);
}

struct ctr_heap_block ctr_heap_release(void *address)
{
    struct ctr_heap_block *entry = entry_for(address, false);

    if (!entry || !entry->owner)
        return (struct ctr_heap_block){0};
    struct ctr_heap_block block = *entry;

    entry->owner = NULL;
    count_unfreed(block, -1);
    add_to_bytes_held(-(size_t)block.size);
    return block;
}
