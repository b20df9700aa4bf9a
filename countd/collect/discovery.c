/* Keeps a source for each arena in the directory. */
#include "collect/discovery.h"

#include "common/base/clock.h"
#include "common/base/descriptors.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/foreign/foreign.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/claim.h"
#include "common/history/ledger/forget.h"
#include "format/lifetime.h"
#include "read/find.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define SCAN_PERIOD (5 * SECOND)

/* How long an arena may take from its start to its appearance, and still be new. */
#define BIRTH_MARGIN (5 * SECOND)

enum {
    MAX_OPEN = 32768, /* each is a mapping too, and the kernel allows 65,530 by default */
    MAX_EVENT_READS = 64,
    WARNINGS_A_MINUTE = 20, /* about one user's files */
    EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_CLOSE_WRITE | IN_ONLYDIR,
};

/* Takes all the descriptors that are allowed, and leaves half of them to clients. */
static size_t descriptors_for_arenas(void)
{
    uint64_t half = allow_most_descriptors() / 2;

    return half < MAX_OPEN ? half : MAX_OPEN;
}

void discovery_start(struct discovery *discovery, const char *directory, bool foreign,
                     struct ledger *ledger)
{
    *discovery = (struct discovery){
        .directory = directory,
        .foreign = foreign,
        .commons = {ledger, 0, descriptors_for_arenas(), SIZE_MAX, directory_access(directory)},
        .inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
        .watch = -1,
        .needs_scan = true};
    if (discovery->inotify < 0)
        warning("inotify: %s; scanning instead", strerror(errno));
}

static struct sampled_user *user_of(struct discovery *discovery, uid_t uid)
{
    struct sampled_user *made;

    each_item(user, discovery->users)
        if (user->uid == uid)
            return user;
    made = allocate(1, sizeof(*made));
    *made = (struct sampled_user){.uid = uid, .commons = &discovery->commons};
    APPEND(&discovery->users, made);
    return made;
}

void user_warning(struct sampled_user *user, const char *path, const char *cause)
{
    int64_t now = monotonic_clock();

    if (now - user->warned_at > MINUTE) {
        user->warned_at = now;
        user->warnings = 0;
    }
    if (user->warnings > WARNINGS_A_MINUTE)
        return;
    if (user->warnings++ < WARNINGS_A_MINUTE)
        warning("%s: %s", path, cause);
    else
        warning("user %u: leaving out further warnings for a minute", user->uid);
}

static int compare_sources(const void *a, const void *b)
{
    return strcmp(((const struct source *)a)->path, ((const struct source *)b)->path);
}

static struct source *find_source(const struct discovery *discovery, const char *path)
{
    struct source key = {.path = (char *)path};
    struct source **found = tfind(&key, &discovery->sources_by_path, compare_sources);

    return found ? *found : NULL;
}

static struct source *add_source(struct discovery *discovery, const char *path,
                                 const struct stat *status)
{
    struct source *source = allocate(1, sizeof(*source));

    source->path = must(strdup(path));
    source->user = user_of(discovery, status->st_uid);
    source->inode = status->st_ino;
    source->hidden = ctr_name_before_hiding(basename(path)) != NULL;
    source->listed = true;
    source->news_since = discovery->news_since;
    must(tsearch(source, &discovery->sources_by_path, compare_sources));
    APPEND(&source->user->sources, source);
    return source;
}

void discovery_unlist(struct discovery *discovery, struct source *source)
{
    tdelete(source, &discovery->sources_by_path, compare_sources);
    source_unlist(source);
    discovery->has_unseen |= source->intake.arena != NULL;
}

static void retry(const struct discovery *discovery, struct source *source)
{
    source->state = SOURCE_WAITING;
    source->news_since = discovery->news_since;
}

/* One that has changed hands stays its first owner's if that has been given any of its counts. */
static bool is_another_file(const struct source *source, const struct stat *status)
{
    bool was_counted = source->counted_at.clock || source->claim;

    return source->inode != status->st_ino || (source->user->uid != status->st_uid && !was_counted);
}

/* Whatever was reported of a path, what counts is what is there now. NULL if nothing is. */
static struct source *notice(struct discovery *discovery, const char *path, bool foreign)
{
    struct source *source = find_source(discovery, path);
    struct stat status;
    bool exists = lstat(path, &status) == 0;

