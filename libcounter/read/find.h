/* Finds arenas, in a directory or by process. */
#ifndef CTR_READ_FIND_H
#define CTR_READ_FIND_H

#include "read/arena.h"

#include <sys/types.h>

/* $CTR_DIR, or /dev/shm; "" when publishing is off. */
const char *ctr_directory(void);

/* Whether a file's name has the form of an arena's. */
bool ctr_is_arena_name(const char *name);

/*
 * Called for each file that is found. It must close the arena. If the file could not be opened,
 * arena is NULL, and error and errno say why.
 */
typedef void ctr_found(void *context, const char *path, struct ctr_arena *arena,
                       const struct ctr_error *error);

int ctr_find_in_directory(const char *directory, ctr_found *found, void *context,
                          struct ctr_error *error);

/* Narrows a directory's arenas to those with a pid in their name, or an inode; 0 is any. */
struct ctr_search {
    ctr_found *found;
    void *context;
    pid_t pid;
    ino_t inode;
};

int ctr_search_directory(const char *directory, const struct ctr_search *search,
                         struct ctr_error *error);

/*
 * The arenas that pid writes to, wherever they are; or else those that it created in directory.
 * Finding none is no failure; -ESRCH means that, besides, there is no such process.
 */
int ctr_find_by_pid(pid_t pid, const char *directory, ctr_found *found, void *context,
                    struct ctr_error *error);

#endif
