/* Chooses which ended arenas go, and when. */
#include "collect/prune.h"

#include "collect/heartbeat.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "format/lifetime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Root's countd and the owner's both count an arena, so each gives the other this long. */
#define COURTESY (5 * SECOND)

/* For each user, while the store cannot be written. */
enum { MAX_HELD = 1024 };

static int compare_newest_first(const void *left, const void *right)
{
    const struct source *a = *(struct source *const *)left, *b = *(struct source *const *)right;
    int order = strcmp(a->program, b->program);

    return order ? order : (a->started < b->started) - (a->started > b->started);
}

static void doom_older_dead(struct user *user)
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

static void remove_file(struct discovery *discovery, struct source *source)
{
    struct ctr_error error;
    struct stat status;

    if (lstat(source->path, &status) == 0 && status.st_ino == source->inode &&
        unlink(source->path) < 0 && errno != ENOENT) {
        ctr_fail_system(&error, errno);
        ctr_error_format(&error, "cannot be removed: %s", error.text);
        user_warning(source->user, source->path, error.text);
        source->state = SOURCE_ENDED;
        source->prunable = false;
    } else {
        discovery_unlist(discovery, source);
    }
}

static size_t count_doomed(const struct user *user)
{
    size_t count = 0;

    each_item(source, user->sources)
        count += source->state == SOURCE_DOOMED;
    return count;
}

static void remove_doomed(struct discovery *discovery, struct user *user, size_t count)
{
    uid_t other = geteuid() == 0 ? user->uid : 0;
    bool shared = other != geteuid() && has_heartbeat(discovery->directory, other);
    int64_t counted_by = monotonic_clock() - (shared ? COURTESY : 0);

    each_item(source, user->sources) {
        if (count && source->state == SOURCE_DOOMED && source->counted_at <= counted_by) {
            remove_file(discovery, source);
            count--;
        }
    }
}

void prune(struct discovery *discovery, bool stored)
{
    each_item(user, discovery->users) {
        size_t doomed, held = stored ? 0 : MAX_HELD;

        if (user->needs_pruning)
            doom_older_dead(user);
        doomed = count_doomed(user);
        if (doomed > held)
            remove_doomed(discovery, user, doomed - held);
    }
    discovery_sweep(discovery);
}
