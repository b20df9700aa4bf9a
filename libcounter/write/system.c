/* Small wrappers of system calls that are safe in a signal handler. */
#include "write/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "write/atomic.h"

/* The kernel's numbers, for C libraries that lack them. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#define WAKE_OP_PRIVATE 133

bool ctr_settled;

int ctr_system_disable_cancellation(void)
{
    int state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void ctr_system_restore_cancellation(const int *state)
{
    pthread_setcancelstate(*state, NULL);
}

bool ctr_system_read(const char *path, char *text, size_t size)
{
    CTR_DEFER_CANCELLATION;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;

    if (fd >= 0) {
        length = read(fd, text, size - 1);
        close(fd);
    }
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* A directory is read by getdents64, because opendir() allocates. */
struct kernel_dirent {
    uint64_t inode;
    int64_t next;
    uint16_t size;
    uint8_t type;
    char name[];
};

static void visit_entries(int directory, ctr_file_visitor *visit, void *context)
{
    _Alignas(struct kernel_dirent) char buffer[1024];
    long length;

    while ((length = syscall(SYS_getdents64, directory, buffer, sizeof buffer)) > 0)
        for (long at = 0; at < length;) {
            const struct kernel_dirent *entry = (struct kernel_dirent *)(buffer + at);
            bool may_be_regular = entry->type == DT_REG || entry->type == DT_UNKNOWN;

            if (may_be_regular && !visit(context, directory, entry->name))
                return;
            at += entry->size;
        }
}

void ctr_list_directory(const char *path, ctr_file_visitor *visit, void *context)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (directory < 0)
        return;
    visit_entries(directory, visit, context);
    close(directory);
}

static uint32_t highest_allowed_cpu(void)
{
    cpu_set_t allowed;
    uint32_t cpu = CPU_SETSIZE - 1;

    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return 0;
    while (cpu && !CPU_ISSET(cpu, &allowed))
        cpu--;
    return cpu;
}

/* Affinity is the last resort: it leaves out isolated CPUs, where the hottest threads will go. */
uint32_t ctr_system_cpus(void)
{
    char list[128];
    uint32_t last = 0;

    if (!ctr_system_read("/sys/devices/system/cpu/present", list, sizeof list))
        return highest_allowed_cpu() + 1;
    for (const char *at = list; *at && *at != '\n'; at++)
        last = *at >= '0' && *at <= '9' ? last * 10 + (*at - '0') : 0;
    return last + 1;
}

/*
 * Where madvise() cannot populate: have the kernel OR 0 into each page, which gives EFAULT and not
 * SIGBUS.
 */
static bool populate_by_futex(char *start, size_t size)
{
    const uint32_t or_zero = 2U << 28;
    uint32_t unused = 0;

    for (size_t at = 0; at < size; at += getpagesize())
        if (syscall(SYS_futex, &unused, WAKE_OP_PRIVATE, 0, NULL, start + at, or_zero) < 0)
            return false;
    return true;
}

/* qemu-user reports success for any advice, even one that does not exist, and does nothing. */
static bool is_advice_heeded(void *page)
{
    static enum { UNKNOWN, HEEDED, IGNORED } answer;

    if (load_relaxed(&answer) == UNKNOWN)
        store_relaxed(&answer, madvise(page, 1, -1) < 0 ? HEEDED : IGNORED);
    return load_relaxed(&answer) == HEEDED;
}

bool ctr_system_populate(void *start, size_t size)
{
    if (ctr_is_settled())
        return false;
    if (!is_advice_heeded(start))
        return populate_by_futex(start, size);
    if (madvise(start, size, MADV_POPULATE_WRITE) == 0)
        return true;
    /* Linux before 5.14 does not know this advice. */
    return errno == EINVAL && populate_by_futex(start, size);
}

static void *map_zeros(size_t size, int flags)
{
    if (ctr_is_settled())
        return NULL;

    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);

    return start == MAP_FAILED ? NULL : start;
}

void *ctr_system_map_private(size_t size)
{
    return map_zeros(size, MAP_PRIVATE);
}

void *ctr_system_map_shared(size_t size)
{
    return map_zeros(size, MAP_SHARED);
}

void *ctr_system_map(void *at, size_t size, int fd)
{
    void *start = mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | (at ? MAP_FIXED : 0), fd, 0);

    return start == MAP_FAILED ? NULL : start;
}

bool ctr_system_make_robust(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;

    return pthread_mutexattr_init(&attributes) == 0 &&
           pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED) == 0 &&
           pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0 &&
           pthread_mutex_init(mutex, &attributes) == 0;
}

bool ctr_system_try_robust(pthread_mutex_t *mutex)
{
    int result = pthread_mutex_trylock(mutex);

    if (result == EOWNERDEAD)
        result = pthread_mutex_consistent(mutex);
    return result == 0;
}

size_t ctr_system_round_to_pages(size_t size)
{
    size_t page = getpagesize();

    return (size + page - 1) & -page;
}
