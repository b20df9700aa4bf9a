/* Keeps the pid in a page that any fork wipes, and takes the thread's id from libc. */
#include "write/identity.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "write/atomic.h"
#include "write/system.h"

/* NULL until it is needed; MAP_FAILED if the kernel has no such pages. */
static int32_t *kept_pid;

/* The kernel's id for a thread's CPU clock holds the thread's own id, which libc has at hand. */
static int32_t tid_from_libc(void)
{
    clockid_t clock;

    return pthread_getcpuclockid(pthread_self(), &clock) ? 0 : ~(clock >> 3);
}

static int32_t *make_page(void)
{
    int32_t *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool is_wiped = page != MAP_FAILED && !madvise(page, sizeof *page, MADV_WIPEONFORK);
    int32_t *winner = publish_once(&kept_pid, is_wiped ? page : MAP_FAILED);

    if (page != MAP_FAILED && page != winner)
        munmap(page, sizeof *page);
    return winner;
}

/* After a bare clone(2) libc still has the parent's thread id, so such a child asks every time. */
__attribute__((cold, noinline)) static struct ctr_identity ask_kernel(void)
{
    /* A settled process comes here in its fork handler, whose thread's id is the process's. */
    struct ctr_identity identity = {tid_from_libc(), tid_from_libc()};
    int32_t *page = follow(&kept_pid);

    if (!ctr_is_settled())
        identity = (struct ctr_identity){getpid(), syscall(SYS_gettid)};
    if (!page)
        page = make_page();
    if (page != MAP_FAILED && identity.tid == tid_from_libc())
        store_relaxed(page, identity.pid);
    return identity;
}

struct ctr_identity ctr_identity(void)
{
    int32_t *page = follow(&kept_pid);
    int32_t pid = page && page != MAP_FAILED ? load_relaxed(page) : 0;

    return likely(pid) ? (struct ctr_identity){pid, tid_from_libc()} : ask_kernel();
}

int32_t ctr_process_id(void)
{
    return ctr_is_settled() ? ctr_identity().pid : getpid();
}

void ctr_identity_note_fork(void)
{
    if (ctr_is_settled())
        ask_kernel();
}
