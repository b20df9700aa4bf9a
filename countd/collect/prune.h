/* Removes the arenas that have been counted, by the rule in format/lifetime.h. */
#ifndef COUNTD_COLLECT_PRUNE_H
#define COUNTD_COLLECT_PRUNE_H

#include "collect/discovery.h"

/*
 * stored says that the store has all that has been counted. Until it does the files stay, up to a
 * point, so that the next countd can count them if this one is killed.
 */
void prune(struct discovery *discovery, bool stored);

#endif
