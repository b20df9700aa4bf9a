/* Prunes with no malloc, and no trust in what it finds: anyone can write to the directory. */
#include "write/prune.h"

#include <alloca.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/lifetime.h"
#include "write/directory.h"
#include "write/system.h"

/*
 * A start gives up after this many of the directory's files, or of the program's arenas that it may
 * not remove. One start in FULL_SCAN_ODDS does not, so what lies beyond those is pruned in the end.
 */
#define MAX_FILES 256
#define MAX_SPARED 32
#define FULL_SCAN_ODDS 256

/* What a user namespace shows for an owner that it has no name for. */
#define OVERFLOW_UID 65534

/* The inode number that the kernel gives the user namespace which it starts in. */
#define FIRST_USER_NAMESPACE 0xeffffffdU

#define HEARTBEAT_PREFIX "countd."

struct ended_arena {
    int64_t start_time;
    char name[CTR_FILE_NAME_SIZE];
};

struct prune_scan {
    struct ctr_file *own;
    const char *program;
    size_t prefix_length;
    uint32_t protected_flags;    /* an arena with one of these stays */
    unsigned surveyed, siblings; /* files that the first pass saw, and the program's among them */
    unsigned files_left, spared_left;
    unsigned count;
    struct ended_arena newest[CTR_ENDED_TO_KEEP];
};

enum countd_presence { COUNTD_ABSENT, COUNTD_STOPPED, COUNTD_RUNNING };

/*
 * The time is that at which the kernel made the arena's file. It stamps the heartbeat by the same
 * clock, whereas the program's may be faked.
 */
static enum countd_presence judge_heartbeat(const struct ctr_file *own, const struct stat *status,
                                            uid_t user)
{
    if (!ctr_heartbeat_is_genuine(status, user))
        return COUNTD_ABSENT;
    return ctr_heartbeat_is_fresh(status, own->created) ? COUNTD_RUNNING : COUNTD_STOPPED;
}

static enum countd_presence countd_of(const struct ctr_file *own, const char *directory, uid_t user)
{
    char *path = alloca(strlen(directory) + CTR_HEARTBEAT_NAME_SIZE);
    struct stat status;

    ctr_heartbeat_path(path, directory, user);
    /* The call that gave own->created, since faketime shifts the times of some and not of others.
     */
    if (fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return COUNTD_ABSENT;
    return judge_heartbeat(own, &status, user);
}

/* The owner's countd, or root's. */
static enum countd_presence find_countd(const struct ctr_file *own, const char *directory)
{
    enum countd_presence owners = countd_of(own, directory, own->owner);

    if (owners == COUNTD_RUNNING || own->owner == 0)
        return owners;

    enum countd_presence roots = countd_of(own, directory, 0);

