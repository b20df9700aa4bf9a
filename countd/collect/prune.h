/* Removes the arenas that have been counted, by the rule in format/lifetime.h. */
#ifndef COUNTD_COLLECT_PRUNE_H
#define COUNTD_COLLECT_PRUNE_H

#include "collect/discovery.h"

/*
 * A file stays until the commit that has its end is stored, so that the next countd can count it if
 * this one is killed. Returns whether some file still waits for another countd.
 */
bool prune(struct discovery *discovery, const struct save_progress *progress);

/* Whether pruning would remove files whose counts are in no store, because too many wait. */
bool prune_will_lose(const struct discovery *discovery, const struct save_progress *progress);

#endif
