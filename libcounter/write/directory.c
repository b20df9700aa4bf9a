/* Reads a directory by getdents64, because opendir() allocates. */
#include "write/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

struct kernel_dirent {
    uint64_t inode;
    int64_t next;
    uint16_t size;
    uint8_t type;
    char name[];
};

static void visit_entries(int directory, ctr_file_visitor *visit, void *context)
{
    _Alignas(struct kernel_dirent) char buffer[1024];
    long length;

    while ((length = syscall(SYS_getdents64, directory, buffer, sizeof buffer)) > 0)
        for (long at = 0; at < length;) {
            const struct kernel_dirent *entry = (struct kernel_dirent *)(buffer + at);
            bool may_be_regular = entry->type == DT_REG || entry->type == DT_UNKNOWN;

            if (may_be_regular && !visit(context, directory, entry->name))
                return;
            at += entry->size;
        }
}

void ctr_list_directory(const char *path, ctr_file_visitor *visit, void *context)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (directory < 0)
        return;
    visit_entries(directory, visit, context);
    close(directory);
}
