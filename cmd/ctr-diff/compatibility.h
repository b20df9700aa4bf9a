/*
 * Notices what makes a program's two totals unfit to compare: that it restarted, or that one side
 * has fewer of its processes. A total that starts again is low, and would pass any limit.
 */
#ifndef CTR_DIFF_COMPATIBILITY_H
#define CTR_DIFF_COMPATIBILITY_H

#include "common/base/list.h"
#include "snapshot/snapshot.h"

enum mismatch { MISMATCH_NONE, MISMATCH_RESTARTED, MISMATCH_ENDED, MISMATCH_FEWER };

struct program_mismatch {
    const char *program;
    enum mismatch mismatch;
};

/* A zeroed one has no mismatch. */
struct compatibility {
    bool against_now; /* AFTER is the present, so the same processes should be on both sides */
    LIST(struct program_mismatch) mismatches; /* in order of program; one for each at most */
    LIST(const char *) uneven; /* programs whose files, on one side, differ in their runs */
};

/* Sorts both snapshots. Call it before merging, while processes can still be told apart. */
void find_mismatches(struct compatibility *compatibility, struct ctr_snapshot *before,
                     struct ctr_snapshot *after);

/* The mismatch that touches one series, which one side may lack. */
enum mismatch series_mismatch(const struct compatibility *compatibility,
                              const struct ctr_series *before, const struct ctr_series *after);

/* If so, merging has kept only the sum of the files' medians. */
bool has_uneven_runs(const struct compatibility *compatibility, const char *program);

void compatibility_release(struct compatibility *compatibility);

/* What follows a program's name, as in "has ended since BEFORE". */
const char *mismatch_phrase(enum mismatch mismatch);

#endif
