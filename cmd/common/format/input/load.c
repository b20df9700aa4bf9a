/* Brings a file or a pipe into memory, within the limit on size. */
#include "common/format/input/load.h"

#include "common/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE 65536
#define PIPE_IN_MEMORY ((size_t)32 << 20)

static int too_large(struct ctr_error *error)
{
    return ctr_fail(error, EFBIG, "larger than the limit of %zu MiB", INPUT_MAX_SIZE >> 20);
}

static int duplicate(int fd, struct ctr_error *error)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    return copy < 0 ? ctr_fail_system(error, errno) : copy;
}

int input_open(const char *path, struct ctr_error *error)
{
    if (!strcmp(path, "-"))
        return duplicate(STDIN_FILENO, error);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    return fd < 0 ? ctr_fail_system(error, errno) : fd;
}

/* A regular file's size, or -1. */
static off_t file_size(int fd)
{
    struct stat status;

    return !fstat(fd, &status) && S_ISREG(status.st_mode) ? status.st_size : -1;
}

/* Reads size bytes, or as many as are left. offset is -1 for what is no regular file. */
static ssize_t read_fully(int fd, char *bytes, size_t size, off_t offset)
{
    size_t done = 0;

    while (done < size) {
        ssize_t got = offset < 0 ? read(fd, bytes + done, size - done)
                                 : pread(fd, bytes + done, size - done, offset + done);

        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        if (got > 0)
            done += got;
    }
    return done;
}

/* fd is the input's own, or a copy of it in a file. */
static int load_up_to(struct input *input, int fd, size_t size, struct ctr_error *error)
{
    char *bytes = realloc((char *)input->bytes, size + 1);

    if (!bytes)
        return ctr_fail_system(error, ENOMEM);
    input->bytes = bytes;
    ssize_t got = read_fully(fd, bytes + input->size, size - input->size,
                             file_size(fd) < 0 ? -1 : (off_t)input->size);

    if (got < 0)
        return ctr_fail_system(error, errno);
    input->size += got;
    bytes[input->size] = '\0';
    return 0;
}

static int write_at(int file, const char *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, bytes + done, size - done, offset + done);

        if (written < 0)
            return -1;
        done += written;
    }
    return 0;
}

/* The default is not /tmp, because that is often kept in memory. */
static const char *spool_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/var/tmp";
}

static int cannot_spool(struct ctr_error *error)
{
    return ctr_fail(error, EIO, "cannot hold it in %s: %s; set TMPDIR", spool_directory(),
                    strerror(errno));
}

/* Most of an arena is a hole, which a pipe has filled with zeros: they become a hole again. */
static int spool(const struct input *input, int file, off_t longest, struct ctr_error *error)
{
    char block[BLOCK_SIZE];
    const char *bytes = input->bytes;
    off_t offset = 0;
    size_t stored = 0;
    ssize_t size = input->size;

    while (size > 0) {
        bool hole = !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);

        stored += hole ? 0 : size;
        if (stored > INPUT_MAX_SIZE || size > longest - offset)
            return too_large(error);
        if (!hole && write_at(file, bytes, size, offset))
            return cannot_spool(error);
        offset += size;
        bytes = block;
        size = read_fully(input->fd, block, sizeof(block), -1);
    }
    if (size < 0)
        return ctr_fail_system(error, errno);
    return ftruncate(file, offset) ? cannot_spool(error) : 0;
}

/* A pipe goes to a file with no name, so that refusing one that is too long takes no memory. */
static int as_file(const struct input *input, off_t longest, struct ctr_error *error)
{
    if (file_size(input->fd) >= 0)
        return duplicate(input->fd, error);
    char *path = format_text("%s/libcounter.XXXXXX", spool_directory());
    int file = mkostemp(path, O_CLOEXEC);
    int result =
        file < 0 || unlink(path) ? cannot_spool(error) : spool(input, file, longest, error);

    free(path);
    if (result && file >= 0)
        close(file);
    return result ? result : file;
}

static int load_rest(struct input *input, struct ctr_error *error)
{
    int file = as_file(input, INPUT_MAX_SIZE, error);

    if (file < 0)
        return file;
    size_t size = (size_t)file_size(file);
    int result = size > INPUT_MAX_SIZE ? too_large(error) : 0;

    if (!result && size > input->size)
        result = load_up_to(input, file, size, error);
    close(file);
    return result;
}

int input_load_head(struct input *input, struct ctr_error *error)
{
    return input->bytes ? 0 : load_up_to(input, input->fd, INPUT_HEAD_SIZE, error);
}

/* A load that comes short has met the end. Reading again would make a terminal wait for more. */
int input_load(struct input *input, struct ctr_error *error)
{
    int result = input_load_head(input, error);

    if (result || input->size < INPUT_HEAD_SIZE)
        return result;
    if (file_size(input->fd) < 0) {
        result = load_up_to(input, input->fd, PIPE_IN_MEMORY, error);
        if (result || input->size < PIPE_IN_MEMORY)
            return result;
    }
    return load_rest(input, error);
}

void input_unload(struct input *input)
{
    free((char *)input->bytes);
    input->bytes = NULL;
    input->size = 0;
}

int input_as_file(const struct input *input, struct ctr_error *error)
{
    return as_file(input, INT64_MAX, error);
}
