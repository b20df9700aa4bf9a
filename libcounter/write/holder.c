/* Claims a dead process's holder or makes a new one, and lets it go. */
#include "write/holder.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/lifetime.h"
#include "write/identity.h"
#include "write/pin.h"
#include "write/private.h"
#include "write/slot.h"
#include "write/system.h"
#include "write/wiped.h"

/* Where in a pthread_mutex_t the word is that the kernel clears. The other libc is musl. */
#ifdef __GLIBC__
#define MUTEX_WORD 0
#else
#define MUTEX_WORD 4
#endif

/*
 * Testing a holder makes the kernel look through all of the file's locks. So a search goes on where
 * the last one ended; and once this many holders are all taken, half as many more are added
 * unsearched.
 */
#define MANY_HOLDERS 128

/* A holder that a process has, or is about to have. */
struct holder_claim {
    enum ctr_layout_watch watch;
    int fd; /* of the arena's file while a lock is being taken; otherwise -1 */
    uint32_t offset;
    struct ctr_layout_holder *holder;
    void *lock_page; /* the mapping that keeps the lock, or NULL */
    pid_t pid;
};

/* A wiped word that points to this process's claim. NULL until ctr_holder_prepare(). */
static void **own_claim;

/* A process gauge has been defined, by this process or before it was forked. */
static bool is_needed;

/* Its destructor tells when the thread that has the mutex ends before its process. */
static pthread_key_t thread_key;
static bool has_thread_key;

static pthread_mutex_t *mutex_of(struct ctr_layout_holder *holder)
{
    _Static_assert(sizeof(pthread_mutex_t) <= sizeof holder->mutex, "it fits");
    return (pthread_mutex_t *)holder->mutex;
}

static bool make_mutex(struct ctr_layout_holder *holder, uint32_t offset)
{
    holder->mutex_word = offset + offsetof(struct ctr_layout_holder, mutex) + MUTEX_WORD;
    return ctr_system_make_robust(mutex_of(holder));
}

static bool is_vacant(const struct holder_claim *claim)
{
    const uint32_t *word = (uint32_t *)((char *)claim->holder->mutex + MUTEX_WORD);

    if (follow(&claim->holder->watch) != claim->watch)
        return false;
    if (claim->watch == CTR_LAYOUT_WATCH_LOCK)
        return ctr_layout_is_locked(claim->fd, claim->offset) == 0;
    /* A thread that ends before its process changes watch first, so that is loaded again. */
    return !(follow(word) & CTR_LAYOUT_THREAD_MASK) &&
           follow(&claim->holder->watch) == claim->watch;
}

static bool try_lock(const struct holder_claim *claim)
{
    if (claim->watch == CTR_LAYOUT_WATCH_LOCK)
        return ctr_layout_lock(claim->fd, claim->offset);
    return ctr_system_try_robust(mutex_of(claim->holder));
}

/* The turn is made even before the lock is taken, or readers would count the dead one's shares. */
static bool take_over(const struct holder_claim *claim)
{
    uint32_t turn = follow(&claim->holder->turn);

    if (!is_vacant(claim))
        return false;
    if (turn % 2 && !compare_and_swap(&claim->holder->turn, &turn, turn + 1))
        return false;
    return try_lock(claim);
}

static bool take_vacant_holder(struct ctr_writer *writer, struct holder_claim *claim)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t next = follow(&header->next_holder), count = load_relaxed(&header->holder_count);

    if (count < load_relaxed(&header->holders_wanted) && count < CTR_LAYOUT_MAX_HOLDERS)
        return false;
    for (uint32_t tried = 0; tried < count; tried++) {
        claim->offset = next ? next : follow(&header->first_holder);
        if (!claim->offset)
            return false;
        claim->holder = ctr_part_at(writer, claim->offset, sizeof *claim->holder);
        if (!claim->holder)
            return false;
        if (take_over(claim)) {
            publish(&header->next_holder, claim->offset);
            return true;
        }
        next = claim->holder->next;
    }
    if (count >= MANY_HOLDERS)
        store_relaxed(&header->holders_wanted, count + count / 2);
    return false;
}

static bool add_holder(struct ctr_writer *writer, struct holder_claim *claim)
{
    struct ctr_layout_header *header = ctr_header_of(writer);

    if (load_relaxed(&header->holder_count) >= CTR_LAYOUT_MAX_HOLDERS)
        return false;
    claim->offset = ctr_allocate(writer, sizeof *claim->holder, CTR_LAYOUT_LINE);
    if (!claim->offset || add_relaxed(&header->holder_count, 1) >= CTR_LAYOUT_MAX_HOLDERS)
        return false;

    struct ctr_layout_holder *holder = ctr_part_at(writer, claim->offset, sizeof *holder);
    bool can_lock = claim->watch == CTR_LAYOUT_WATCH_LOCK || make_mutex(holder, claim->offset);

    claim->holder = holder;
    if (!can_lock || !try_lock(claim))
        claim->watch = CTR_LAYOUT_WATCH_NONE;
    holder->watch = claim->watch;
    holder->next = follow(&header->first_holder);
    while (!compare_and_swap(&header->first_holder, &holder->next, claim->offset))
        continue;
    return true;
}

