/* The files that a process has mapped shared and writable, as every writer of counters has. */
#ifndef CTR_READ_MAPPINGS_H
#define CTR_READ_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct ctr_mapping {
    const char *path; /* as the process sees it; it lasts only for the visit */
    ino_t inode;
    uint64_t start, end;
    bool removed; /* the path no longer names the file */
};

/* True ends the walk. */
typedef bool ctr_mapping_visitor(void *context, const struct ctr_mapping *mapping);

/*
 * Returns 1 if the visitor ended the walk, 0 if not, or a negative errno. That is -ESRCH if there
 * is no such process, and -ENODATA if it has no memory at all, like a zombie.
 */
int ctr_walk_mappings(pid_t pid, ctr_mapping_visitor *visit, void *context);

/* Takes off what /proc puts after the path of a removed file. Returns whether it was there. */
bool ctr_cut_removed(char *path);

#endif
