/* The hooks of -finstrument-functions, and stand-ins for the start and end of gprof's runtime. */
#include "calls/edge.h"

#pragma GCC visibility push(default)
void __cyg_profile_func_enter(void *function, void *return_address);
void __cyg_profile_func_exit(void *function, void *return_address);
void __monstartup(unsigned long low, unsigned long high);
void _mcleanup(void);
#pragma GCC visibility pop

void __cyg_profile_func_enter(void *function, void *return_address)
{
    struct ctr_edge *edge = ctr_site_find((uintptr_t)function, (uintptr_t)return_address);

    if (!edge) {
        ctr_edge_count_new((uintptr_t)function, (uintptr_t)return_address);
        return;
    }
    ctr_counter_add(edge->entries, 1);
    ctr_counter_add(edge->calls, 1);
}

void __cyg_profile_func_exit(void *function, void *return_address)
{
}

/* Linking with -pg calls these two. glibc's would start a SIGPROF timer, and write gmon.out. */
void __monstartup(unsigned long low, unsigned long high)
{
}

void _mcleanup(void)
{
}
