/* Anyone can write to the directory of arenas, and so take one of countd's names first. */
#ifndef COUNTD_COLLECT_SQUATTER_H
#define COUNTD_COLLECT_SQUATTER_H

#include "snapshot/error.h"

/* Frees the name, with a warning, if another user's file has it. The error does not name it. */
int evict_squatter(const char *path, struct ctr_error *error);

#endif
