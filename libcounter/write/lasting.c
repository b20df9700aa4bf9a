/*
 * A lasting arena's file has a name that follows from its user and program, so that processes which
 * start together agree on one. Anyone can take a name in /dev/shm first, though. The arena then has
 * a random name, and is found by listing the directory. If a race leaves two, readers merge them.
 */
#include "write/lasting.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "format/lifetime.h"
#include "write/hash.h"
#include "write/system.h"

/* Each try after the first means that the arena was made and removed again in between. */
#define MAX_TRIES 8

struct lasting_search {
    struct ctr_writer *writer;
    const char *program;
    bool found;
};

static bool is_wanted_arena(int fd, const struct stat *status, const char *program)
{
    struct ctr_layout_header header;

    return status->st_uid == geteuid() && ctr_file_read_header(fd, status, program, &header) &&
           ctr_lasting_is_live(&header, status) && header.stripes == 1 && header.spares == 0 &&
           header.size <= status->st_size && header.used <= header.size;
}

static bool still_names(const char *path, const struct stat *opened)
{
    struct stat named;

    return lstat(path, &named) == 0 && named.st_ino == opened->st_ino;
}

/* Opens the file at the writer's path. -ENOENT if there is none, and -EEXIST if it will not do. */
static int open_existing(struct ctr_writer *writer, const char *program)
{
    struct ctr_file *file = &writer->file;
    int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    int result = -EEXIST;

    if (fd < 0)
        return errno == ENOENT || errno == EMFILE || errno == ENFILE ? -errno : -EEXIST;
    /* The lock comes first: once it is held, ctr-rm cannot remove a file that still has a name. */
    bool is_being_removed = !ctr_layout_lock_shared(fd, CTR_LAYOUT_LOCK_IN_USE) && errno == EAGAIN;
    bool is_known = ctr_system_status(fd, &status);

    if (is_known && !is_being_removed && is_wanted_arena(fd, &status, program))
        result = ctr_file_map(file, fd, &status, ctr_view_size(0)) ? 0 : -errno;
    else if (is_known && !still_names(file->path, &status))
        result = -ENOENT;
    close(fd);
    return result;
}

/* Makes the arena, under the name for an id or under a random one for NULL. */
static int create_once(struct ctr_writer *writer, const char *program, const uint64_t *id)
{
    struct ctr_file *file = &writer->file;
    int result =
        ctr_file_create(file, &writer->settings, program, sizeof *file->header, ctr_view_size(0));

    if (!result && id)
        ctr_file_write_name(file->name, program, 0, *id);
    if (!result)
        result = ctr_file_publish(file);
    if (result) {
        ctr_file_discard(file);
        return result;
    }
    close(file->fd);
    file->fd = -1;
    return 0;
}

static int create(struct ctr_writer *writer, const char *program, const uint64_t *id)
{
    int result = create_once(writer, program, id);

    if (!result || result == -EEXIST || writer->settings.by_rename)
        return result;
    writer->settings.by_rename = true;
    return create_once(writer, program, id);
}

static bool try_entry(void *context, int directory, const char *name)
{
    struct lasting_search *search = context;
    char *own = search->writer->file.name;
    size_t length = strlen(own);

    (void)directory;
    if (strlen(name) == length && !strncmp(name, own, length - CTR_RANDOM_IN_NAME)) {
        stpcpy(own, name);
        search->found = open_existing(search->writer, search->program) == 0;
    }
    return !search->found;
}

static int open_under_random_name(struct ctr_writer *writer, const char *program)
{
    struct lasting_search search = {writer, program};

    ctr_list_directory(writer->settings.directory, try_entry, &search);
    return search.found ? 0 : create(writer, program, NULL);
}

static int open_or_create(struct ctr_writer *writer, const char *program)
{
    uint64_t id = ctr_hash_text(ctr_hash_mix(0, geteuid()), program, strlen(program));
    int result = -EEXIST;

    for (int try = 0; try < MAX_TRIES && result == -EEXIST; try++) {
        if (!ctr_file_choose_path(&writer->file, writer->settings.directory, program, 0, id))
            return -ENOMEM;
        result = open_existing(writer, program);
        if (result == -EEXIST)
            return open_under_random_name(writer, program);
        if (result == -ENOENT)
            result = create(writer, program, &id);
    }
    return result;
}

int ctr_lasting_open(struct ctr_writer *writer, const struct ctr_settings *settings,
                     const char *program)
{
    if (!settings->directory || ctr_is_settled())
        return -EPERM;

    CTR_DEFER_CANCELLATION;

    *writer = (struct ctr_writer){.settings = *settings, .file.fd = -1};
    writer->settings.flags = CTR_LAYOUT_LASTING;
    writer->settings.stripes = 1;

    int result = open_or_create(writer, program);

    writer->views[0] = (char *)writer->file.header;
    return result;
}
