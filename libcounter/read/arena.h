/*
 * One arena, mapped read-only. Its owner can change or truncate it at any moment, so no byte of it
 * is trusted: damage is an error, and never a crash or an endless loop.
 */
#ifndef CTR_READ_ARENA_H
#define CTR_READ_ARENA_H

#include "snapshot/error.h"
#include "snapshot/filter.h"

#include <stddef.h>

struct ctr_arena;

/* Whether a file that starts with these bytes claims to be an arena. */
bool ctr_arena_recognise(const void *bytes, size_t size);

/*
 * Checks and maps the arena that fd reads. The arena owns fd from here on, even on failure.
 * path is for display, and its last part is the arena's name.
 */
int ctr_arena_adopt(int fd, const char *path, struct ctr_arena **arena, struct ctr_error *error);

/* The same for a path found in a shared directory: follows no symlink, and waits on no FIFO. */
int ctr_arena_open(const char *path, struct ctr_arena **arena, struct ctr_error *error);

/*
 * Fills in the origin as of now, with the arena's state. Its text lasts until the next call, or the
 * close. series_count is as of the last ctr_arena_catalog().
 */
int ctr_arena_describe(struct ctr_arena *arena, struct ctr_origin *origin, struct ctr_error *error);

/*
 * Adds its origin, its marks, and at least the series that the filter wants; or, on failure,
 * nothing.
 */
int ctr_arena_read(struct ctr_arena *arena, const struct ctr_filter *filter,
                   struct ctr_snapshot *snapshot, struct ctr_error *error);

void ctr_arena_close(struct ctr_arena *arena);

/* Installs a SIGBUS handler, so that an arena truncated while it is read is only an error. */
void ctr_arena_guard(void);

#endif
