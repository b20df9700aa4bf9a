/* Takes a file through its life: claimed, read at each sample, and counted to its end just once. */
#include "collect/source.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/foreign/foreign.h"
#include "read/sampler.h"
#include "store/program.h"

#include <errno.h>
#include <libcounter.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

CTR_DEFINE_GAUGE(live, "countd", "Arenas", "Live arenas being sampled");
CTR_DEFINE_COUNTER(collected, "countd", "Collected", "Arenas counted to their end");
CTR_DEFINE_COUNTER(unreadable, "countd", "Bad Files", "Files that could not be read as arenas");

enum { WARNINGS_A_MINUTE = 20, MAX_FAILURES = 3 };

void user_warning(struct user *user, const char *path, const char *cause)
{
    int64_t now = monotonic_clock();

    if (now - user->warned_at > 60 * SECOND) {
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

static void warn_once(struct source *source, const char *cause)
{
    if (!source->warned)
        user_warning(source->user, source->path, cause);
    source->warned = true;
}

const char *source_name(const struct source *source)
{
    const char *slash = strrchr(source->path, '/');

    return slash ? slash + 1 : source->path;
}

uint64_t source_file(const struct source *source)
{
    return source->foreign ? checksum(source->path, strlen(source->path)) : source->inode;
}

static void detach(struct source *source, enum ctr_state ending)
{
    if (!source->claim)
        return;
    claim_settle(source->claim, ending);
    source->claim->attached = false;
    source->claim = NULL;
    source->user->open--;
    source->user->quota->used--;
    CTR_DEC(live);
}

static void put_down(struct source *source, enum source_state state, enum ctr_state ending)
{
    detach(source, ending);
    feed_close(&source->feed);
    source->state = source->listed ? state : SOURCE_GONE;
}

static void finish_with(struct source *source, const struct ctr_origin *origin)
{
    bool removable = !source->foreign && !origin->kept && origin->state != CTR_STATE_LIVE &&
                     (geteuid() == 0 || geteuid() == source->user->uid);

    CTR_ADD(collected, source->claim != NULL);
    put_down(source, removable && origin->state == CTR_STATE_EXITED ? SOURCE_DOOMED : SOURCE_ENDED,
             origin->state);
    source->counted_at = monotonic_clock();
    source->prunable = removable && origin->state == CTR_STATE_DEAD;
    if (source->prunable) {
        free(source->program);
        source->program = must(strdup(origin->program));
        source->started = origin->started;
        source->user->needs_pruning = true;
    }
}

static void fail(struct source *source, int code, const struct ctr_error *error)
{
    bool passing = code == -EMFILE || code == -ENFILE || code == -ENOMEM || code == -EAGAIN;
    bool foreseen = code == -ENOENT || code == -EAGAIN ||
                    (code == -EACCES && geteuid() != 0 && geteuid() != source->user->uid);

    if (!foreseen)
        warn_once(source, error->text);
    if (source->claim && (passing || (code != -ENOENT && ++source->failures < MAX_FAILURES)))
        return;
    CTR_ADD(unreadable, !passing && !foreseen);
    put_down(source, passing || code == -ENOENT ? SOURCE_DEFERRED : SOURCE_BAD,
             code == -ENOENT ? CTR_STATE_EXITED : CTR_STATE_DEAD);
}

/* Unless countd is its own, a user may hold only as many descriptors as it leaves to others. */
static bool has_room(const struct user *user)
{
    size_t left = user->quota->limit - user->quota->used;

    return user->uid != 0 && user->uid == geteuid() ? left > 0 : left > user->open;
}

static struct program_key key_of(const struct source *source, const struct ctr_origin *origin)
{
    mode_t mode = source->access.mode & (S_IRGRP | S_IROTH);

    return (struct program_key){origin->program, origin->source, mode ? source->access.gid : 0,
                                mode};
}

static bool is_claim_on(const struct claim *claim, const struct ctr_origin *origin)
{
    return claim && claim->started == origin->started && claim->pid == origin->pid;
}

static struct claim *make_claim(const struct source *source, struct account *account,
                                const struct ctr_origin *origin)
{
    struct occupant occupant = {source_file(source), origin->started, origin->pid, origin->arena};
    struct program_key key = key_of(source, origin);
    struct claim *stale = account_find_claim(account, occupant.file);
    struct program *program = account_program(account, &key);
    struct lane *lane;

    if (stale)
        claim_settle(stale, CTR_STATE_DEAD);
    if ((lane = program_resume(program, &occupant)))
        return account_claim(account, &occupant, lane);
    lane = program_occupy(program, &occupant);
    lane->inheriting = origin->started < source->news_since;
    if (lane->inheriting)
        lane->since = 0;
    return account_claim(account, &occupant, lane);
}

/* Goes on from where an earlier countd left the arena, if one did. */
static void attach(struct source *source, const struct ctr_origin *origin)
{
    struct user *user = source->user;
    struct account *account = ledger_account(user->ledger, user->uid);
    struct claim *claim = account_find_claim(account, source_file(source));

    if (claim && claim->attached) {
        put_down(source, SOURCE_DEFERRED, 0);
    } else if (is_claim_on(claim, origin) && !claim->lane) {
        finish_with(source, origin);
    } else if (origin->state == CTR_STATE_LIVE && !has_room(user)) {
        warn_once(source, "its user has too many live arenas; it is not sampled for now");
        put_down(source, SOURCE_DEFERRED, 0);
    } else {
        source->claim = is_claim_on(claim, origin) ? claim : make_claim(source, account, origin);
        source->claim->attached = true;
        source->state = SOURCE_LIVE;
        user->open++;
        user->quota->used++;
        CTR_INC(live);
    }
}

/* A program may name itself late, and an arena's mode may be changed. */
static void follow_key(struct source *source, const struct ctr_origin *origin)
{
    struct program_key key = key_of(source, origin);
    struct lane *lane = source->claim->lane;

    if (program_has_key(lane->program, &key))
        return;
    source->claim->lane = lane_move(lane, account_program(lane->program->account, &key));
    feed_move(&source->feed, source->claim->lane);
}

static int open_arena(struct source *source, struct ctr_error *error)
{
    int result = ctr_arena_open(source->path, &source->feed.arena, error);
    const struct stat *status = result < 0 ? NULL : ctr_arena_stat(source->feed.arena);

    if (status && (status->st_ino != source->inode || status->st_uid != source->user->uid))
        return ctr_fail(error, EAGAIN, "replaced");
    return result;
}

/* Its state is asked first, so what is read of an ended arena is final. */
static int read_arena(struct source *source, struct ctr_snapshot *scratch, struct ctr_error *error)
{
    struct ctr_origin draft;
    const struct stat *status;
    int result = source->feed.arena ? 0 : open_arena(source, error);

    if (result < 0 || (result = ctr_arena_describe(source->feed.arena, &draft, error)) < 0)
        return result;
    must(ctr_snapshot_add_origin(scratch, &draft));
    status = ctr_arena_stat(source->feed.arena);
    source->access.gid = status->st_gid;
    source->access.mode = status->st_mode;
    if (!source->claim)
        attach(source, scratch->origins);
    if (!source->claim)
        return 0;
    follow_key(source, scratch->origins);
    return feed_read(&source->feed, source->claim->lane, error);
}

static int read_foreign(struct source *source, struct ctr_snapshot *scratch,
                        struct ctr_error *error)
{
    int result = foreign_read(source->path, scratch, error);

    if (result < 0)
        return result;
    if (scratch->origins->uid != source->user->uid)
        return ctr_fail(error, ENOENT, "replaced");
    /* Another process may have taken the file over. */
    if (scratch->origins->state == CTR_STATE_LIVE && !is_claim_on(source->claim, scratch->origins))
        detach(source, CTR_STATE_EXITED);
    if (!source->claim)
        attach(source, scratch->origins);
    if (source->claim)
        feed_snapshot(scratch, source->claim->lane);
    return 0;
}

void source_read(struct source *source)
{
    struct ctr_snapshot scratch = {0};
    struct ctr_error error;
    int result = (source->foreign ? read_foreign : read_arena)(source, &scratch, &error);

    if (result < 0) {
        fail(source, result, &error);
    } else if (source->claim) {
        source->failures = 0;
        source->claim->lane->inheriting = false;
        if (scratch.origins->state != CTR_STATE_LIVE)
            finish_with(source, scratch.origins);
    }
    ctr_snapshot_release(&scratch);
}

void source_check(struct source *source)
{
    struct ctr_error error;

    if (source->state == SOURCE_WAITING ||
        (!source->foreign && ctr_arena_state(source->feed.arena, &error) != CTR_STATE_LIVE))
        source_read(source);
}

void source_unlist(struct source *source)
{
    source->listed = false;
    if (source->state != SOURCE_LIVE || source->foreign)
        put_down(source, SOURCE_GONE, CTR_STATE_EXITED);
}

void source_free(struct source *source)
{
    feed_close(&source->feed);
    free(source->program);
    free(source->path);
    free(source);
}
