/*
 * Gives a store of version 2 what version 3 adds: how long each sample stands for, where the wall
 * clock stepped, and its interval. All of that is worked out from the times of its samples. It only
 * changes memory. The store's first commit then writes a new file, and renames that over the old.
 *
 * In version 2, a list of samples has its plain count, and ends after the first runs. A sample's
 * record has type 8, and no weight. There are no settings, no units in columns, no fields for a
 * gauge's mean, and no notes in the timeline. ledger/version2.h says where its losses are.
 */
#ifndef COMMON_HISTORY_STORE_UPGRADE_H
#define COMMON_HISTORY_STORE_UPGRADE_H

#include "common/history/store/timeline.h"

void upgrade_version_2(struct timeline *timeline);

#endif
