/* Grows the arena with no descriptor, so that closefrom, chroot and setuid do not stop it. */
#include "write/allocator.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "write/system.h"

#define MIN_GROWTH (4 << 10)
#define MAX_GROWTH (1 << 20)
#define NAP_NS 50000
#define CLOSED INT_MIN

struct ctr_writer *ctr_own_writer;

/* Threads between enter and leave, or CLOSED. */
static int visitors;

/* The process that last called fork(); 0 in a child, once it has forgotten that one's visitors. */
static pid_t forking;

/* valgrind refuses to duplicate a mapping. */
static char *map_by_path(size_t size)
{
    CTR_DEFER_CANCELLATION;
    int fd = ctr_file_reopen(&ctr_own_writer->file);

    if (fd < 0)
        return NULL;

    char *start = ctr_system_map(NULL, size, fd);

    close(fd);
    return start;
}

char *ctr_map_view(unsigned view)
{
    char *first = ctr_own_writer->views[0];

    if (CTR_FIRST_VIEW_BITS + view >= sizeof(size_t) * CHAR_BIT)
        return NULL;
    /* After mlockall the copy would be locked as its source is, and so filled in whole. */
    munlock(first, 1);

    size_t size = ctr_view_size(view);
    char *start = mremap(first, 0, size, MREMAP_MAYMOVE);

    if (start == MAP_FAILED && !(start = map_by_path(size)))
        return NULL;

    char *winner = publish_once(&ctr_own_writer->views[view], start);

    if (winner != start)
        munmap(start, size);
    return winner;
}

static bool commit_up_to(struct ctr_layout_header *header, uint32_t committed, uint64_t end)
{
    end = ctr_system_round_to_pages(end < header->size ? end : header->size);

    void *start = ctr_part_at(committed, end - committed);

    if (!start || !ctr_system_populate(start, end - committed))
        return false;
    while (committed < end && !compare_and_swap(&header->committed, &committed, end))
        continue;
    return true;
}

/* Some way ahead, to save system calls; but the last free page is worth having too. */
static bool commit(struct ctr_layout_header *header, uint64_t end)
{
    uint32_t committed = follow(&header->committed);
    uint32_t growth = committed / 16 < MAX_GROWTH ? committed / 16 : MAX_GROWTH;

    return end <= committed || commit_up_to(header, committed, end + MIN_GROWTH + growth) ||
           commit_up_to(header, committed, end);
}

uint32_t ctr_allocate(size_t size, size_t alignment)
{
    struct ctr_layout_header *header = ctr_own_header();
    uint32_t used = follow(&header->used);
    uint64_t start;

    do {
        start = (used + alignment - 1) & -(uint64_t)alignment;
        if (start + size > header->size || !commit(header, start + size) ||
            !ctr_part_at(start, size))
            return 0;
    } while (!compare_and_swap(&header->used, &used, start + size));
    return start;
}

uint32_t ctr_allocate_string(const char *text)
{
    size_t length = strnlen(text, CTR_MAX_NAME);
    uint32_t offset = ctr_allocate(length + 1, 1);

    if (offset)
        memcpy(ctr_part_at(offset, length + 1), text, length);
    return offset;
}

/* Yielding would never let a thread of lower real-time priority finish. */
static void nap(void)
{
    CTR_DEFER_CANCELLATION;
    int saved_errno = errno;

    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    errno = saved_errno;
}

void ctr_pin_arena(void)
{
    int seen = 0;

    while (!compare_and_swap(&visitors, &seen, seen + 1))
        if (seen == CLOSED) {
            nap();
            seen = 0;
        }
}

/* Never below 0, though a fork from a signal handler forgets the visit that it interrupted. */
void ctr_unpin_arena(void)
{
    int seen = 1;

    while (!compare_and_swap(&visitors, &seen, seen - 1) && seen > 0)
        continue;
}

/* A fork is a visit, or its child could get some views of one arena and some of another. */
static void before_fork(void)
{
    ctr_pin_arena();
    store_relaxed(&forking, getpid());
}

/* The threads that were inside do not exist in the child. */
static void forget_parents_visitors(void)
{
    if (__atomic_exchange_n(&forking, 0, __ATOMIC_RELAXED))
        ctr_allow_pins();
}

/* Never holds newcomers back: one may be a signal handler, on top of a visitor that we wait for. */
void ctr_forbid_pins(void)
{
    /* The caller may be a child's fork handler that runs before ours. */
    pid_t parent = load_relaxed(&forking);

    if (parent && parent != getpid())
        forget_parents_visitors();
    for (int none = 0; !compare_and_swap(&visitors, &none, CLOSED); none = 0)
        nap();
}

void ctr_allow_pins(void)
{
    publish(&visitors, 0);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, ctr_unpin_arena, forget_parents_visitors);
}
