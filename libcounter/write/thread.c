/* Decides which threads and series get cells of their own, and keeps the tables of those. */
#include "write/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "write/cells.h"
#include "write/pin.h"
#include "write/system.h"
#include "write/writer.h"

intptr_t ctr_thread_in_use;

#if CTR_HAS_THREAD_CELLS_

/* So many series can have thread cells in a process. With its other fields, a table is 16 KiB. */
#define LAST_INDEX 2046

/*
 * A thread visits the library after each so many updates that found no cell. If it made them within
 * the time, it gets a cell for the last. So threads and series that seldom count take nothing.
 */
#define UPDATES_PER_VISIT 1024
#define BUSY_WITHIN_MS 20
#define UPDATES_AFTER_REFUSAL 65536

struct stripe_lock {
    enum { UNMADE, BEING_MADE, MADE } state;
    pthread_mutex_t mutex;
};

/* What a process knows of a stripe. It stays true while other threads and processes hold that. */
struct stripe_table {
    uint64_t *entries[LAST_INDEX + 1];
    uint32_t free_cell; /* see ctr_thread_cell() */
};

/* A fork wipes all of this. */
struct process_tables {
    bool may_claim; /* see after_fork_in_child() */
    bool is_busy;   /* a thread is changing the rest. No other waits for it */
    bool holds_stripes;
    struct stripe_table tables[];
};

static struct process_tables *process;
static struct stripe_lock *locks; /* shared with relatives */
static uint32_t stripe_count, indices_taken;

/* That of the executable's struct ctr_thread, once it has visited. */
static intptr_t program_thread_offset;

__attribute__((visibility("default"), used)) uint64_t *ctr_no_cells[LAST_INDEX + 1];

#if defined(__GLIBC__) && !defined(CTR_NO_THREAD_LOCAL)
__attribute__((visibility("default"), used,
               tls_model("initial-exec"))) __thread struct ctr_thread ctr_library_thread = {
    ctr_no_cells};
static __thread struct ctr_thread this_copys_thread
    __attribute__((alias("ctr_library_thread"), tls_model("initial-exec")));

/* If another copy's has taken the place of ours, its tables have other series at our offsets. */
__attribute__((weak)) intptr_t ctr_library_thread_offset(void)
{
    /* volatile, or the compiler takes two names for two variables. */
    volatile uintptr_t linked = (uintptr_t)&ctr_library_thread, own = (uintptr_t)&this_copys_thread;

    return linked == own ? (intptr_t)(linked - (uintptr_t)__builtin_thread_pointer()) : 0;
}

#define HAS_LIBRARY_THREAD true
#else
#define HAS_LIBRARY_THREAD false

__attribute__((weak)) intptr_t ctr_library_thread_offset(void)
{
    return 0;
}
#endif

static struct ctr_thread *thread_at(intptr_t offset)
{
    char *pointer;

    __asm__ volatile("movq %%fs:0, %0" : "=r"(pointer));
    return (struct ctr_thread *)(pointer + offset);
}

static size_t size_of_tables(uint32_t stripes)
{
    return sizeof *process + stripes * sizeof(struct stripe_table);
}

/*
 * An emulator may report success for advice that it ignores. One that knows this advice refuses it
 * for shared memory.
 */
static bool wipe_on_fork(void *tables, size_t size, void *shared)
{
    return madvise(tables, size, MADV_WIPEONFORK) == 0 && madvise(shared, 1, MADV_WIPEONFORK) < 0;
}

uint32_t ctr_threads_prepare(uint32_t stripes)
{
    intptr_t offset = ctr_library_thread_offset();

    /* With no vDSO, reading the clock is a system call. */
    if (!stripes || (HAS_LIBRARY_THREAD && !offset) || !getauxval(AT_SYSINFO_EHDR))
        return 0;

    size_t size = size_of_tables(stripes), locks_size = stripes * sizeof *locks;
    struct stripe_lock *shared = ctr_system_map_shared(locks_size);
    struct process_tables *made = ctr_system_map_private(size);
    bool works = shared && made && wipe_on_fork(made, size, shared);

    if (works && publish_once(&locks, shared) == shared) {
        made->may_claim = true;
        stripe_count = stripes;
        store_relaxed(&ctr_thread_in_use, offset);
        publish(&process, made);
        return stripes;
    }
    if (shared)
        munmap(shared, locks_size);
    if (made)
        munmap(made, size);
    return works ? stripes : 0;
}

void ctr_threads_note_detach(void)
{
    struct process_tables *own = follow(&process);

    if (!own || own->holds_stripes)
        return;

    struct stripe_lock *shared = ctr_system_map_shared(stripe_count * sizeof *locks);

    if (shared) {
        munmap(locks, stripe_count * sizeof *locks);
        locks = shared;
    }
}

static bool make_mutex(struct stripe_lock *lock)
{
    __typeof__(lock->state) state = UNMADE;

    if (!compare_and_swap(&lock->state, &state, BEING_MADE))
        return state == MADE;
    if (!ctr_system_make_robust(&lock->mutex))
        return false;
    publish(&lock->state, MADE);
    return true;
}

#ifdef __GLIBC__
static bool may_lock(void)
{
    return true;
}

static void note_robust_list(void)
{
}

static void empty_robust_list(void)
{
}
#else
/* Where a thread's list of robust mutexes is, from the thread pointer. */
static intptr_t robust_list_offset;

static bool may_lock(void)
{
    return !ctr_is_settled();
}

