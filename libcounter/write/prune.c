/* Prunes with no malloc, and no trust in what it finds: anyone can write to the directory. */
#include "write/prune.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/lifetime.h"
#include "write/system.h"

#define NAME_SIZE 96 /* longer than any that we make */

struct ended_arena {
    int64_t start_time;
    char name[NAME_SIZE];
};

struct prune_scan {
    const struct ctr_file *own;
    const char *program;
    size_t prefix_length;
    int directory;
    unsigned count;
    struct ended_arena newest[CTR_ENDED_TO_KEEP];
};

/* What getdents64 fills in. */
struct kernel_dirent {
    uint64_t inode;
    int64_t next;
    uint16_t size;
    uint8_t type;
    char name[];
};

bool ctr_prune_is_left_to_countd(const char *directory, uid_t owner)
{
    return ctr_has_heartbeat(directory, owner) || (owner && ctr_has_heartbeat(directory, 0));
}

static bool is_ended_sibling(const struct prune_scan *scan, int fd,
                             struct ctr_layout_header *header)
{
    char program[CTR_MAX_NAME + 1] = "";
    struct stat status;

    return ctr_layout_is_locked(fd, CTR_LAYOUT_LOCK_LIVE) == 0 && ctr_system_status(fd, &status) &&
           S_ISREG(status.st_mode) && status.st_uid == scan->own->owner &&
           pread(fd, header, sizeof *header, 0) == sizeof *header &&
           !memcmp(header->magic, CTR_LAYOUT_MAGIC, sizeof header->magic) &&
           header->version == CTR_LAYOUT_VERSION && !(header->flags & CTR_LAYOUT_KEPT) &&
           pread(fd, program, CTR_MAX_NAME, header->program) > 0 && !strcmp(program, scan->program);
}

/* Keeps the newest so far, and removes whichever falls out. */
static void rank(struct prune_scan *scan, const char *name, int64_t start_time)
{
    struct ended_arena *place = scan->newest;

    if (scan->count < CTR_ENDED_TO_KEEP) {
        place += scan->count++;
    } else {
        for (unsigned i = 1; i < CTR_ENDED_TO_KEEP; i++)
            if (scan->newest[i].start_time < place->start_time)
                place = &scan->newest[i];
        if (start_time < place->start_time) {
            unlinkat(scan->directory, name, 0);
            return;
        }
        unlinkat(scan->directory, place->name, 0);
    }
    place->start_time = start_time;
    stpcpy(place->name, name);
}

static void consider(struct prune_scan *scan, const struct kernel_dirent *entry)
{
    const char *own = scan->own->name;
    struct ctr_layout_header header;

    if (strncmp(entry->name, own, scan->prefix_length) != 0 || !strcmp(entry->name, own) ||
        strlen(entry->name) >= NAME_SIZE || (entry->type != DT_REG && entry->type != DT_UNKNOWN))
        return;

    int fd = openat(scan->directory, entry->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

    if (fd < 0)
        return;
    if (is_ended_sibling(scan, fd, &header))
        rank(scan, entry->name, header.start_time);
    close(fd);
}

static void scan_directory(struct prune_scan *scan)
{
    _Alignas(struct kernel_dirent) char buffer[1024];
    long length;

    while ((length = syscall(SYS_getdents64, scan->directory, buffer, sizeof buffer)) > 0)
        for (long at = 0; at < length; at += ((struct kernel_dirent *)(buffer + at))->size)
            consider(scan, (struct kernel_dirent *)(buffer + at));
}

/* Up to the dot before PID. */
static size_t prefix_length(const char *name)
{
    const char *random = strrchr(name, '.');

    return (const char *)memrchr(name, '.', random - name) - name + 1;
}

void ctr_prune(const struct ctr_file *own, const char *directory, const char *program)
{
    /* Where arenas are being kept they are many, and every start would open them all. */
    if (!own->path || own->header->flags & CTR_LAYOUT_KEPT ||
        ctr_prune_is_left_to_countd(directory, own->owner))
        return;

    struct prune_scan scan = {
        .own = own,
        .program = program,
        .prefix_length = prefix_length(own->name),
        .directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
    };

    if (scan.directory < 0)
        return;
    scan_directory(&scan);
    close(scan.directory);
}
