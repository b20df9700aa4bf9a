/* Turns the SIGBUS from an arena that was truncated under its reader into an error. */
#include "read/arena.h"
#include "read/map.h"

#include <sys/mman.h>

static _Thread_local struct ctr_map *current;

struct ctr_map *ctr_map_enter(struct ctr_map *map)
{
    struct ctr_map *outer = current;

    current = map;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return outer;
}

int ctr_map_leave(struct ctr_map *outer, int result, struct ctr_error *error)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bool cut = current->cut;

    current = outer;
    return cut ? ctr_fail(error, EBADMSG, "the arena was cut short while it was read") : result;
}

/* With zeros in the file's place the reading runs to its end, so nothing needs unwinding. */
int ctr_reader_recover(const void *address)
{
    struct ctr_map *map = current;
    int saved = errno;

    if (!map || (uintptr_t)address - (uintptr_t)map->base >= map->size)
        return 0;
    map->cut = mmap(map->base, map->size, PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
    errno = saved;
    return map->cut;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code > 0 && ctr_reader_recover(info->si_addr))
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void ctr_arena_guard(void)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};

    sigaction(SIGBUS, &action, NULL);
}