    if (source && (!exists || is_another_file(source, &status))) {
        discovery_unlist(discovery, source);
        source = NULL;
    }
    if (!exists)
        return NULL;
    if (!source)
        source = add_source(discovery, path, &status);
    source->access = (struct access){source->user->uid, status.st_gid, status.st_mode};
    source->bytes = (size_t)status.st_blocks * 512;
    source->foreign = foreign;
    source->scanned = true;
    if (source->state == SOURCE_BAD || source->state == SOURCE_DEFERRED)
        retry(discovery, source);
    return source;
}

static void notice_foreign(void *discovery, const char *path)
{
    notice(discovery, path, true);
}

/* A scan passes over what it knows, unless events may have been lost. inode is 0 for an event. */
static void notice_name(struct discovery *discovery, const char *name, ino_t inode)
{
    struct source *source;
    char *path;

    if (!ctr_is_arena_name(name) && !ctr_name_before_hiding(name))
        return;
    path = format_text("%s/%s", discovery->directory, name);
    source = inode && !discovery->lost ? find_source(discovery, path) : NULL;
    if (source && source->inode == inode && source->state != SOURCE_DEFERRED)
        source->scanned = true;
    else
        source = notice(discovery, path, false);
    if (source && !inode)
        source_hold(source);
    free(path);
}

static void take_event(struct discovery *discovery, const struct inotify_event *event)
{
    if (event->mask & IN_IGNORED && event->wd == discovery->watch)
        discovery->watch = -1;
    if (event->mask & IN_Q_OVERFLOW) {
        discovery->lost = true;
        discovery->needs_scan = true;
    }
    if (event->len)
        notice_name(discovery, event->name, 0);
}

static void read_events(struct discovery *discovery)
{
    _Alignas(struct inotify_event) char events[16384];
    ssize_t size;

    for (int reads = 0;
         reads < MAX_EVENT_READS && (size = read(discovery->inotify, events, sizeof(events))) > 0;
         reads++) {
        for (const char *next = events; next < events + size;) {
            const struct inotify_event *event = (const void *)next;

            take_event(discovery, event);
            next += sizeof(*event) + event->len;
        }
    }
}

/* The watch comes before the listing, so that no file falls between the two. */
static void watch_directory(struct discovery *discovery)
{
    struct stat status;

    if (discovery->watch >= 0 || stat(discovery->directory, &status) < 0)
        return;
    discovery->watched = status.st_ino;
    discovery->watch = inotify_add_watch(discovery->inotify, discovery->directory, EVENTS);
    discovery->lost = true;
}

static int compare_inodes(const struct dirent **a, const struct dirent **b)
{
    return ((*a)->d_ino > (*b)->d_ino) - ((*a)->d_ino < (*b)->d_ino);
}

/* On a tmpfs, inodes rise with time. So arenas that have waited are taken in as they were made. */
static bool list_directory(struct discovery *discovery)
{
    struct dirent **entries;
    int count = scandir(discovery->directory, &entries, NULL, compare_inodes);

    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        notice_name(discovery, entries[i]->d_name, entries[i]->d_ino);
        free(entries[i]);
    }
    free(entries);
    return true;
}

/* The kernel lists the locks on a file that has no name, too. An arena's writers hold one. */
static bool is_still_locked(const char *directory, uint64_t inode)
{
    FILE *locks = fopen("/proc/locks", "re");
    struct stat status;
    char line[256];
    bool found = false;

    if (!locks)
        return false;
    if (stat(directory, &status) == 0) {
        char *file = format_text(" %02x:%02x:%ju ", major(status.st_dev), minor(status.st_dev),
                                 (uintmax_t)inode);

        while (!found && fgets(line, sizeof(line), locks))
            found = strstr(line, "OFDLCK") && strstr(line, file);
        free(file);
    }
    fclose(locks);
    return found;
}

/* logind deletes the files of a user's running programs at logout. None outlives a reboot. */
static void find_deleted_arenas(const struct discovery *discovery, const struct account *account)
{
    const struct ledger *ledger = account->ledger;

    if (ledger->was_emptied && ledger->store.timeline.rebooted)
        return;
    each_item(claim, account->claims)
        if (claim->instance && !claim->present && !claim->reader &&
            is_still_locked(discovery->directory, claim->identity.file))
            claim_note_deleted(claim);
}

