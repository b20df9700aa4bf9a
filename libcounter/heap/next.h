/*
 * This library is preloaded, so its malloc, execve and so on take the place of libc's. Each does
 * its counting, and passes the call to the next definition in the loader's order of search.
 */
#ifndef CTR_HEAP_NEXT_H
#define CTR_HEAP_NEXT_H

#include "write/atomic.h"

#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>

#define CTR_INTERPOSED __attribute__((visibility("default")))

typedef int ctr_spawn_function(pid_t *, const char *, const posix_spawn_file_actions_t *,
                               const posix_spawnattr_t *, char *const[], char *const[]);

struct ctr_next_functions {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    void *(*dlopen)(const char *, int);
    void *(*dlmopen)(long, const char *, int);
    int (*dlclose)(void *);
    int (*execve)(const char *, char *const[], char *const[]);
    int (*execvpe)(const char *, char *const[], char *const[]);
    int (*fexecve)(int, char *const[], char *const[]);
    ctr_spawn_function *posix_spawn, *posix_spawnp;

    /* These are NULL where libc is too old to have them. */
    ctr_spawn_function *pidfd_spawn, *pidfd_spawnp;

    bool are_found;
};

extern __attribute__((visibility("hidden"))) struct ctr_next_functions ctr_next;

/* Fills in ctr_next. Returns false if it is called again from within, as dlsym may allocate. */
bool ctr_next_look_up(void);

/*
 * Call this before using ctr_next: other libraries' constructors may run before ours. It needs no
 * lock, because a second thread cannot be made without an allocation, which comes here first.
 */
static inline bool ctr_next_is_ready(void)
{
    return likely(ctr_next.are_found) || ctr_next_look_up();
}

#endif
