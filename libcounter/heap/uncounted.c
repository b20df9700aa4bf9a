/* Looks for obstacles, and counts each in heap.uncounted. */
#include "heap/uncounted.h"

#include "heap/caller.h"
#include "heap/next.h"
#include "profile/aside.h"
#include "profile/label.h"

#include <dlfcn.h>
#include <errno.h>
#include <libcounter.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* CTR_DIR as this program was given it. It may clear its environment before it runs another. */
static char arena_directory[PATH_MAX];

static void record(const char *path, enum ctr_obstacle obstacle)
{
    const char *const labels[] = {"command", basename(path), "reason", ctr_obstacle_name(obstacle),
                                  NULL};
    struct ctr_counter *counter = ctr_counter_define(
        "Heap", "Uncounted", "Runs of a program whose allocations were not all counted", labels);

    ctr_counter_add(counter, 1);
}

static void record_own(void *obstacle)
{
    record(program_invocation_name, *(enum ctr_obstacle *)obstacle);
}

void ctr_heap_report(enum ctr_obstacle obstacle)
{
    ctr_run_aside(record_own, &obstacle);
}

/* prefix is a name and its equals sign. A variable that is not set is "". */
static const char *variable_in(char *const *environment, const char *prefix)
{
    for (; environment && *environment; environment++)
        if (strncmp(*environment, prefix, strlen(prefix)) == 0)
            return *environment + strlen(prefix);
    return "";
}

static bool carries_counting_on(char *const *environment)
{
    return strstr(variable_in(environment, "LD_PRELOAD="), CTR_HEAP_LIBRARY) &&
           strcmp(variable_in(environment, "CTR_DIR="), arena_directory) == 0;
}

static void check_launch(void *context)
{
    const struct ctr_launch *launch = context;
    const char *path = launch->file;
    char found[PATH_MAX];

    if (launch->searches_path) {
        if (!ctr_find_program(launch->file, found))
            return;
        path = found;
    } else if (!ctr_is_program(path)) {
        return;
    }
    enum ctr_obstacle obstacle = ctr_obstacle_in_file(path);

    if (!obstacle && !carries_counting_on(launch->environment))
        obstacle = CTR_OBSTACLE_ENVIRONMENT;
    if (obstacle)
        record(path, obstacle);
}

void ctr_heap_check_launch(struct ctr_launch launch)
{
    ctr_run_aside(check_launch, &launch);
}

/*
 * Whether the malloc that the program calls comes before ours. An executable that only takes
 * malloc's address can seem to have one, but that is a stub, which is in no function.
 */
static bool is_bypassed(void *first_malloc)
{
    struct ctr_location location = ctr_locate((uintptr_t)first_malloc);

    return location.function && strcmp(location.file, CTR_HEAP_LIBRARY) != 0;
}

static void check_allocator(void *first_malloc)
{
    if (is_bypassed(first_malloc)) {
        record(program_invocation_name, CTR_OBSTACLE_ALLOCATOR);
        return;
    }
    ctr_heap_define_libc_counters();
    /* An allocator in a library has ways in besides malloc, such as an operator new of its own. */
    if (!ctr_is_libc(ctr_locate((uintptr_t)ctr_next.malloc).file))
        record(program_invocation_name, CTR_OBSTACLE_ALLOCATOR);
}

/* This also makes the arena, while the program has yet to give up its rights or enter a sandbox. */
__attribute__((constructor)) static void check_self(void)
{
    const char *directory = variable_in(environ, "CTR_DIR=");

    memcpy(arena_directory, directory, strnlen(directory, sizeof(arena_directory) - 1));
    ctr_next_is_ready();
    ctr_run_aside(check_allocator, dlsym(RTLD_DEFAULT, "malloc"));
}