static void note_robust_list(void)
{
    char *head;
    size_t size;

    if (!robust_list_offset && syscall(SYS_get_robust_list, 0, &head, &size) == 0)
        robust_list_offset = head - (char *)thread_at(0);
}

/* musl leaves a child the parent's list, and would free the parent's stripe at pthread_exit(). */
static void empty_robust_list(void)
{
    void **head = (void **)thread_at(robust_list_offset);

    if (robust_list_offset)
        *head = head;
}
#endif

/* The first that is free, so that stripes which already have cells are used again. Or NULL. */
static struct stripe_table *claim_stripe(struct process_tables *own)
{
    for (uint32_t stripe = 0; stripe < stripe_count && may_lock(); stripe++) {
        struct stripe_lock *lock = &locks[stripe];

        if (make_mutex(lock) && ctr_system_try_robust(&lock->mutex)) {
            note_robust_list();
            own->holds_stripes = true;
            return &own->tables[stripe];
        }
    }
    return NULL;
}

/* A thread may have two structs, the library's and the executable's. They get the same stripe. */
static struct stripe_table *table_for(struct process_tables *own, intptr_t offset)
{
    if (!ctr_thread_in_use)
        store_relaxed(&ctr_thread_in_use, offset);
    if (offset != ctr_thread_in_use && publish_once(&program_thread_offset, offset) != offset)
        return NULL;

    struct ctr_thread *home = thread_at(ctr_thread_in_use);
    struct stripe_table *table = (struct stripe_table *)home->table;

    if (home->table == ctr_no_cells)
        table = claim_stripe(own);
    if (table) {
        home->table = table;
        thread_at(offset)->table = table;
    }
    return table;
}

/* A series may have many handles, as in a plug-in that is loaded again and again. */
static size_t index_for(const struct stripe_table *table, const uint64_t *cell)
{
    for (size_t index = 1; index <= indices_taken; index++)
        if (table->entries[index] == cell)
            return index;
    return ++indices_taken;
}

static bool give_cell(struct process_tables *own, struct ctr_handle *handle, intptr_t offset)
{
    size_t index = (uintptr_t)handle->data / sizeof(uint64_t *);

    if (!index && indices_taken == LAST_INDEX)
        return false;

    struct stripe_table *table = table_for(own, offset);
    uint64_t *cell = table ? ctr_thread_cell(handle, table - own->tables, &table->free_cell) : NULL;

    if (!cell)
        return false;
    if (!index)
        index = index_for(table, cell);
    store_relaxed(&handle->data, (void *)(index * sizeof(uint64_t *)));
    store_relaxed(&table->entries[index], cell);
    return true;
}

static void forget_stripe(void)
{
    if (ctr_thread_in_use)
        thread_at(ctr_thread_in_use)->table = ctr_no_cells;
    if (program_thread_offset)
        thread_at(program_thread_offset)->table = ctr_no_cells;
}

/* Returns false if asking again soon would be in vain. */
static bool try_to_give_cell(struct process_tables *own, struct ctr_handle *handle, intptr_t offset)
{
    if (!follow(&own->may_claim) || !ctr_handle_is_published(handle))
        return false;
    if (__atomic_exchange_n(&own->is_busy, true, __ATOMIC_ACQUIRE))
        return true;
    ctr_pin_arena();

    bool is_given = ctr_own_header()->thread_stripes && give_cell(own, handle, offset);

    ctr_unpin_arena();
    /* A signal handler has forked, and this is the child: it must not keep the parent's cell. */
    if (!__atomic_exchange_n(&own->is_busy, false, __ATOMIC_RELEASE)) {
        forget_stripe();
        store_relaxed(&own->may_claim, false);
    }
    return is_given;
}

__attribute__((cold, noinline)) static void visit(struct ctr_handle *handle, intptr_t offset)
{
    struct ctr_thread *thread = thread_at(offset);
    struct process_tables *own = follow(&process);

    if (!own) {
        thread->countdown = UPDATES_AFTER_REFUSAL;
        return;
    }

    int saved_errno = errno;
    uint32_t now = (uint32_t)(ctr_system_time(CLOCK_MONOTONIC_COARSE) / 1000000);
    bool is_busy = now - thread->visited <= BUSY_WITHIN_MS;

    thread->countdown = UPDATES_PER_VISIT;
    thread->visited = now;
    if (is_busy && !try_to_give_cell(own, handle, offset))
        thread->countdown = UPDATES_AFTER_REFUSAL;
    errno = saved_errno;
}

void ctr_handle_add_for(struct ctr_handle *handle, int64_t amount, intptr_t thread)
{
    ctr_handle_add(handle, amount);
    if (thread && unlikely(thread_at(thread)->countdown < 0))
        visit(handle, thread);
}

/*
 * A child of _Fork() or clone() does not come here, and so never claims a stripe. Its thread may
 * still point to a table, and libc may still have the parent's thread id.
 */
static void after_fork_in_child(void)
{
    struct process_tables *own = follow(&process);

    if (!own)
        return;
    forget_stripe();
    empty_robust_list();
    publish(&own->may_claim, true);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

#else

uint32_t ctr_threads_prepare(uint32_t stripes)
{
    return 0;
}

void ctr_threads_note_detach(void)
{
}

void ctr_handle_add_for(struct ctr_handle *handle, int64_t amount, intptr_t thread)
{
    ctr_handle_add(handle, amount);
}

#endif
