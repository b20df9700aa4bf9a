/* Compares the store with the heartbeat, and both with the clock. */
#include "collect/absence.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"
#include "format/lifetime.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utmp.h>

/* Where nothing tells more, countd may be stopped for this long before a boot with no loss. */
#define REBOOT_GRACE (CTR_BOOT_SECONDS * SECOND)

/* systemd and other inits keep users from logging in with this, as they boot and shut down. */
#define NO_LOGINS "/run/nologin"

static struct ctr_loss log_absence(int64_t from, int64_t to, const char *why)
{
    char from_text[NUMBER_SIZE], to_text[NUMBER_SIZE];

    warning("not running from %s to %s, and some of what ended then may be lost: %s",
            format_time(from_text, from), format_time(to_text, to), why);
    return (struct ctr_loss){CTR_LOSS_AWAY, .since = from, .until = to};
}

/* Writers go by the heartbeat's age. If the date has since been set back, that no longer shows. */
int64_t end_absence(const struct ledger *ledger, struct heartbeat *heartbeat)
{
    const struct timeline *timeline = &ledger->store.timeline;
    int64_t by_heartbeat = heartbeat_resume(heartbeat);

    if (!archive_newest(timeline->archive))
        return 0;
    if (by_heartbeat >= 0)
        return by_heartbeat;
    return timeline_now(timeline).clock - timeline_newest(timeline).clock;
}

void note_absence(const struct discovery *discovery, int64_t absence)
{
    struct ledger *ledger = discovery->commons.ledger;
    int64_t now = wall_clock();

    if (absence <= CTR_HEARTBEAT_SECONDS * SECOND)
        return;
    /* A directory on disk keeps its heartbeat while the machine is off, and nothing runs then. */
    if (absence > CTR_WAITING_SECONDS * SECOND && monotonic_clock() > REBOOT_GRACE)
        ledger_add_loss(ledger, log_absence(now - absence, now, "arenas wait only for a day"));
    each_item(user, discovery->users)
        if (waiting_bytes(user) >= ctr_waiting_limit(discovery->directory))
            account_add_loss(ledger_account(ledger, user->uid),
                             log_absence(now - absence, now, "a user's arenas had no more room"));
}

void note_stop(struct ledger *ledger)
{
    struct archive *archive = &ledger->store.archive;
    const uint8_t description[] = {TALLY_SHUTDOWN};
    struct stat wtmp = {0};

    if (access(NO_LOGINS, F_OK) < 0)
        return;
    ledger->shutdown = tally_create(archive, NULL, false, description, sizeof(description));
    stat(_PATH_WTMP, &wtmp);
    tally_set_stamp(archive, ledger->shutdown, wtmp.st_size);
}

/*
 * The boots that wtmp has recorded since the shutdown, found by place since the date may have been
 * wrong. There may have been more, if the file has been rotated or the system keeps none.
 */
static size_t boots_since(const struct tally *shutdown)
{
    FILE *wtmp = fopen(_PATH_WTMP, "re");
    struct utmp record;
    size_t boots = 0;

    if (!wtmp)
        return 0;
    if (fseeko(wtmp, (off_t)shutdown->stamp, SEEK_SET) == 0)
        while (fread(&record, sizeof(record), 1, wtmp) == 1)
            boots += record.ut_type == BOOT_TIME;
    fclose(wtmp);
    return boots;
}

/*
 * Why something may have ended between countd's stop and the emptying of its directory, and so have
 * gone with that; or NULL. The times are those before and since the emptying. A countd that was
 * killed has a loss of its own.
 */
static const char *doubt_before_emptying(const struct ledger *ledger, int64_t before, int64_t since,
                                         bool is_booting)
{
    if (ledger->was_cut_off)
        return NULL;
    if (ledger->shutdown && boots_since(ledger->shutdown) > 1)
        return "the machine has been up without it";
    /* A countd that is not started at boot may have missed whole boots that left no record. */
    if (ledger->shutdown && since <= REBOOT_GRACE)
        return NULL;
    /* One that starts before logins are allowed would have stopped after they no longer were. */
    if (is_booting && !ledger->shutdown)
        return "it was stopped before the machine shut down";
    if (before > REBOOT_GRACE)
        return "its directory was emptied, as by a reboot";
    return NULL;
}

/*
 * Whatever was in the directory when it was emptied is lost, and so is what has ended since, unless
 * writers knew to expect countd. If it was not by a reboot, nothing tells when it was.
 */
static void note_emptying(struct ledger *ledger, const struct heartbeat *heartbeat)
{
    const struct timeline *timeline = &ledger->store.timeline;
    int64_t stamped = ledger->store.loaded.commit.time, now = wall_clock();
    int64_t stopped = timeline_true_time(timeline, stamped);
    int64_t emptied = timeline->rebooted ? MAX(stopped, now - monotonic_clock()) : now;
    bool is_booting = timeline->rebooted && access(NO_LOGINS, F_OK) == 0;
    bool date_was_wrong = timeline->rebooted && (stopped != stamped || stamped > now);
    int64_t before = date_was_wrong ? INT64_MAX : emptied - stopped;
    const char *doubt = doubt_before_emptying(ledger, before, now - emptied, is_booting);

    if (doubt && date_was_wrong)
        ledger_add_loss(ledger,
                        log_absence(now - SECOND, now,
                                    "the date was wrong on one side of a reboot, so it may have "
                                    "been far longer"));
    else if (doubt)
        ledger_add_loss(ledger, log_absence(stopped, emptied, doubt));
    if (heartbeat->was_expected || !timeline->rebooted)
        return;
    if (!is_booting || now - emptied > REBOOT_GRACE)
        ledger_add_loss(ledger, log_absence(emptied, now, "it was not the first to start at boot"));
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
           (ledger->was_cut_off && (heartbeat->is_new || ledger->store.timeline.rebooted));
}

bool find_losses_at_start(struct ledger *ledger, const struct heartbeat *heartbeat)
{
    int64_t stored = ledger->store.loaded.commit.time;
    char time[NUMBER_SIZE];

    ledger->was_emptied = heartbeat->is_new;
    if (stored > 0 && ledger->was_emptied)
        note_emptying(ledger, heartbeat);
    /* A relay that stopped with the machine is given time to start with it. */
    if (ledger->was_emptied || ledger->store.timeline.rebooted)
        ledger_put_off_stops(ledger, stored - REBOOT_GRACE, wall_clock() + REBOOT_GRACE);
    tally_delete(&ledger->store.archive, ledger->shutdown);
    ledger->shutdown = NULL;
    if (!ledger->lacks_counts && !has_gone_back(ledger, heartbeat))
        return false;
    ledger_add_loss(ledger,
                    (struct ctr_loss){CTR_LOSS_UNSAVED, .since = stored, .until = wall_clock()});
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
