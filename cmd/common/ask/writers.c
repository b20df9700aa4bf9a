/* Looks through every process's mappings for arenas. */
#include "common/ask/writers.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/foreign/process.h"
#include "read/mappings.h"

#include <dirent.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

/*
 * A file that is mapped for writing. An arena is mapped before it has a name, so the inode tells
 * which.
 */
struct written_file {
    ino_t inode;
    LIST(pid_t) pids; /* rising, as /proc lists them */
};

struct writer_scan {
    struct writers *writers;
    pid_t pid;
};

static int compare_inodes(const void *left, const void *right)
{
    const struct written_file *a = left, *b = right;

    return (a->inode > b->inode) - (a->inode < b->inode);
}

static bool add_mapping(void *context, const struct ctr_mapping *mapping)
{
    ino_t inode = mapping->inode;
    const struct writer_scan *scan = context;
    void **tree = &scan->writers->by_inode;
    struct written_file **found = tfind(&(struct written_file){inode}, tree, compare_inodes);

    if (!found) {
        struct written_file *file = allocate(1, sizeof(*file));

        file->inode = inode;
        found = must(tsearch(file, tree, compare_inodes));
    }
    APPEND(&(*found)->pids, scan->pid);
    return false;
}

static void scan_processes(struct writers *writers)
{
    DIR *processes = opendir("/proc");

    writers->scanned = true;
    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        struct writer_scan scan = {writers, pid_after(entry->d_name, "")};

        if (scan.pid)
            ctr_walk_mappings(scan.pid, add_mapping, &scan);
    }
    closedir(processes);
}

pid_t find_writer(struct writers *writers, const struct ctr_origin *origin)
{
    struct stat status;

    if (origin->state != CTR_STATE_LIVE || stat(origin->path, &status))
        return 0;
    if (!writers->scanned)
        scan_processes(writers);
    struct written_file **found =
        tfind(&(struct written_file){status.st_ino}, &writers->by_inode, compare_inodes);

    if (!found)
        return 0;
    each_item(pid, (*found)->pids)
        if (pid == origin->pid)
            return pid;
    return (*found)->pids.items[0];
}
