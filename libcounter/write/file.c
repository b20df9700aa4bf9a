/* Makes, names and removes an arena's file. No descriptor is kept: mappings hold the locks. */
#include "write/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "write/atomic.h"
#include "write/identity.h"
#include "write/private.h"
#include "write/prune.h"
#include "write/system.h"

/* The kernel's RENAME_NOREPLACE, which musl lacks. */
#define NO_REPLACE 1

static uint64_t random_id(void)
{
    uint64_t id;

    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id)
        id = (ctr_system_time(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40) * 0x9e3779b97f4a7c15;
    return id;
}

static bool is_safe_in_name(char byte)
{
    return (unsigned)((byte | 0x20) - 'a') < 26 || (unsigned)(byte - '0') < 10 || byte == '-' ||
           byte == '.' || byte == '+';
}

void ctr_file_write_name(char *name, const char *program, pid_t pid, uint64_t id)
{
    name = stpcpy(name, CTR_FILE_PREFIX);
    for (size_t i = 0; program[i] && i < CTR_PROGRAM_IN_NAME; i++)
        *name++ = is_safe_in_name(program[i]) ? program[i] : '_';
    *name++ = '.';
    name = ctr_append_number(name, pid);
    *name++ = '.';
    for (int i = 0; i < CTR_RANDOM_IN_NAME; i++, id <<= 5)
        *name++ = "0123456789abcdefghjkmnpqrstvwxyz"[id >> 59];
    *name = '\0';
}

/* The path's buffer has room for the hidden path after it. */
static char *hidden_path(const struct ctr_file *file)
{
    return file->name + CTR_FILE_NAME_SIZE;
}

bool ctr_file_choose_path(struct ctr_file *file, const char *directory, const char *program,
                          pid_t pid, uint64_t id)
{
    file->path = ctr_private_allocate(2 * (strlen(directory) + sizeof "/." + CTR_FILE_NAME_SIZE));
    if (!file->path)
        return false;
    file->name = stpcpy(stpcpy(file->path, directory), "/");
    ctr_file_write_name(file->name, program, pid, id);
    stpcpy(stpcpy(stpcpy(hidden_path(file), directory), "/."), file->name);
    return true;
}

