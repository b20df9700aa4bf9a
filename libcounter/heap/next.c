/* Looks up the functions that this library stands in front of. */
#include "heap/next.h"

#include <dlfcn.h>

#define LOOK_UP(name) (ctr_next.name = dlsym(RTLD_NEXT, #name))

struct ctr_next_functions ctr_next;

bool ctr_next_look_up(void)
{
    /* Volatile, since dlsym is declared never to call back into this file. */
    static volatile bool has_begun;

    if (has_begun)
        return false;
    has_begun = true;
    LOOK_UP(malloc);
    LOOK_UP(calloc);
    LOOK_UP(realloc);
    LOOK_UP(free);
    LOOK_UP(aligned_alloc);
    LOOK_UP(memalign);
    LOOK_UP(posix_memalign);
    LOOK_UP(valloc);
    LOOK_UP(pvalloc);
    LOOK_UP(dlopen);
    LOOK_UP(dlmopen);
    LOOK_UP(dlclose);
    LOOK_UP(execve);
    LOOK_UP(execvpe);
    LOOK_UP(fexecve);
    LOOK_UP(posix_spawn);
    LOOK_UP(posix_spawnp);
    LOOK_UP(pidfd_spawn);
    LOOK_UP(pidfd_spawnp);
    ctr_next.are_found = true;
    return true;
}

/* At the latest: a child of vfork, about to call exec, may not use dlsym. */
__attribute__((constructor)) static void look_up_at_start(void)
{
    ctr_next_is_ready();
}
