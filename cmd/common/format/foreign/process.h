/* The process behind another library's file. No such file says whether its writer still runs. */
#ifndef COMMON_FORMAT_FOREIGN_PROCESS_H
#define COMMON_FORMAT_FOREIGN_PROCESS_H

#include "common/format/input/input.h"
#include "format/name.h"

#include <sys/types.h>

#define PROGRAM_SIZE (CTR_MAX_NAME + 1)

/* The pid in a file name that is prefix and then a number; or 0. */
pid_t pid_after(const char *name, const char *prefix);

/* 1 if the process has the file at path mapped for writing, 0 if not, or a negative errno. */
int process_maps(pid_t pid, const char *path, ino_t inode);

/*
 * Sets an input, whose path is /proc/PID/root and that of a removed file, to be read from the
 * process's memory at offset. That takes the right to trace the process.
 */
int process_open_removed(struct input *input, off_t *offset, struct ctr_error *error);

/* A draft origin with the pid and the state of the file's writer. */
struct ctr_origin process_origin(const struct input *input, const char *source);

/* Names a draft after its writer's executable, or, once that has ended, after its source. */
void process_name(struct ctr_origin *draft, char program[PROGRAM_SIZE]);

#endif
