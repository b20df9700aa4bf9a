/*
 * An arena's file. It gets its name only once it is whole, so readers never see half of one. The
 * processes that share it are its members, and the last of them to exit removes it.
 */
#ifndef CTR_WRITE_FILE_H
#define CTR_WRITE_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "format/lifetime.h"
#include "write/settings.h"

#define CTR_PROGRAM_IN_NAME 64
#define CTR_RANDOM_IN_NAME 6
#define CTR_FILE_NAME_SIZE                                                                         \
    (sizeof CTR_FILE_PREFIX + CTR_PROGRAM_IN_NAME + sizeof ".4294967295." + CTR_RANDOM_IN_NAME)

struct ctr_file {
    struct ctr_layout_header *header; /* this mapping holds the live lock, or the in-use one */
    size_t mapped;
    void *member; /* a page that holds the member lock, or NULL */
    char *path;   /* NULL if it is in memory alone */
    char *name;   /* within path */
    dev_t device;
    ino_t inode;
    uid_t owner;
    time_t created;         /* by the clock that the kernel stamps files with */
    enum ctr_countd countd; /* as it was when the file was made: see ctr_prune() */
    int fd;                 /* open from create to publish */
    bool hidden;            /* it has a name already, with a dot in front */
    bool published;
};

/*
 * Makes the file, in memory alone if settings has no directory, and maps at least its first mapped
 * bytes. The header is whole but for spares; used is taken as given, and the program's name
 * follows it. Returns 0 or a negative errno, as does publish.
 */
int ctr_file_create(struct ctr_file *file, const struct ctr_settings *settings, const char *program,
                    uint32_t used, size_t mapped);
int ctr_file_publish(struct ctr_file *file);

/* Writes ctr.PROGRAM.PID.RANDOM, taking RANDOM from an id, in CTR_FILE_NAME_SIZE bytes at most. */
void ctr_file_write_name(char *name, const char *program, pid_t pid, uint64_t id);

/* Sets the path to such a name in a directory. Returns false for lack of memory. */
bool ctr_file_choose_path(struct ctr_file *file, const char *directory, const char *program,
                          pid_t pid, uint64_t id);

/* Maps the first size bytes of an open file, and notes which file it is. */
bool ctr_file_map(struct ctr_file *file, int fd, const struct stat *status, size_t size);

/* Reads the header of a file that anyone may have made. False unless it is this program's arena. */
bool ctr_file_read_header(int fd, const struct stat *status, const char *program,
                          struct ctr_layout_header *header);

/* Closes the descriptor, and makes this process a member. Forked children inherit that. */
void ctr_file_join(struct ctr_file *file);

/* If no other member is left: marks the arena exited, and removes it unless someone wants it. */
void ctr_file_leave(struct ctr_file *file, const struct ctr_settings *settings);

/* Undoes all that was done to a file that nothing has used. */
void ctr_file_discard(struct ctr_file *file);

/* A new descriptor, if the path still leads to this very file; or -1. */
int ctr_file_reopen(const struct ctr_file *file);

#endif
