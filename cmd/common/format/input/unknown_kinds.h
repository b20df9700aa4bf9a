/*
 * Series whose kind this release does not know, as in a file that a later one wrote. They are left
 * out, the rest is read, and one warning for the file says so.
 */
#ifndef COMMON_FORMAT_INPUT_UNKNOWN_KINDS_H
#define COMMON_FORMAT_INPUT_UNKNOWN_KINDS_H

#include "snapshot/snapshot.h"

struct unknown_kinds {
    size_t count;
    char example[400]; /* the first one's name and kind */
};

void unknown_kinds_add(struct unknown_kinds *unknown, const char *name, const char *kind);

/* Does nothing if there were none. */
void unknown_kinds_warn(const struct unknown_kinds *unknown, const char *path,
                        struct ctr_snapshot *snapshot);

#endif
