/* Prunes with no malloc, and no trust in what it finds: anyone can write to the directory. */
#include "write/prune.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "format/lifetime.h"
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
    bool hides; /* what is pruned is to wait for countd */
    unsigned count;
    struct ended_arena newest[CTR_ENDED_TO_KEEP];
};

struct waiting_room {
    uid_t owner;
    int64_t left; /* bytes */
};

static bool take_off_waiting_file(void *context, int directory, const char *name)
{
    struct waiting_room *room = context;
    struct stat status;

    if (ctr_name_before_hiding(name) &&
        fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_uid == room->owner)
        room->left -= (int64_t)status.st_blocks * 512;
    return room->left > 0;
}

bool ctr_has_room_to_wait(const char *directory, uid_t owner)
{
    struct waiting_room room = {owner, (int64_t)ctr_waiting_limit(directory)};
    struct statvfs system;

    /* Usually the whole file system holds less, and no file need be looked at. */
    if (statvfs(directory, &system) == 0 && system.f_blocks &&
        (uint64_t)(system.f_blocks - system.f_bfree) * system.f_frsize < (uint64_t)room.left)
        return true;
    ctr_list_directory(directory, take_off_waiting_file, &room);
    return room.left > 0;
}

/*
 * Inside a user namespace, a heartbeat seems to belong to another uid than the one in its name. It
 * is this user's if it seems to have the arena's owner and is readable, and root's if it says so
 * and its owner is unknown here.
 */
static enum ctr_countd countd_outside(const struct ctr_file *own, int directory, const char *name)
{
    struct stat status;
    char *end;

    if (strncmp(name, HEARTBEAT_PREFIX, strlen(HEARTBEAT_PREFIX)) != 0)
        return CTR_COUNTD_NONE;

    unsigned long named = strtoul(name + strlen(HEARTBEAT_PREFIX), &end, 10);

    if (strcmp(end, ".alive") != 0 || fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        status.st_uid == named || !ctr_heartbeat_is_genuine(&status, status.st_uid))
        return CTR_COUNTD_NONE;

    bool is_roots = named == 0 && status.st_uid == OVERFLOW_UID;
    bool is_owners = status.st_uid == own->owner && faccessat(directory, name, R_OK, 0) == 0;

    return is_roots || is_owners ? ctr_heartbeat_judge(&status, own->created) : CTR_COUNTD_NONE;
}

static bool may_be_pruned(const struct prune_scan *scan, int fd, struct ctr_layout_header *header)
{
    struct stat status;

    return ctr_layout_is_locked(fd, CTR_LAYOUT_LOCK_LIVE) == 0 && ctr_system_status(fd, &status) &&
           status.st_uid == scan->own->owner &&
           ctr_file_read_header(fd, &status, scan->program, header) &&
           !(header->flags & scan->protected_flags);
}

static void remove_arena(const struct prune_scan *scan, int directory, const char *name)
{
    if (scan->hides)
        ctr_hide(directory, name);
    else
        unlinkat(directory, name, 0);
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
            remove_arena(scan, directory, name);
            return;
        }
        remove_arena(scan, directory, replaced->name);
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
    enum ctr_countd outside = countd_outside(scan->own, directory, name);

    if (outside > scan->own->countd)
        scan->own->countd = outside;
    if (outside == CTR_COUNTD_RUNNING)
        return false;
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

    /* The program's clock may be faked, so this goes by the one that stamps files. */
    own->countd = ctr_countd_for(directory, own->owner, own->created);
    if (own->countd == CTR_COUNTD_RUNNING)
        return;

    bool is_full_scan = own->header->id % FULL_SCAN_ODDS == 0;
    struct prune_scan scan = {
        .own = own,
        .program = program,
        .prefix_length = prefix_length(own->name),
        .protected_flags = CTR_LAYOUT_KEPT | CTR_LAYOUT_LASTING,
        .files_left = is_full_scan ? UINT_MAX : MAX_FILES,
        .spared_left = is_full_scan ? UINT_MAX : MAX_SPARED,
    };

    /* The first pass reads only names, and usually shows that there is nothing to prune. */
    ctr_list_directory(directory, survey_file, &scan);
    if (own->countd == CTR_COUNTD_RUNNING || (scan.siblings <= CTR_ENDED_TO_KEEP && !is_full_scan))
        return;
    if (own->countd != CTR_COUNTD_NONE)
        scan.protected_flags |= CTR_LAYOUT_LEFT_FOR_COUNTD;
    scan.hides = own->countd == CTR_COUNTD_STOPPED && ctr_has_room_to_wait(directory, own->owner);
    ctr_list_directory(directory, prune_file, &scan);
}
