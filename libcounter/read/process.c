/* Finds a process's arenas from what it has mapped, since a pid in a name proves nothing. */
#include "format/lifetime.h"
#include "read/find.h"
#include "read/mappings.h"
#include "read/sampler.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_ARENAS 64

struct process_search {
    pid_t pid;
    const char *directory;
    ctr_found *found;
    void *context;
    bool running;   /* it has mappings, and they could be read */
    size_t offered; /* arenas and failures */
    ino_t inodes[MAX_ARENAS];
    size_t inode_count;
    int removed; /* why a mapped file that has lost its name could not be opened */
};

static void offer(void *context, const char *path, struct ctr_arena *arena,
                  const struct ctr_error *error)
{
    struct process_search *search = context;

    search->offered++;
    search->found(search->context, path, arena, error);
}

static bool is_new(struct process_search *search, ino_t inode)
{
    for (size_t i = 0; i < search->inode_count; i++)
        if (search->inodes[i] == inode)
            return false;
    if (search->inode_count == MAX_ARENAS)
        return false;
    search->inodes[search->inode_count++] = inode;
    return true;
}

static bool find_named(struct process_search *search, const char *directory, ino_t inode)
{
    struct ctr_search criteria = {offer, search, .inode = inode};
    struct ctr_error ignored;
    size_t before = search->offered;

    ctr_search_directory(directory, &criteria, &ignored);
    return search->offered > before;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The kernel lets only the privileged open a file through its mapping. */
static void find_unnamed(struct process_search *search, const struct ctr_mapping *mapping,
                         const char *directory)
{
    char path[96];
    struct ctr_arena *arena;
    struct ctr_error error;

    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, search->pid,
             mapping->start, mapping->end);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0) {
        int code = errno;

        if (code != ENOENT && is_same_file(directory, search->directory))
            search->removed = code;
        return;
    }
    int result = ctr_arena_adopt(fd, path, &arena, &error);

    errno = -result;
    /* Other libraries map nameless files too. */
    if (result != -EBADMSG)
        offer(search, path, arena, arena ? NULL : &error);
}

/* A process in another mount namespace has directories of its own, under /proc/PID/root. */
static void find_mapped(struct process_search *search, const struct ctr_mapping *mapping)
{
    char directory[PATH_MAX], inside[PATH_MAX];

    snprintf(directory, sizeof directory, "%.*s",
             (int)(strrchr(mapping->path, '/') - mapping->path), mapping->path);
    int length = snprintf(inside, sizeof inside, "/proc/%d/root%s/", search->pid, directory);
    bool elsewhere = length < PATH_MAX && !access(inside, F_OK) && !is_same_file(inside, directory);

    if (!find_named(search, elsewhere ? inside : directory, mapping->inode))
        find_unnamed(search, mapping, directory);
}

/* A writer maps its arena before naming it, so the kernel shows "#INODE" for the name. */
static bool visit_mapping(void *context, const struct ctr_mapping *mapping)
{
    const char *name = strrchr(mapping->path, '/') + 1;

    if ((name[0] == '#' || ctr_is_arena_name(name)) && is_new(context, mapping->inode))
        find_mapped(context, mapping);
    return false;
}

/* Returns 0, or why the process's mappings could not be read. */
static int search_mappings(struct process_search *search)
{
    int result = ctr_walk_mappings(search->pid, visit_mapping, search);

    search->running = result == 0;
    return result == -ENODATA ? 0 : -result;
}

/* A live arena that the process does not map belongs to one with the same pid in a container. */
static void offer_left_behind(void *context, const char *path, struct ctr_arena *arena,
                              const struct ctr_error *error)
{
    struct process_search *search = context;
    struct ctr_error ignored;

    if (arena && search->running && ctr_arena_state(arena, &ignored) == CTR_STATE_LIVE)
        ctr_arena_close(arena);
    else
        offer(search, path, arena, error);
}

static void count_live(void *context, const char *path, struct ctr_arena *arena,
                       const struct ctr_error *error)
{
    struct ctr_error ignored;
    size_t *live = context;

    (void)path, (void)error;
    if (arena && ctr_arena_state(arena, &ignored) == CTR_STATE_LIVE)
        (*live)++;
    ctr_arena_close(arena);
}

/* A process that has changed user hides its mappings, and then the pid in a name must do. */
static bool is_pid_ambiguous(pid_t pid, const char *directory)
{
    struct ctr_error ignored;
    size_t live = 0;

    ctr_search_directory(directory, &(struct ctr_search){count_live, &live, .pid = pid}, &ignored);
    return live > 1;
}

int ctr_find_by_pid(pid_t pid, const char *directory, ctr_found *found, void *context,
                    struct ctr_error *error)
{
    struct process_search search = {
        .pid = pid, .directory = directory, .found = found, .context = context};
    struct ctr_search criteria = {offer_left_behind, &search, .pid = pid};

    if (pid <= 0)
        return ctr_fail_system(error, ESRCH);
    int code = search_mappings(&search);

    if (search.offered)
        return 0;
    if (search.removed)
        return ctr_fail(error, search.removed,
                        "its arena's file has been removed, and only root can still read it");
    if (code && code != ESRCH && is_pid_ambiguous(pid, directory))
        return ctr_fail(error, code,
                        "several live arenas bear this pid, and no permission to see "
                        "which is the process's");
    int result = ctr_search_directory(directory, &criteria, error);

    if (search.offered || (result && result != -ENOENT))
        return result;
    return code ? ctr_fail_system(error, code) : 0;
}
