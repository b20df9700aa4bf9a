/* Compares the store with the heartbeat, and both with the clock. */
#include "collect/lapses.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/series.h"
#include "format/lifetime.h"

/* For this long after countd's last beat, exiting processes still leave their arenas for it. */
#define GRACE (CTR_HEARTBEAT_SECONDS * SECOND)

void note_absence(struct ledger *ledger, int64_t since)
{
    int64_t now = wall_clock();
    char time[NUMBER_SIZE];

    if (now - since <= GRACE)
        return;
    ledger_add_lapse(ledger, (struct lapse){LAPSE_AWAY, 0, since + GRACE, now});
    warning("not running since %s; processes that exited over a minute after that are not counted",
            format_time(time, since));
}

/*
 * A kill of countd loses nothing that was stored. A power cut does, and takes the heartbeat too if
 * that is in memory. Putting back an older copy of the store leaves the heartbeat ahead of it.
 */
static bool has_gone_back(const struct ledger *ledger, const struct heartbeat *heartbeat)
{
    int64_t stored = ledger->store.loaded.commit.time;

    if (stored <= 0)
        return false;
    return heartbeat->stored_time > stored ||
           (ledger->was_cut_off && (!heartbeat->beat_time || ledger->store.timeline.rebooted));
}

bool find_lapses_at_start(struct ledger *ledger, const struct heartbeat *heartbeat)
{
    int64_t stored = ledger->store.loaded.commit.time;
    int64_t last_alive = heartbeat->beat_time ? heartbeat->beat_time : stored;
    char time[NUMBER_SIZE];

    /* While the machine is off, nothing runs that could be missed. */
    if (archive_newest(&ledger->store.archive) && last_alive > 0 && monotonic_clock() > GRACE)
        note_absence(ledger, last_alive);
    if (!ledger->lacks_counts && !has_gone_back(ledger, heartbeat))
        return false;
    ledger_add_lapse(ledger, (struct lapse){LAPSE_UNSAVED, 0, stored, wall_clock()});
    if (!ledger->lacks_counts)
        warning(
            "%s: what was counted after %s may be lost, as by a power cut; /metrics counts from 0",
            ledger->store.file.path, format_time(time, stored));
    return true;
}

void reset_for_scrapers(struct ledger *ledger)
{
    each_item(account, ledger->accounts)
        each_item(program, account->programs)
            program_reset_for_scrapers(program);
}
