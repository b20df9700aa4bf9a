/* Removes the arenas that have been counted, by the rule in format/lifetime.h. */
#include "collect/discovery.h"

#include "collect/heartbeat.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "format/lifetime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/*
 * Root's countd and the owner's both count an arena, so each leaves it until the other has stored
 * what it had counted a little later still. If the other is stopped or stuck, the arena is hidden
 * meanwhile, as far as there is room for that.
 */
#define LEAST_COURTESY SECOND
#define LONGEST_COURTESY (2 * CTR_HEARTBEAT_SECONDS * SECOND)

/* For each user, while the store cannot be written. */
enum { MAX_HELD = 1024 };

static int compare_newest_first(const void *left, const void *right)
{
    const struct source *a = *(struct source *const *)left, *b = *(struct source *const *)right;
    int order = strcmp(a->program, b->program);

    return order ? order : (a->started < b->started) - (a->started > b->started);
}

static void doom_older_dead(struct sampled_user *user)
{
    struct sources dead = {0};

    each_item(source, user->sources)
        if (source->state == SOURCE_ENDED && source->prunable)
            APPEND(&dead, source);
    if (dead.count > CTR_ENDED_TO_KEEP)
        qsort(dead.items, dead.count, sizeof(*dead.items), compare_newest_first);
    for (size_t i = CTR_ENDED_TO_KEEP; i < dead.count; i++)
        if (strcmp(dead.items[i]->program, dead.items[i - CTR_ENDED_TO_KEEP]->program) == 0)
            dead.items[i]->state = SOURCE_DOOMED;
    free(dead.items);
    user->needs_pruning = false;
}

static void remove_file(struct discovery *discovery, struct source *source, bool hides)
{
    struct ctr_error error;
    struct stat status;
    int result = 0;

    if (lstat(source->path, &status) == 0 && status.st_ino == source->inode)
        result = hides ? ctr_hide(AT_FDCWD, source->path) : unlink(source->path);
    if (result < 0 && errno != ENOENT) {
        ctr_fail_system(&error, errno);
        ctr_error_format(&error, "cannot be removed: %s", error.text);
        user_warning(source->user, source->path, error.text);
        source->state = SOURCE_ENDED;
        source->prunable = false;
    } else {
        discovery_unlist(discovery, source);
    }
}

/* While the store cannot be written, the files that are past the limit go all the same. */
static size_t count_surplus(const struct sampled_user *user, const struct save_progress *progress)
{
    size_t doomed = 0;

    if (!progress->failure)
        return 0;
    each_item(source, user->sources)
        doomed += source->state == SOURCE_DOOMED;
    return doomed > MAX_HELD ? doomed - MAX_HELD : 0;
}

bool prune_will_lose(const struct discovery *discovery, const struct save_progress *progress)
{
    each_item(user, discovery->users)
        if (count_surplus(user, progress))
            return true;
    return false;
}

/* The other countd that counts a user's arenas. */
struct other_countd {
    enum ctr_countd state;
    int64_t stored_time;
    int64_t room; /* bytes that may still be hidden for it */
};

static struct other_countd find_other(const struct discovery *discovery,
                                      const struct sampled_user *user)
{
    uid_t uid = geteuid() == 0 ? user->uid : 0;
    const char *directory = discovery->directory;
    struct other_countd other = {CTR_COUNTD_NONE};

    if (uid != geteuid())
        other.state = ctr_countd_of(directory, uid, time(NULL));
    if (other.state >= CTR_COUNTD_STOPPED) {
        other.stored_time = heartbeat_stored_time(directory, uid);
        other.room = (int64_t)(ctr_waiting_limit(directory) - waiting_bytes(user));
    }
    return other;
}

static bool is_awaited(const struct source *source, const struct other_countd *other)
{
    return other->state >= CTR_COUNTD_STOPPED &&
           other->stored_time - LEAST_COURTESY < source->counted_at.wall;
}

static bool prune_user(struct discovery *discovery, struct sampled_user *user,
                       const struct save_progress *progress)
{
    int64_t now = timeline_now(&discovery->commons.ledger->store.timeline).clock;
    size_t surplus = count_surplus(user, progress);
    struct other_countd other;
    bool knows_other = false, some_wait = false;

    each_item(source, user->sources) {
        if (source->state != SOURCE_DOOMED || (source->commit > progress->serial && !surplus))
            continue;
        if (!knows_other)
            other = find_other(discovery, user);
        knows_other = true;
        bool awaited = is_awaited(source, &other);
        bool is_expected_soon =
            other.state == CTR_COUNTD_RUNNING && now - source->counted_at.clock < LONGEST_COURTESY;

        if (awaited && (source->hidden || is_expected_soon)) {
            some_wait = true;
            continue;
        }
        if (source->commit > progress->serial)
            surplus--;
        remove_file(discovery, source, awaited && other.room > 0);
        if (awaited)
            other.room -= (int64_t)source->bytes;
    }
    return some_wait;
}

bool prune(struct discovery *discovery, const struct save_progress *progress)
{
    bool some_wait = false;

    each_item(user, discovery->users) {
        if (user->needs_pruning)
            doom_older_dead(user);
        some_wait |= prune_user(discovery, user, progress);
    }
    discovery_sweep(discovery);
    return some_wait;
}
