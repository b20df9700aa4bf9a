/* What the writer asks of the system, with no stdio and no malloc. All may change errno. */
#ifndef CTR_WRITE_SYSTEM_H
#define CTR_WRITE_SYSTEM_H

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

/*
 * Set by ctr_settle(). From then on the library must make no system call, so whatever would need
 * one fails as it does when memory or files run out.
 */
extern __attribute__((visibility("hidden"))) bool ctr_settled;

static inline bool ctr_is_settled(void)
{
    return __atomic_load_n(&ctr_settled, __ATOMIC_RELAXED);
}

/* For the rest of the block. No call of ours is a cancellation point, though it may open a file. */
#define CTR_DEFER_CANCELLATION                                                                     \
    __attribute__((cleanup(ctr_system_restore_cancellation), unused)) int cancel_state_ =          \
        ctr_system_disable_cancellation()

int ctr_system_disable_cancellation(void);
void ctr_system_restore_cancellation(const int *state);

/* Reads a small file as a string. Returns false, and "", if there is nothing to read. */
bool ctr_system_read(const char *path, char *text, size_t size);

/* Gets the directory's descriptor and the name of a file in it. Returns whether to go on. */
typedef bool ctr_file_visitor(void *context, int directory, const char *name);

/* Visits each entry that may be a regular file. A directory that cannot be read has none. */
void ctr_list_directory(const char *path, ctr_file_visitor *visit, void *context);

/* fstat(), less the page fault that glibc's takes on its empty string. */
static inline bool ctr_system_status(int fd, struct stat *status)
{
    return fstatat(fd, "", status, AT_EMPTY_PATH) == 0;
}

/* One more than the highest id of a CPU that is present. */
uint32_t ctr_system_cpus(void);

/* Backs a page-aligned range of a shared mapping, so that touching it cannot raise SIGBUS. */
bool ctr_system_populate(void *start, size_t size);

/* Maps the start of a file, shared and writable, or returns NULL. at may be NULL. */
void *ctr_system_map(void *at, size_t size, int fd);

/* Maps zeroed memory for this process alone, or returns NULL. */
void *ctr_system_map_private(size_t size);

/* The same, but shared with the processes that it forks. */
void *ctr_system_map_shared(size_t size);

/* Makes a mutex for shared memory, which the kernel frees when the thread that has it ends. */
bool ctr_system_make_robust(pthread_mutex_t *mutex);

/* Locks such a mutex, unless a living thread has it. */
bool ctr_system_try_robust(pthread_mutex_t *mutex);

size_t ctr_system_round_to_pages(size_t size);

static inline int64_t ctr_system_time(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
