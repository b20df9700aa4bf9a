/* Preloaded, makes each write to a place in a file, and each sync, wait while "stuck" exists. */
#include <sys/syscall.h>
#include <unistd.h>

static void wait_for_disk(void)
{
    while (access("stuck", F_OK) == 0)
        usleep(5000);
}

int fdatasync(int fd)
{
    wait_for_disk();
    return (int)syscall(SYS_fdatasync, fd);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    wait_for_disk();
    return syscall(SYS_pwrite64, fd, bytes, size, offset);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    return pwrite(fd, bytes, size, offset);
}
