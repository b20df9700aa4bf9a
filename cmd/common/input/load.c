/* Brings a file or a pipe into memory, within the limit on size. */
#include "common/input/load.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE 65536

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
        done += got > 0 ? got : 0;
    }
    return done;
}

static int load_up_to(struct input *input, size_t size, struct ctr_error *error)
{
    char *bytes = realloc((char *)input->bytes, size + 1);

    if (!bytes)
        return ctr_fail_system(error, ENOMEM);
    input->bytes = bytes;
    ssize_t got = read_fully(input->fd, bytes + input->size, size - input->size,
                             file_size(input->fd) < 0 ? -1 : (off_t)input->size);

    if (got < 0)
        return ctr_fail_system(error, errno);
    input->size += got;
    bytes[input->size] = '\0';
    return 0;
}

int input_load_head(struct input *input, struct ctr_error *error)
{
    return load_up_to(input, INPUT_HEAD_SIZE, error);
}

/* With no memory left to hold a pipe's bytes, counting them still tells which limit to blame. */
static bool passes_limit(const struct input *input)
{
    char block[BLOCK_SIZE];
    size_t size = input->size;
    ssize_t got;

    while (size <= INPUT_MAX_SIZE && (got = read_fully(input->fd, block, sizeof(block), -1)) > 0)
        size += got;
    return size > INPUT_MAX_SIZE;
}

int input_load(struct input *input, struct ctr_error *error)
{
    off_t known = file_size(input->fd);

    if (known > (off_t)INPUT_MAX_SIZE)
        return too_large(error);
    /* Each round asks for more than is expected, so that coming short is the end. */
    while (input->size <= INPUT_MAX_SIZE) {
        size_t size = known > (off_t)input->size ? (size_t)known + 1
                                                 : input->size + input->size / 4 + BLOCK_SIZE;
        size = size > INPUT_MAX_SIZE ? INPUT_MAX_SIZE + 1 : size;
        int result = load_up_to(input, size, error);

        if (result == -ENOMEM && known < 0 && passes_limit(input))
            break;
        if (result || input->size < size)
            return result;
    }
    return too_large(error);
}

void input_unload(struct input *input)
{
    free((char *)input->bytes);
    input->bytes = NULL;
    input->size = 0;
}

/* Most of an arena is a hole, which a pipe has filled with zeros: they become a hole again. */
static int spool(const struct input *input, int file, struct ctr_error *error)
{
    char block[BLOCK_SIZE];
    const char *bytes = input->bytes;
    off_t offset = 0;
    size_t stored = 0;
    ssize_t size = input->size;

    for (; size > 0; size = read_fully(input->fd, block, sizeof(block), -1), bytes = block) {
        if (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0) {
            if ((stored += size) > INPUT_MAX_SIZE)
                return too_large(error);
            if (pwrite(file, bytes, size, offset) != size)
                return ctr_fail_system(error, ENOMEM);
        }
        offset += size;
    }
    return size < 0 || ftruncate(file, offset) ? ctr_fail_system(error, errno) : 0;
}

int input_as_file(const struct input *input, struct ctr_error *error)
{
    if (file_size(input->fd) >= 0)
        return duplicate(input->fd, error);
    int file = memfd_create("arena", MFD_CLOEXEC);

    if (file < 0)
        return ctr_fail_system(error, errno);
    int result = spool(input, file, error);

    if (result)
        close(file);
    return result ? result : file;
}