/* Zeroes what the holder's last process left in it, and then has readers count it. */
static bool begin_turn(struct ctr_writer *writer, struct ctr_layout_holder *holder)
{
    uint32_t turn = follow(&holder->turn);
    uint32_t even = turn + turn % 2;

    store_relaxed(&holder->turn, even);
    /* Pairs with the fence before a reader's second load of turn. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    for (uint32_t offset = follow(&holder->first_share); offset;) {
        const struct ctr_layout_share *share = ctr_part_at(writer, offset, sizeof *share);
        struct ctr_layout_block *block = share ? ctr_block_at(writer, share->block) : NULL;

        if (!block)
            return false;
        for (uint32_t row = 0; row < ctr_layout_cell_rows(ctr_header_of(writer)); row++)
            store_relaxed(&block->cells[row][share->slot], 0);
        offset = share->next;
    }
    publish(&holder->turn, even + 1);
    return true;
}

/* Moves the lock from the descriptor to a mapping, which a forked child does not get. */
static bool keep_lock(struct holder_claim *claim)
{
    claim->lock_page = ctr_system_map(NULL, 1, claim->fd);
    return claim->lock_page && madvise(claim->lock_page, 1, MADV_DONTFORK) == 0;
}

static void stop_counting(struct ctr_layout_holder *holder)
{
    uint32_t turn = follow(&holder->turn);

    publish(&holder->turn, turn + turn % 2);
}

static bool let_go(const struct holder_claim *claim)
{
    switch (follow(&claim->holder->watch)) {
    case CTR_LAYOUT_WATCH_LOCK:
        if (claim->lock_page)
            munmap(claim->lock_page, 1);
        return true;
    case CTR_LAYOUT_WATCH_MUTEX:
        return pthread_mutex_unlock(mutex_of(claim->holder)) == 0;
    default:
        stop_counting(claim->holder);
        return true;
    }
}

/* A descriptor with which to lock a holder, or -1 if the file or such locks are not to be had. */
static int open_for_locking(const struct ctr_writer *writer)
{
    int fd = ctr_file_reopen(&writer->file);

    if (fd < 0 || ctr_layout_is_locked(fd, CTR_LAYOUT_LOCK_IN_USE) >= 0)
        return fd;
    close(fd);
    return -1;
}

static bool claim_holder(struct ctr_writer *writer, struct holder_claim *claim)
{
    CTR_DEFER_CANCELLATION;

    claim->pid = ctr_process_id();
    claim->fd = open_for_locking(writer);
    claim->watch = claim->fd >= 0 ? CTR_LAYOUT_WATCH_LOCK : CTR_LAYOUT_WATCH_MUTEX;

    bool is_claimed = take_vacant_holder(writer, claim) || add_holder(writer, claim);
    bool is_ready = is_claimed && (claim->watch != CTR_LAYOUT_WATCH_LOCK || keep_lock(claim)) &&
                    begin_turn(writer, claim->holder);

    if (is_claimed && !is_ready)
        let_go(claim);
    if (claim->fd >= 0)
        close(claim->fd);
    claim->fd = -1;
    return is_ready;
}

static struct holder_claim *current_claim(void)
{
    void **word = follow(&own_claim);

    return word ? follow(word) : NULL;
}

bool ctr_holder_prepare(void)
{
    return follow(&own_claim) || publish_once(&own_claim, ctr_wiped_word_new());
}

uint32_t ctr_holder_own(void)
{
    struct holder_claim *claim = current_claim();

    if (claim)
        return claim->offset;
    store_relaxed(&is_needed, true);
    claim = ctr_private_allocate(sizeof *claim);
    if (!claim || !ctr_holder_prepare() || !claim_holder(ctr_own_writer, claim))
        return 0;

    /* Each thread that finds no holder claims one, so that none waits. The first one's stays. */
    struct holder_claim *winner = publish_once(own_claim, claim);

    if (winner != claim)
        let_go(claim);
    else if (claim->watch == CTR_LAYOUT_WATCH_MUTEX && load_relaxed(&has_thread_key))
        pthread_setspecific(thread_key, claim);
    return winner->offset;
}

bool ctr_holder_release(void)
{
    struct holder_claim *claim = current_claim();

    if (claim && !let_go(claim))
        return false;
    ctr_wipe_words();
    return true;
}

void ctr_holder_exit(void)
{
    struct holder_claim *claim = current_claim();

    if (claim && follow(&claim->holder->watch) == CTR_LAYOUT_WATCH_NONE)
        stop_counting(claim->holder);
}

/* The kernel is about to clear the mutex, yet the process lives on and keeps its shares. */
static void stop_watching(void *ending_threads_claim)
{
    struct holder_claim *claim = current_claim();

    if (claim == ending_threads_claim)
        publish(&claim->holder->watch, CTR_LAYOUT_WATCH_NONE);
}

void ctr_holder_claim_early(void)
{
    int saved_errno = errno;

    if (!load_relaxed(&is_needed))
        return;
    ctr_pin_arena();
    ctr_holder_own();
    ctr_unpin_arena();
    errno = saved_errno;
}

static void after_fork_in_child(void)
{
    const struct holder_claim *inherited = current_claim();

    if (inherited && inherited->pid != ctr_process_id())
        ctr_wipe_words();
    ctr_holder_claim_early();
}

__attribute__((constructor)) static void watch_forks_and_threads(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
    has_thread_key = pthread_key_create(&thread_key, stop_watching) == 0;
}

/* A process has few keys, and a plug-in with its own copy of us may be loaded again and again. */
__attribute__((destructor)) static void stop_watching_threads(void)
{
    if (__atomic_exchange_n(&has_thread_key, false, __ATOMIC_RELAXED))
        pthread_key_delete(thread_key);
}
