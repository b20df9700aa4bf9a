/*
 * Writes a part of a store as a store of its own: some tallies, from one sample to another. No byte
 * of the original's blocks is copied. Each chunk is read and written again, so nothing of another
 * tally or another time can come along in a page.
 */
#ifndef COMMON_HISTORY_STORE_EXCERPT_H
#define COMMON_HISTORY_STORE_EXCERPT_H

#include "common/history/store/store.h"

struct excerpt {
    const struct store *store; /* with nothing pending: see store_sample_pending() */
    struct tallies tallies;    /* by rising id, with the timeline's own among them */
    int64_t first, last;       /* samples. first may be 0, for all that there are */
};

/* Makes an empty file hold it. Returns 0 or a negative errno. */
int excerpt_write(const struct excerpt *excerpt, int fd);

#endif
