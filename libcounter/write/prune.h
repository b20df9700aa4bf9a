/*
 * Removes a program's older ended arenas when it starts, by the rule in format/lifetime.h, unless a
 * countd is running and will do so. The work does not grow with the number of files there.
 */
#ifndef CTR_WRITE_PRUNE_H
#define CTR_WRITE_PRUNE_H

#include "write/file.h"

/* Prunes the arenas whose file names have the same PROGRAM as own's, and sets own->has_countd. */
void ctr_prune(struct ctr_file *own, const char *directory, const char *program);

#endif
