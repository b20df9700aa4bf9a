/* Starts and stops the processes that work out large replies. */
#include "http/worker.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "live/live.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A child keeps its copy of each page that the parent changes, so its memory grows with its age. */
enum { LONGEST_LIFE_SECONDS = 600 };

/* A child is reaped only after it was killed, so that its pid cannot have become another's. */
static LIST(pid_t) stopped;

static int compare_descriptors(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* A socket or a lock that the child kept would stay open after the parent had closed it. */
static void close_others(const struct sampler *sampler, int output)
{
    struct descriptors kept = {0};
    unsigned next = STDERR_FILENO + 1;

    APPEND(&kept, output);
    live_descriptors(sampler, &kept);
    qsort(kept.items, kept.count, sizeof(*kept.items), compare_descriptors);
    each_item(fd, kept) {
        if ((unsigned)fd > next)
            syscall(SYS_close_range, next, fd - 1, 0);
        if ((unsigned)fd >= next)
            next = fd + 1;
    }
    syscall(SYS_close_range, next, ~0U, 0);
    free(kept.items);
}

static void become_worker(const struct sampler *sampler, pid_t parent, int output)
{
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    alarm(LONGEST_LIFE_SECONDS);
    close_others(sampler, output);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(1);
}

struct worker *worker_start(const struct sampler *sampler)
{
    pid_t parent = getpid();
    int ends[2];

    workers_reap(false);
    /* If countd was started with SIGCHLD ignored, the kernel would reap children too early. */
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    struct worker_progress *progress =
        mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = progress == MAP_FAILED ? -1 : fork();

    if (pid < 0) {
        if (progress != MAP_FAILED)
            munmap(progress, sizeof(*progress));
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    if (pid == 0) {
        become_worker(sampler, parent, ends[1]);
    } else {
        close(ends[1]);
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
    }
    struct worker *worker = allocate(1, sizeof(*worker));

    *worker = (struct worker){pid, pid == 0 ? ends[1] : ends[0], progress};
    return worker;
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    kill(worker->pid, SIGKILL);
    APPEND(&stopped, worker->pid);
    close(worker->fd);
    munmap(worker->progress, sizeof(*worker->progress));
    free(worker);
}

void workers_reap(bool wait)
{
    size_t kept = 0;

    each_item(pid, stopped)
        if (waitpid(pid, NULL, wait ? 0 : WNOHANG) == 0)
            stopped.items[kept++] = pid;
    stopped.count = kept;
}
