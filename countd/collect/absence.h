/* Works out what countd may have missed, says so in the log, and has answers say so too. */
#ifndef COUNTD_COLLECT_ABSENCE_H
#define COUNTD_COLLECT_ABSENCE_H

#include "collect/discovery.h"
#include "collect/heartbeat.h"

/*
 * For a ledger that has just been opened, with the heartbeat as it was found. Returns whether
 * totals that the last countd served may have been lost.
 */
bool find_losses_at_start(struct ledger *ledger, const struct heartbeat *heartbeat);

/* Starts the heartbeat again, and gives how long history has gone without a countd. */
int64_t end_absence(const struct ledger *ledger, struct heartbeat *heartbeat);

/* countd has not run for so long, and has scanned its directory since. That is seldom a loss. */
void note_absence(const struct discovery *discovery, int64_t absence);

/* Call before the last commit. The next countd must know if the machine was shutting down. */
void note_stop(struct ledger *ledger);

/* Makes scrapers see all counts start again from 0, which they take for a reset and no spike. */
void reset_for_scrapers(struct ledger *ledger);

#endif
