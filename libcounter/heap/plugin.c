/* The functions that load and unload plug-ins. */
#include "heap/caller.h"
#include "heap/next.h"
#include "heap/uncounted.h"

#include <dlfcn.h>

/*
 * The loader goes by dlopen's return address to learn whose run path to search. So ours must jump
 * to it and not call it, at every level of optimisation.
 */
#if __has_attribute(musttail)
#define ENDS_IN_JUMP
#define JUMP __attribute__((musttail)) return
#else
#define ENDS_IN_JUMP __attribute__((optimize("O2", "optimize-sibling-calls")))
#define JUMP return
#endif

/* musl has neither. */
#ifdef RTLD_DEEPBIND
/* With this flag a plug-in finds libc's malloc before ours. */
CTR_INTERPOSED ENDS_IN_JUMP void *dlopen(const char *file, int flags)
{
    ctr_next_is_ready();
    if (flags & RTLD_DEEPBIND)
        ctr_heap_report(CTR_OBSTACLE_PLUGIN);
    JUMP ctr_next.dlopen(file, flags);
}

/* Another namespace has a libc of its own, and nothing is preloaded there. */
CTR_INTERPOSED ENDS_IN_JUMP void *dlmopen(Lmid_t namespace, const char *file, int flags)
{
    ctr_next_is_ready();
    if (namespace != LM_ID_BASE || flags & RTLD_DEEPBIND)
        ctr_heap_report(CTR_OBSTACLE_PLUGIN);
    JUMP ctr_next.dlmopen(namespace, file, flags);
}
#endif

/* The next plug-in may be loaded at this one's addresses, and must not be given its names. */
CTR_INTERPOSED int dlclose(void *handle)
{
    ctr_next_is_ready();
    int result = ctr_next.dlclose(handle);

    ctr_heap_forget_sites();
    return result;
}
