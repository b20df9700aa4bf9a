/* The only writes that a reader makes to an arena, and the thread that repeats them. */
#include "lease.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "format/lifetime.h"
#include "format/trace.h"
#include "read/map.h"
#include "read/sampler.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct lease {
    struct ctr_map header; /* a writable mapping, which also holds the tracer's lock */
    bool lapsed;
    struct lease *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lease *leases;

/* Returns whether recording was off. */
static bool set_term(struct lease *lease, int64_t until, const int64_t *longer_than)
{
    struct ctr_layout_header *header = (void *)lease->header.base;
    struct ctr_map *outer = ctr_map_enter(&lease->header);
    struct ctr_error ignored; /* reading the ring fails likewise, and is reported */

    if (longer_than)
        __atomic_store_n(&header->trace_longer_than, *longer_than, __ATOMIC_RELAXED);
    bool off = !__atomic_exchange_n(&header->trace_until, until, __ATOMIC_SEQ_CST);

    return ctr_map_leave(outer, off, &ignored) > 0;
}

static void *renew_forever(void *unused)
{
    for (;;) {
        sleep_until(monotonic_clock() + CTR_TRACE_LEASE / 8);
        pthread_mutex_lock(&lock);
        for (struct lease *lease = leases; lease; lease = lease->next)
            lease->lapsed |= set_term(lease, wall_clock() + CTR_TRACE_LEASE, NULL);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void start_renewing(void)
{
    pthread_t thread;
    int code = pthread_create(&thread, NULL, renew_forever, NULL);

    if (code)
        die("cannot start a thread: %s", strerror(code));
    pthread_detach(thread);
}

static int map_header(struct ctr_map *header, int fd, struct ctr_error *error)
{
    if (!ctr_layout_lock(fd, CTR_LAYOUT_LOCK_TRACE))
        return errno == EAGAIN || errno == EACCES
                   ? ctr_fail(error, EBUSY, "another ctr-trace is recording it")
                   : ctr_fail_system(error, errno);
    header->size = sizeof(struct ctr_layout_header);
    header->base = mmap(NULL, header->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return header->base == MAP_FAILED ? ctr_fail_system(error, errno) : 0;
}

/* Through our descriptor, since the path may name another file by now. */
static int reopen(struct ctr_arena *arena, struct ctr_map *header, struct ctr_error *error)
{
    char *path = format_text("/proc/self/fd/%d", ctr_arena_fd(arena));
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    int result = fd < 0 ? ctr_fail_system(error, errno) : map_header(header, fd, error);

    if (fd >= 0)
        close(fd);
    free(path);
    return result;
}

int lease_take(struct ctr_arena *arena, int64_t longer_than, bool from_start, struct lease **lease,
               struct ctr_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct lease *made = allocate(1, sizeof *made);
    int result = reopen(arena, &made->header, error);

    if (result) {
        free(made);
        return result;
    }
    made->lapsed = set_term(made, wall_clock() + CTR_TRACE_LEASE, &longer_than) && from_start;
    pthread_once(&once, start_renewing);
    pthread_mutex_lock(&lock);
    made->next = leases;
    leases = *lease = made;
    pthread_mutex_unlock(&lock);
    return 0;
}

bool lease_end(struct lease *lease)
{
    struct lease **link = &leases;

    pthread_mutex_lock(&lock);
    while (*link != lease)
        link = &(*link)->next;
    *link = lease->next;
    pthread_mutex_unlock(&lock);
    bool lapsed = set_term(lease, 0, NULL) || lease->lapsed;

    munmap(lease->header.base, lease->header.size);
    free(lease);
    return lapsed;
}
