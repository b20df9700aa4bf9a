/* What the environment asks for. A value that makes no sense counts as not given. */
#ifndef CTR_WRITE_SETTINGS_H
#define CTR_WRITE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct ctr_settings {
    const char *directory; /* absolute; NULL to publish nothing */
    mode_t mode;
    uint32_t size;
    uint32_t stripes;
    uint32_t thread_stripes;
    uint32_t flags;          /* enum ctr_layout_flag */
    bool program_is_fixed;   /* by $CTR_PROGRAM, so that ctr_set_program() does nothing */
    bool directory_is_fixed; /* likewise, by $CTR_DIR */
    bool by_rename;          /* O_TMPFILE, which leaves nothing after a kill, did not work there */
};

/* Returns the program's name, for the caller to copy: $CTR_PROGRAM, chosen, or the executable's. */
const char *ctr_settings_read(struct ctr_settings *settings, const char *chosen);

/* Reads only the file's directory, mode and size, and zeroes the rest. */
void ctr_settings_read_file(struct ctr_settings *settings);

/* A lasting copy of a directory's path, made absolute, or NULL. May set errno. */
const char *ctr_settings_copy_path(const char *given);

#endif
