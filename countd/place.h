/*
 * Where the store is. Unless the user says otherwise it is on disk, so that it outlives a reboot.
 * With CTR_DIR set it is in that directory, so that a test never touches the machine's own.
 */
#ifndef COUNTD_PLACE_H
#define COUNTD_PLACE_H

#include <stdbool.h>

struct store_place {
    char *path;
    char *former;  /* a store among the arenas that is to be moved to path; or NULL */
    bool is_named; /* by the user, so a file there may be something else, and precious */
};

/* Makes the directory, if it is the usual one. named is the value of --store, or NULL. */
struct store_place place_choose(const char *arena_directory, const char *named);

/* Whether the file is in memory, so that a reboot empties it. */
bool place_is_volatile(const struct store_place *place);

void place_release(struct store_place *place);

#endif