static int open_unnamed(struct ctr_file *file, const struct ctr_settings *settings)
{
    if (!settings->directory)
        return memfd_create("libcounter", MFD_CLOEXEC);
    if (!settings->by_rename)
        return open(settings->directory, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);

    int fd = open(hidden_path(file), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    file->hidden = fd >= 0;
    return fd;
}

/* A file larger than RLIMIT_FSIZE would kill the host with SIGXFSZ. */
static uint32_t allowed_size(uint32_t series_room)
{
    uint64_t size = series_room + ctr_layout_extras_for(series_room);
    struct rlimit limit;

    if (size > CTR_LAYOUT_MAX_SIZE)
        size = CTR_LAYOUT_MAX_SIZE;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        size = limit.rlim_cur;
    return size & -(uint32_t)CTR_LAYOUT_LINE;
}

bool ctr_file_map(struct ctr_file *file, int fd, const struct stat *status, size_t size)
{
    file->device = status->st_dev;
    file->inode = status->st_ino;
    file->owner = status->st_uid;
    file->created = status->st_mtime;
    file->mapped = size;
    file->header = ctr_system_map(NULL, size, fd);
    return file->header != NULL;
}

bool ctr_file_read_header(int fd, const struct stat *status, const char *program,
                          struct ctr_layout_header *header)
{
    char name[CTR_MAX_NAME + 1] = "";

    return S_ISREG(status->st_mode) && pread(fd, header, sizeof *header, 0) == sizeof *header &&
           !memcmp(header->magic, CTR_LAYOUT_MAGIC, sizeof header->magic) &&
           ctr_layout_is_known(header->version) &&
           pread(fd, name, CTR_MAX_NAME, header->program) > 0 && !strcmp(name, program);
}

/* A lasting arena's lock only keeps ctr-rm away, so it can do without. */
static bool lock_new_file(int fd, const struct ctr_layout_header *header)
{
    if (!(header->flags & CTR_LAYOUT_LASTING))
        return ctr_layout_lock(fd, CTR_LAYOUT_LOCK_LIVE);
    ctr_layout_lock_shared(fd, CTR_LAYOUT_LOCK_IN_USE);
    return true;
}

static bool prepare(struct ctr_file *file, mode_t mode, const struct ctr_layout_header *header,
                    size_t mapped)
{
    struct stat status;

    if (mapped < header->committed)
        mapped = header->committed;
    return ctr_system_status(file->fd, &status) &&
           ((status.st_mode & 0777) == mode || fchmod(file->fd, mode) == 0) &&
           ftruncate(file->fd, header->size) == 0 && lock_new_file(file->fd, header) &&
           ctr_file_map(file, file->fd, &status, mapped) &&
           ctr_system_populate(file->header, header->committed);
}

int ctr_file_create(struct ctr_file *file, const struct ctr_settings *settings, const char *program,
                    uint32_t used, size_t mapped)
{
    size_t length = strnlen(program, CTR_MAX_NAME);
    bool is_lasting = settings->flags & CTR_LAYOUT_LASTING;
    struct ctr_layout_header header = {
        .version = CTR_LAYOUT_VERSION,
        .flags = settings->flags | CTR_LAYOUT_SLOWEST,
        .id = random_id(),
        .start_time = ctr_system_time(CLOCK_REALTIME),
        .pid = is_lasting ? 0 : getpid(),
        .program = used,
        .size = allowed_size(settings->size),
        .stripes = settings->stripes,
        .series_room = settings->size,
        .used = used + length + 1,
        .committed = ctr_system_round_to_pages(used + length + 1),
    };

    memcpy(header.magic, CTR_LAYOUT_MAGIC, sizeof header.magic);
    *file = (struct ctr_file){.fd = -1};
    if (header.used > header.size)
        return -EFBIG;
    if (settings->directory &&
        !ctr_file_choose_path(file, settings->directory, program, header.pid, header.id))
        return -ENOMEM;
    file->fd = open_unnamed(file, settings);
    if (file->fd < 0 || !prepare(file, settings->mode, &header, mapped))
        return errno == EFAULT ? -ENOSPC : -errno;
    if (is_lasting)
        header.inode = file->inode;
    *file->header = header;
    memcpy((char *)file->header + used, program, length);
    return 0;
}

/* Before Linux 6.10 only root may link by AT_EMPTY_PATH, so others go through /proc. */
static int link_by_descriptor(const struct ctr_file *file)
{
    char path[sizeof "/proc/self/fd/4294967295"];

    if (linkat(file->fd, "", AT_FDCWD, file->path, AT_EMPTY_PATH) == 0)
        return 0;
    ctr_append_number(stpcpy(path, "/proc/self/fd/"), file->fd);
    return linkat(AT_FDCWD, path, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW);
}

/* Others may be making a lasting arena of the same name, and the first must stay. */
static int reveal(const struct ctr_file *file)
{
    if (file->header->flags & CTR_LAYOUT_LASTING)
        return syscall(SYS_renameat2, AT_FDCWD, hidden_path(file), AT_FDCWD, file->path,
                       NO_REPLACE);
    return rename(hidden_path(file), file->path);
}

int ctr_file_publish(struct ctr_file *file)
{
    if (!file->path)
        return 0;
    if ((file->hidden ? reveal(file) : link_by_descriptor(file)) < 0)
        return -errno;
    file->hidden = false;
    file->published = true;
    return 0;
}

int ctr_file_reopen(const struct ctr_file *file)
{
    if (!file->path || ctr_is_settled())
        return -1;

    int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;

    if (fd < 0)
        return -1;
    if (ctr_system_status(fd, &status) && status.st_dev == file->device &&
        status.st_ino == file->inode)
        return fd;
    close(fd);
    return -1;
}

void ctr_file_join(struct ctr_file *file)
{
    close(file->fd);
    file->fd = -1;

    int fd = ctr_file_reopen(file);

    if (fd < 0)
        return;
    if (ctr_layout_lock(fd, CTR_LAYOUT_LOCK_MEMBER))
        file->member = ctr_system_map(NULL, 1, fd);
    close(fd);
}

/* Whether other members are left: 1 or 0, or -1 if the file is out of reach. */
static int give_up_membership(struct ctr_file *file)
{
    CTR_DEFER_CANCELLATION;
    void *member = __atomic_exchange_n(&file->member, NULL, __ATOMIC_RELAXED);

    if (!member || ctr_is_settled())
        return -1;
    munmap(member, 1);

    int fd = ctr_file_reopen(file);

    if (fd < 0)
        return -1;

    int others = ctr_layout_is_locked(fd, CTR_LAYOUT_LOCK_MEMBER);

    close(fd);
    return others;
}

/* A countd outside this user namespace is looked for only at the start, so that sighting counts. */
static enum ctr_countd find_countd(const struct ctr_file *file, const char *directory)
{
    if (file->countd == CTR_COUNTD_RUNNING)
        return file->countd;

    enum ctr_countd now = ctr_countd_for(directory, file->owner, time(NULL));

    return now > file->countd ? now : file->countd;
}

void ctr_file_leave(struct ctr_file *file, const struct ctr_settings *settings)
{
    struct ctr_layout_header *header = file->header;
    int others = give_up_membership(file);
    uint32_t flags = CTR_LAYOUT_EXITED;

    /* With no way to know who is left, the creator's exit stands for the program's. */
    if (others > 0 || (others < 0 && header->pid != ctr_process_id()))
        return;

    bool may_remove = others == 0 && !(settings->flags & CTR_LAYOUT_KEPT);
    enum ctr_countd countd = may_remove ? find_countd(file, settings->directory) : CTR_COUNTD_NONE;

    if (countd == CTR_COUNTD_RUNNING)
        flags |= CTR_LAYOUT_LEFT_FOR_COUNTD;
    store_relaxed(&header->end_time, ctr_system_time(CLOCK_REALTIME));
    __atomic_fetch_or(&header->flags, flags, __ATOMIC_RELEASE);
    if (!may_remove || countd == CTR_COUNTD_RUNNING)
        return;

    CTR_DEFER_CANCELLATION;

    if (countd == CTR_COUNTD_STOPPED && ctr_has_room_to_wait(settings->directory, file->owner))
        ctr_hide(AT_FDCWD, file->path);
    else
        unlink(file->path);
}

void ctr_file_discard(struct ctr_file *file)
{
    if (file->hidden)
        unlink(hidden_path(file));
    else if (file->published)
        unlink(file->path);
    if (file->fd >= 0)
        close(file->fd);
    if (file->member)
        munmap(file->member, 1);
    if (file->header)
        munmap(file->header, file->mapped);
    *file = (struct ctr_file){.fd = -1};
}
