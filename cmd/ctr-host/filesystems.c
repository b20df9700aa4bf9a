/*
 * Reads the size of each file system, as df does. Each mount is asked by a thread of its own. One
 * that does not answer in time is absent, and is neither asked again nor waited for until it has.
 */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "ctr-host/host.h"

#include <fnmatch.h>
#include <mntent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define PATIENCE (250 * MILLISECOND)
#define STACK_SIZE (256 << 10)

/* These have no room that could fill, are always full, or would be mounted by the asking. */
static const char skipped_types[] =
    " autofs binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts devtmpfs efivarfs erofs"
    " fusectl hugetlbfs iso9660 mqueue nsfs proc pstore securityfs squashfs sysfs tracefs ";

/* The kernel and systemd mount small tmpfs file systems here, which hold nobody's data. */
static const char *const skipped_places[] = {
    "/dev", "/proc/*", "/sys", "/sys/*", "/run/credentials/*", "/run/private", "/run/systemd/*"};

struct mount_question {
    pthread_t thread;
    bool is_late; /* it was asked in an earlier round */

    /* The thread's, until it has been joined. */
    bool is_answered, is_public;
    struct statvfs sizes;
    dev_t device;
    char path[];
};

static const struct host_family free_family = {CTR_KIND_GAUGE, "host.filesystem_free_bytes",
                                               "mount", "Room that any user has"},
                                size_family = {CTR_KIND_GAUGE, "host.filesystem_size_bytes",
                                               "mount", "A file system's size"},
                                inodes_family = {CTR_KIND_GAUGE, "host.filesystem_free_inodes",
                                                 "mount", "Files yet to be made"};

static LIST(struct mount_question *) questions;
static int64_t asked_at;

/* Whether every user may pass through the directories above a path. */
static bool is_reachable_by_all(const char *path)
{
    char *above = must(strdup(path));
    bool is_reachable = true;

    for (char *slash; is_reachable && (slash = strrchr(above, '/')) != above && slash;) {
        struct stat status;

        *slash = '\0';
        is_reachable = stat(above, &status) == 0 && (status.st_mode & S_IXOTH);
    }
    free(above);
    return is_reachable;
}

static void *ask_mount(void *context)
{
    struct mount_question *question = context;
    struct stat status;

    if (statvfs(question->path, &question->sizes) || stat(question->path, &status))
        return NULL;
    question->device = status.st_dev;
    question->is_public = is_reachable_by_all(question->path);
    question->is_answered = question->sizes.f_blocks > 0 && S_ISDIR(status.st_mode);
    return NULL;
}

static void start_question(const char *path)
{
    each_item(question, questions)
        if (!strcmp(question->path, path))
            return;
    struct mount_question *question = allocate(1, sizeof(*question) + strlen(path) + 1);
    pthread_attr_t attributes;

    memcpy(question->path, path, strlen(path) + 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (pthread_create(&question->thread, &attributes, ask_mount, question) == 0)
        APPEND(&questions, question);
    else
        free(question);
    pthread_attr_destroy(&attributes);
}

static bool is_skipped(const struct mntent *mount)
{
    char word[64];

    for (size_t i = 0; i < LENGTH(skipped_places); i++)
        if (!fnmatch(skipped_places[i], mount->mnt_dir, 0))
            return true;
    snprintf(word, sizeof(word), " %s ", mount->mnt_type);
    return strstr(skipped_types, word) != NULL;
}

/* With no list of mounts, nothing says that any user could see what we do. */
bool ask_filesystems(void)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    bool hides_processes = true;

    asked_at = monotonic_clock();
    if (!mounts)
        return true;
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        if (!strcmp(mount->mnt_dir, "/proc"))
            hides_processes = hasmntopt(mount, "hidepid") != NULL;
        if (!is_skipped(mount))
            start_question(mount->mnt_dir);
    }
    endmntent(mounts);
    return hides_processes;
}

static bool has_ended(const struct mount_question *question)
{
    int64_t deadline = asked_at + PATIENCE;
    struct timespec until = {deadline / SECOND, deadline % SECOND};

    if (question->is_late)
        return pthread_tryjoin_np(question->thread, NULL) == 0;
    return pthread_clockjoin_np(question->thread, NULL, CLOCK_MONOTONIC, &until) == 0;
}

/* By device; and of the mounts of one, the one with the shortest path comes first. */
static int compare_mounts(const void *left, const void *right)
{
    const struct mount_question *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (strlen(a->path) != strlen(b->path))
        return strlen(a->path) < strlen(b->path) ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void add_mount(struct host_view *view, const struct mount_question *mount)
{
    const struct statvfs *sizes = &mount->sizes;
    ctr_value block = (ctr_value)sizes->f_frsize * CTR_BILLION;

    host_add_value(view, &free_family, mount->path, sizes->f_bavail * block);
    host_add_value(view, &size_family, mount->path, sizes->f_blocks * block);
    if (sizes->f_files)
        host_add_value(view, &inodes_family, mount->path, (ctr_value)sizes->f_favail * CTR_BILLION);
}

void read_filesystems(struct host_view *public, struct host_view *private)
{
    LIST(struct mount_question *) answered = {0};
    size_t hanging = 0;

    each_item(question, questions) {
        if (!has_ended(question)) {
            question->is_late = true;
            questions.items[hanging++] = question;
        } else if (question->is_answered) {
            APPEND(&answered, question);
        } else {
            free(question);
        }
    }
    questions.count = hanging;
    if (answered.count)
        qsort(answered.items, answered.count, sizeof(*answered.items), compare_mounts);
    for (size_t i = 0; i < answered.count; i++) {
        const struct mount_question *mount = answered.items[i];

        if (!i || mount->device != answered.items[i - 1]->device)
            add_mount(mount->is_public ? public : private, mount);
    }
    each_item(question, answered)
        free(question);
    free(answered.items);
}
