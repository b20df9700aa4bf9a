/* Removes a program's older ended arenas, by the rule in format/lifetime.h. */
#ifndef CTR_WRITE_PRUNE_H
#define CTR_WRITE_PRUNE_H

#include <stdbool.h>

#include "write/file.h"

/* Whether a countd that can read this owner's arenas ran within the last minute. */
bool ctr_prune_is_left_to_countd(const char *directory, uid_t owner);

/* Looks at the arenas whose file names have the same PROGRAM as this one's. */
void ctr_prune(const struct ctr_file *own, const char *directory, const char *program);

#endif