static void drop_what_is_missing(struct discovery *discovery)
{
    each_item(user, discovery->users) {
        const struct account *account = ledger_find_account(discovery->commons.ledger, user->uid);

        each_item(source, user->sources) {
            struct claim *claim = account ? account_find_claim(account, source_file(source)) : NULL;

            if (source->listed && !source->scanned)
                discovery_unlist(discovery, source);
            if (source->listed && claim)
                claim->present = true;
        }
    }
    each_item(account, discovery->commons.ledger->accounts) {
        find_deleted_arenas(discovery, account);
        account_sweep_claims(account);
    }
    discovery->commons.ledger->was_emptied = false;
}

static void search_foreign(struct discovery *discovery)
{
    discovery->needs_search = false;
    if (discovery->foreign)
        foreign_find(0, notice_foreign, discovery);
}

static void scan(struct discovery *discovery)
{
    each_item(user, discovery->users)
        each_item(source, user->sources)
            source->scanned = false;
    discovery->needs_scan = false;
    discovery->scanned_at = monotonic_clock();
    watch_directory(discovery);
    if (!list_directory(discovery))
        return;
    discovery->lost = false;
    search_foreign(discovery);
    /* A listing may miss a file that is renamed meanwhile. */
    read_events(discovery);
    drop_what_is_missing(discovery);
}

/*
 * What started well before the newest sample, and was not in it, has no place in history. After a
 * reboot everything is later than that sample, whatever the clock said.
 */
static int64_t earliest_news(const struct ledger *ledger)
{
    const struct timeline *timeline = &ledger->store.timeline;
    struct moment now = timeline_now(timeline);

    if (!archive_newest(timeline->archive))
        return INT64_MAX;
    if (ledger->was_emptied)
        return 0;
    return now.wall - (now.clock - timeline_newest(timeline).clock) - BIRTH_MARGIN;
}

void discovery_take_events(struct discovery *discovery)
{
    discovery->news_since = earliest_news(discovery->commons.ledger);
    read_events(discovery);
}

void discovery_update(struct discovery *discovery)
{
    discovery_take_events(discovery);
    if (discovery->needs_scan || discovery->watch < 0)
        scan(discovery);
    else if (discovery->needs_search)
        search_foreign(discovery);
}

static bool account_has_unseen(const struct account *account)
{
    each_item(claim, account->claims)
        if (claim->is_deleted)
            return true;
    each_item(program, account->programs)
        if (program_keeps_values(program))
            return true;
    return false;
}

void discovery_review_unseen(struct discovery *discovery)
{
    discovery->has_unseen = false;
    each_item(user, discovery->users)
        each_item(source, user->sources)
            discovery->has_unseen |= source->state == SOURCE_LIVE && !source->listed;
    each_item(account, discovery->commons.ledger->accounts)
        discovery->has_unseen |= account_has_unseen(account);
}

void discovery_check(struct discovery *discovery)
{
    struct stat status;

    /* A directory that is missing for a moment has not changed its mode. */
    if (access(discovery->directory, F_OK) == 0)
        discovery->commons.directory = directory_access(discovery->directory);
    /* While countd holds files open in a removed directory, inotify does not report its end. */
    if (discovery->watch >= 0 &&
        (stat(discovery->directory, &status) < 0 || status.st_ino != discovery->watched)) {
        inotify_rm_watch(discovery->inotify, discovery->watch);
        discovery->watch = -1;
    }
    if (monotonic_clock() - discovery->scanned_at >= SCAN_PERIOD)
        discovery->needs_scan = true;
    discovery->needs_search = true;
}

uint64_t waiting_bytes(const struct sampled_user *user)
{
    uint64_t bytes = 0;

    each_item(source, user->sources)
        if (source->hidden && source->listed)
            bytes += source->bytes;
    return bytes;
}

void discovery_sweep(struct discovery *discovery)
{
    each_item(user, discovery->users) {
        size_t kept = 0;

        each_item(source, user->sources) {
            if (source->state == SOURCE_GONE)
                source_free(source);
            else
                user->sources.items[kept++] = source;
        }
        user->sources.count = kept;
    }
}

void discovery_stop(struct discovery *discovery)
{
    each_item(user, discovery->users) {
        each_item(source, user->sources) {
            if (source->listed)
                tdelete(source, &discovery->sources_by_path, compare_sources);
            source_free(source);
        }
        free(user->sources.items);
        free(user);
    }
    free(discovery->users.items);
    if (discovery->inotify >= 0)
        close(discovery->inotify);
}
