/* Foresees what the kernel and the loader will do with a program, from its mode and its headers. */
#include "heap/obstacle.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* As the kernel has them: how much of a #! line it reads, and how many it follows. */
#define SCRIPT_LINE_SIZE 256
#define MAX_INTERPRETERS 4

#define DEFAULT_PATH "/bin:/usr/bin"
#define OWN_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)

/* What the start of a file says about how it is run. */
struct ctr_executable {
    enum { CTR_FILE_UNKNOWN, CTR_FILE_SCRIPT, CTR_FILE_ELF, CTR_FILE_OTHER_ELF_CLASS } type;
    char interpreter[SCRIPT_LINE_SIZE]; /* a script's, or an ELF file's loader; "" for none */
};

const char *ctr_obstacle_name(enum ctr_obstacle obstacle)
{
    static const char *const names[CTR_OBSTACLES] = {
        [CTR_OBSTACLE_NONE] = "none",
        [CTR_OBSTACLE_STATIC] = "static",
        [CTR_OBSTACLE_PRIVILEGED] = "privileged",
        [CTR_OBSTACLE_FOREIGN] = "foreign",
        [CTR_OBSTACLE_ALLOCATOR] = "allocator",
        [CTR_OBSTACLE_ENVIRONMENT] = "environment",
        [CTR_OBSTACLE_PLUGIN] = "plugin",
        [CTR_OBSTACLE_MEMORY] = "memory",
    };

    return names[obstacle];
}

bool ctr_is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Tries a name in a directory, whose own name is empty for the current one. */
static bool try_directory(const char *directory, size_t length, const char *name,
                          char path[PATH_MAX])
{
    if (length + strlen("/") + strlen(name) >= PATH_MAX)
        return false;
    char *end = mempcpy(path, directory, length);

    if (length)
        end = stpcpy(end, "/");
    stpcpy(end, name);
    return ctr_is_program(path);
}

bool ctr_find_program(const char *name, char path[PATH_MAX])
{
    const char *directories = getenv("PATH");

    if (strchr(name, '/'))
        return try_directory("", 0, name, path);
    if (!directories)
        directories = DEFAULT_PATH;
    for (;;) {
        size_t length = strcspn(directories, ":");

        if (try_directory(directories, length, name, path))
            return true;
        if (!directories[length])
            return false;
        directories += length + 1;
    }
}

static bool read_whole(int fd, void *bytes, size_t size, off_t offset)
{
    return pread(fd, bytes, size, offset) == (ssize_t)size;
}

static void read_script(int fd, struct ctr_executable *executable)
{
    char line[SCRIPT_LINE_SIZE] = "";

    if (pread(fd, line, sizeof(line) - 1, 0) < 0 || strncmp(line, "#!", 2) != 0)
        return;
    const char *interpreter = line + 2 + strspn(line + 2, " \t");

    executable->type = CTR_FILE_SCRIPT;
    memcpy(executable->interpreter, interpreter, strcspn(interpreter, " \t\n"));
}

static void read_elf(int fd, const ElfW(Ehdr) * header, struct ctr_executable *executable)
{
    if (header->e_ident[EI_CLASS] != OWN_CLASS) {
        executable->type = CTR_FILE_OTHER_ELF_CLASS;
        return;
    }
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;

        if (!read_whole(fd, &segment, sizeof(segment), header->e_phoff + i * sizeof(segment)))
            return;
        if (segment.p_type != PT_INTERP)
            continue;
        if (segment.p_filesz >= sizeof(executable->interpreter) ||
            !read_whole(fd, executable->interpreter, segment.p_filesz, segment.p_offset))
            return;
    }
    executable->type = CTR_FILE_ELF;
}

static struct ctr_executable read_executable(const char *path)
{
    struct ctr_executable executable = {CTR_FILE_UNKNOWN};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ElfW(Ehdr) header;

    if (fd < 0)
        return executable;
    if (read_whole(fd, &header, sizeof(header), 0) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0)
        read_elf(fd, &header, &executable);
    else
        read_script(fd, &executable);
    close(fd);
    return executable;
}

static bool file_may_grant_privilege(const char *path)
{
    struct statvfs mount;

    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return false;
    return statvfs(path, &mount) < 0 || !(mount.f_flag & ST_NOSUID);
}

/* The loader distrusts the environment of a program that is to have more rights than its user. */
static bool runs_privileged(const char *path)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    bool has_capabilities = false;
    struct stat status;

    if (stat(path, &status) == 0 && file_may_grant_privilege(path)) {
        if (status.st_mode & S_ISUID)
            user = status.st_uid;
        if (status.st_mode & S_ISGID)
            group = status.st_gid;
        has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0;
    }
    return user != getuid() || group != getgid() || (has_capabilities && getuid() != 0);
}

/* A loader's name tells the architecture and the C library, so ours is what a program needs. */
static enum ctr_obstacle obstacle_in_linking(const char *path, const char *loader)
{
    struct ctr_executable self = read_executable("/proc/self/exe");
    const char *own_loader = basename(self.interpreter);

    /* The loader itself has none, and yet preloads when it is run as a command. */
    if (!*loader)
        return strcmp(basename(path), own_loader) == 0 ? CTR_OBSTACLE_NONE : CTR_OBSTACLE_STATIC;
    if (*own_loader && strcmp(basename(loader), own_loader) != 0)
        return CTR_OBSTACLE_FOREIGN;
    return CTR_OBSTACLE_NONE;
}

static enum ctr_obstacle obstacle_in(const char *path, int interpreters)
{
    struct ctr_executable executable = read_executable(path);

    if (executable.type == CTR_FILE_SCRIPT && interpreters < MAX_INTERPRETERS)
        return obstacle_in(executable.interpreter, interpreters + 1);
    if (runs_privileged(path))
        return CTR_OBSTACLE_PRIVILEGED;
    if (executable.type == CTR_FILE_OTHER_ELF_CLASS)
        return CTR_OBSTACLE_FOREIGN;
    if (executable.type == CTR_FILE_ELF)
        return obstacle_in_linking(path, executable.interpreter);
    return CTR_OBSTACLE_NONE;
}

enum ctr_obstacle ctr_obstacle_in_file(const char *path)
{
    return obstacle_in(path, 0);
}
