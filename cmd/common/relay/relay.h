/*
 * A relay keeps an arena in step with a source that is read again and again. It keeps these true:
 *
 * - A count rises by what the source's has since the last reading, so it never falls. The first
 *   reading adds nothing, since nobody knows when that was counted.
 * - Each reading is saved before it is published. So the next relay of the same source goes on from
 *   there, with what was counted in between, and counts nothing twice.
 * - A gauge that the last reading lacks is absent, as all are once the relay has ended.
 * - Readers are told of a stall (snapshot/loss.h) while the source is down, and once the relay has
 *   been blocked or stopped for longer than a restart takes.
 * - Series that have passed do not pile up. When they outnumber the rest, the relay moves to a new
 *   arena without them, and countd treats them as it does any that a program no longer has.
 */
#ifndef COMMON_RELAY_RELAY_H
#define COMMON_RELAY_RELAY_H

#include "snapshot/snapshot.h"

/* More than this many series in one reading are a loss. No flood crowds out CTR_UP. */
#define RELAY_MAX_SERIES 50000

struct relay_settings {
    const char *program;
    const char *source; /* counts are only compared with those of a source of the same text */
    bool is_public;     /* every user may read the arena */
    int64_t interval;   /* between rounds */
    int64_t timeout;    /* the longest that a reading may take */
};

/* Dies if there can be no arena, or if this user has such a relay running already. */
struct relay *relay_open(struct relay_settings settings);

/* Accepts NULL. */
void relay_close(struct relay *relay);

/*
 * Publishes a reading and its losses, and releases it. Its series have one origin, and no two are
 * the same. is_whole is false for one that stands in for a reading that failed.
 */
void relay_publish(struct relay *relay, struct ctr_snapshot *reading, bool is_whole);

/* What the source's counter was when it was last read, or 0. */
ctr_value relay_last_count(const struct relay *relay, const struct ctr_series *counter);

/*
 * Blocks SIGTERM and SIGINT, so that they never cut a round in two. Returns a descriptor that is
 * readable once either has come.
 */
int rounds_begin(void);

/* Sleeps until the next round is due. False if it is time to stop. */
bool rounds_wait(int stop, int64_t interval);

#endif
