/*
 * Gives a store of version 2 what version 3 adds: how long each sample stands for, where the wall
 * clock stepped, and its interval. All of that is worked out from the times of its samples. It only
 * changes memory. The store's first commit then writes a new file, and renames that over the old.
 */
#ifndef COMMON_HISTORY_STORE_UPGRADE_H
#define COMMON_HISTORY_STORE_UPGRADE_H

#include "common/history/store/timeline.h"

void upgrade_version_2(struct timeline *timeline);

#endif