    return roots > owners ? roots : owners;
}

/*
 * Inside a user namespace, a heartbeat seems to belong to another uid than the one in its name. It
 * is this user's if it seems to have the arena's owner and is readable, and root's if it says so
 * and its owner is unknown here.
 */
static bool is_heartbeat_from_outside(const struct ctr_file *own, int directory, const char *name)
{
    struct stat status;
    char *end;

    if (strncmp(name, HEARTBEAT_PREFIX, strlen(HEARTBEAT_PREFIX)) != 0)
        return false;

    unsigned long named = strtoul(name + strlen(HEARTBEAT_PREFIX), &end, 10);

    if (strcmp(end, ".alive") != 0 || fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        status.st_uid == named || judge_heartbeat(own, &status, status.st_uid) != COUNTD_RUNNING)
        return false;
    if (named == 0 && status.st_uid == OVERFLOW_UID)
        return true;
    return status.st_uid == own->owner && faccessat(directory, name, R_OK, 0) == 0;
}

static bool may_be_pruned(const struct prune_scan *scan, int fd, struct ctr_layout_header *header)
{
    struct stat status;

    return ctr_layout_is_locked(fd, CTR_LAYOUT_LOCK_LIVE) == 0 && ctr_system_status(fd, &status) &&
           status.st_uid == scan->own->owner &&
           ctr_file_read_header(fd, &status, scan->program, header) &&
           !(header->flags & scan->protected_flags);
}

/* Keeps the newest so far, and removes whichever falls out. */
static void rank(struct prune_scan *scan, int directory, const char *name, int64_t start_time)
{
    struct ended_arena *replaced = scan->newest;

    if (scan->count < CTR_ENDED_TO_KEEP) {
        replaced = &scan->newest[scan->count++];
    } else {
        for (unsigned i = 1; i < CTR_ENDED_TO_KEEP; i++)
            if (scan->newest[i].start_time < replaced->start_time)
                replaced = &scan->newest[i];
        if (start_time < replaced->start_time) {
            unlinkat(directory, name, 0);
            return;
        }
        unlinkat(directory, replaced->name, 0);
    }
    replaced->start_time = start_time;
    stpcpy(replaced->name, name);
}

static bool is_sibling_name(const struct prune_scan *scan, const char *name)
{
    return !strncmp(name, scan->own->name, scan->prefix_length) &&
           strcmp(name, scan->own->name) != 0 && strlen(name) < CTR_FILE_NAME_SIZE;
}

/* Returns whether the file is one that pruning may remove, now or later. */
static bool prune_sibling(struct prune_scan *scan, int directory, const char *name)
{
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct ctr_layout_header header;

    if (fd < 0)
        return false;

    bool is_candidate = may_be_pruned(scan, fd, &header);

    close(fd);
    if (is_candidate)
        rank(scan, directory, name, header.start_time);
    return is_candidate;
}

static bool prune_file(void *context, int directory, const char *name)
{
    struct prune_scan *scan = context;

    if (!is_sibling_name(scan, name))
        scan->files_left--;
    else if (!prune_sibling(scan, directory, name))
        scan->spared_left--;
    return scan->files_left && scan->spared_left;
}

static bool is_in_user_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/user", &status) == 0 && status.st_ino != FIRST_USER_NAMESPACE;
}

/*
 * Only inside a user namespace can a heartbeat be found this way, so only there are all files read.
 */
static bool survey_file(void *context, int directory, const char *name)
{
    struct prune_scan *scan = context;

    if (is_heartbeat_from_outside(scan->own, directory, name)) {
        scan->own->has_countd = true;
        return false;
    }
    scan->surveyed++;
    if (is_sibling_name(scan, name))
        scan->siblings++;
    return scan->surveyed != MAX_FILES || is_in_user_namespace();
}

/* Up to the dot before PID. */
static size_t prefix_length(const char *name)
{
    const char *random = strrchr(name, '.');

    return (const char *)memrchr(name, '.', random - name) - name + 1;
}

void ctr_prune(struct ctr_file *own, const char *directory, const char *program)
{
    /* A program that keeps its arenas has asked for all of them. */
    if (!own->path || own->header->flags & CTR_LAYOUT_KEPT || ctr_is_settled())
        return;

    enum countd_presence countd = find_countd(own, directory);

    own->has_countd = countd == COUNTD_RUNNING;
    if (own->has_countd)
        return;

    bool is_full_scan = own->header->id % FULL_SCAN_ODDS == 0;
    struct prune_scan scan = {
        .own = own,
        .program = program,
        .prefix_length = prefix_length(own->name),
        .protected_flags = CTR_LAYOUT_KEPT,
        .files_left = is_full_scan ? UINT_MAX : MAX_FILES,
        .spared_left = is_full_scan ? UINT_MAX : MAX_SPARED,
    };

    if (countd == COUNTD_STOPPED)
        scan.protected_flags |= CTR_LAYOUT_LEFT_FOR_COUNTD;
    /* The first pass reads only names, and usually shows that there is nothing to prune. */
    ctr_list_directory(directory, survey_file, &scan);
    if (!own->has_countd && (scan.siblings > CTR_ENDED_TO_KEEP || is_full_scan))
        ctr_list_directory(directory, prune_file, &scan);
}
