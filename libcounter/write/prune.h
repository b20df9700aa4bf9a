/*
 * How writers remove arenas, by the rules in format/lifetime.h: a program's older ended ones when
 * it starts, and its own when it exits. Neither is done while a countd is running to do it.
 */
#ifndef CTR_WRITE_PRUNE_H
#define CTR_WRITE_PRUNE_H

#include "write/file.h"

/*
 * Prunes the arenas whose file names have the same PROGRAM as own's, and sets own->countd. With no
 * countd, the work does not grow with the number of files there.
 */
void ctr_prune(struct ctr_file *own, const char *directory, const char *program);

/* Whether there is room for one more of the owner's arenas to wait for a stopped countd. */
bool ctr_has_room_to_wait(const char *directory, uid_t owner);

#endif
