/* Takes a file through its life: claimed, read at each sample, and counted to its end just once. */
#include "collect/source.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/format/foreign/foreign.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/claim.h"
#include "common/history/ledger/forget.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/memory.h"
#include "common/history/ledger/retire.h"
#include "common/history/ledger/share.h"
#include "format/lifetime.h"
#include "read/sampler.h"

#include <errno.h>
#include <libcounter.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

CTR_DEFINE_GAUGE(live, "countd", "Arenas", "Live arenas being sampled");
CTR_DEFINE_COUNTER(collected, "countd", "Collected", "Arenas counted to their end");
CTR_DEFINE_COUNTER(unreadable, "countd", "Bad Files", "Files that could not be read as arenas");

enum { MAX_FAILURES = 3 };

static void warn_once(struct source *source, const char *cause)
{
    if (!source->warned)
        user_warning(source->user, source->path, cause);
    source->warned = true;
}

const char *source_name(const struct source *source)
{
    const char *name = basename(source->path);

    return source->hidden ? ctr_name_before_hiding(name) : name;
}

static bool is_release_of_values(const struct source *source)
{
    return source->hidden && strcmp(source_name(source), CTR_VALUES_LINK) == 0;
}

uint64_t source_file(const struct source *source)
{
    return source->foreign ? checksum(source->path, strlen(source->path)) : source->inode;
}

struct access source_access(const struct source *source)
{
    static const struct access anywhere = {.mode = S_IRGRP | S_IROTH};

    return access_within(source->access,
                         source->foreign ? anywhere : source->user->commons->directory);
}

/* Unless countd is its own, a user may hold only as many descriptors as it leaves to others. */
static bool is_within_quota(const struct sampled_user *user)
{
    const struct commons *commons = user->commons;
    bool is_countds_own = user->uid != 0 && user->uid == geteuid();

    return commons->open + (is_countds_own ? 0 : user->open) <= commons->open_limit;
}

static void close_arena(struct source *source)
{
    if (!source->intake.arena)
        return;
    intake_close(&source->intake);
    source->user->open--;
    source->user->commons->open--;
}

/* Any arena that it had open stays so, if this fails. */
static int open_arena(struct source *source, struct ctr_error *error)
{
    struct ctr_arena *arena;

    /* Mapping it might succeed, and leave too little for anything else. */
    if (source->bytes > source->user->commons->address_space / 5 * 3)
        return ctr_fail(error, ENOMEM, "too large for countd's limit on address space");
    int result = ctr_arena_open(source->path, &arena, error);

    if (result < 0)
        return result;
    const struct stat *status = ctr_arena_stat(arena);

    if (status->st_ino != source->inode || status->st_uid != source->user->uid) {
        ctr_arena_close(arena);
        return ctr_fail(error, EAGAIN, "replaced");
    }
    close_arena(source);
    source->intake.arena = arena;
    source->user->open++;
    source->user->commons->open++;
    return 0;
}

void source_hold(struct source *source)
{
    struct ctr_error error;

    if (source->state == SOURCE_WAITING && !source->foreign && open_arena(source, &error) == 0 &&
        !is_within_quota(source->user))
        close_arena(source);
}

/* The claim stays as it is, for another source to take up or for a scan to sweep away. */
static void detach(struct source *source)
{
    if (!source->claim)
        return;
    source->claim->reader = NULL;
    source->claim = NULL;
    CTR_DEC(live);
}

static void settle(struct source *source, enum ctr_state ending)
{
    if (source->claim)
        claim_settle(source->claim, ending);
    detach(source);
}

static void put_down(struct source *source, enum source_state state)
{
    detach(source);
    close_arena(source);
    source->state = source->listed ? state : SOURCE_GONE;
}

static bool may_remove(const struct source *source)
{
    return !source->foreign && (geteuid() == 0 || geteuid() == source->user->uid);
}

/* Nothing more is to be had from it. A hidden file has no other use, so that goes in any case. */
static void put_away(struct source *source, bool is_wanted)
{
    const struct store *store = &source->user->commons->ledger->store;
    bool stays = !may_remove(source) || (is_wanted && !source->hidden);

    put_down(source, stays ? SOURCE_ENDED : SOURCE_DOOMED);
    source->failure = 0;
    source->counted_at = timeline_now(&store->timeline);
    source->commit = store->commits + store_has_changes(store);
}

static void finish_with(struct source *source, const struct ctr_origin *origin)
{
    struct program *program = source->claim ? source->claim->instance->program : NULL;
    bool is_exempt = origin->kept || origin->lasting || origin->state == CTR_STATE_LIVE;

    CTR_ADD(collected, program != NULL);
    settle(source, origin->state);
    if (program && source->intake.arena && ctr_arena_was_removed(source->intake.arena))
        program_release_values(program);
    put_away(source, is_exempt || origin->state == CTR_STATE_DEAD);
    source->prunable = may_remove(source) && !is_exempt && source->state == SOURCE_ENDED;
    if (source->prunable) {
        free(source->program);
        source->program = must(strdup(origin->program));
        source->started = origin->started;
        source->user->needs_pruning = true;
    }
}

static void fail(struct source *source, int code, const struct ctr_error *error)
{
    bool passing = code == EMFILE || code == ENFILE || code == ENOMEM || code == EAGAIN;
    bool foreseen = code == ENOENT || code == EAGAIN ||
                    (code == EACCES && geteuid() != 0 && geteuid() != source->user->uid);

    source->failure = foreseen ? 0 : code;
    if (!foreseen)
        warn_once(source, error->text);
    if (source->claim && (passing || (code != ENOENT && ++source->failures < MAX_FAILURES)))
        return;
    if (!passing && !foreseen && !source->was_bad) {
        CTR_INC(unreadable);
        source->was_bad = true;
    }
    if (source->claim && code != ENOENT && !source->foreign)
        claim_note_vanished(source->claim);
    /* Another library removes its file when it is done. An arena that has gone may be back. */
    if (code != ENOENT)
        settle(source, CTR_STATE_DEAD);
    else if (source->foreign)
        settle(source, CTR_STATE_EXITED);
    if (passing || code == ENOENT)
        put_down(source, SOURCE_DEFERRED);
    else if (source->hidden)
        put_away(source, false);
    else
        put_down(source, SOURCE_BAD);
}

static struct program_key key_of(const struct source *source, const struct ctr_origin *origin)
{
    struct access access = source_access(source);

    return (struct program_key){origin->program, origin->source, access.mode ? access.gid : 0,
                                access.mode};
}

static struct arena_identity identity_of(const struct source *source,
                                         const struct ctr_origin *origin)
{
    return (struct arena_identity){source_file(source), origin->started, origin->pid};
}

/*
 * A store of version 1 has a receipt for a lasting arena, as if that had ended when it was found.
 * If the instance is gone too, nothing says how much of what it now holds is in the totals.
 */
static void go_on_from_now(struct source *source, struct instance *instance)
{
    struct ctr_error ignored; /* the reading that follows fails likewise */

    intake_skip(&source->intake, instance, &ignored);
    program_add_loss(instance->program,
                     (struct ctr_loss){CTR_LOSS_AWAY, .since = instance->identity.started,
                                       .until = wall_clock()});
}

/*
 * Another library's file is found by a search, some time after its program has started. An arena
 * that seems to be from before the boot was made under a wrong date, unless it was kept and copied.
 */
static bool is_older_than_history(const struct source *source, const struct ctr_origin *origin)
{
    const struct timeline *timeline = &source->user->commons->ledger->store.timeline;
    int64_t started = timeline_true_time(timeline, origin->started);

    if (source->foreign || source->news_since == INT64_MAX)
        return true;
    if (started < wall_clock() - monotonic_clock() && !origin->kept)
        return false;
    return started < source->news_since;
}

static struct claim *make_claim(struct source *source, struct account *account,
                                const struct ctr_origin *origin, bool has_receipt)
{
    struct program_key key = key_of(source, origin);
    struct program *program = account_program(account, &key);
    struct arrival arrival = {identity_of(source, origin),
                              source->foreign ? origin->arena : source_name(source),
                              origin->lasting, is_older_than_history(source, origin)};
    struct instance *instance = instance_resume(program, &arrival.identity);

    if (!instance) {
        instance = instance_start(program, &arrival);
        if (has_receipt)
            go_on_from_now(source, instance);
    }
    return claim_for(instance);
}

/* Goes on from where an earlier countd left the arena, if one did. */
static void attach(struct source *source, const struct ctr_origin *origin)
{
    struct account *account = ledger_account(source->user->commons->ledger, source->user->uid);
    struct arena_identity identity = identity_of(source, origin);
    struct claim *claim = account_find_claim(account, identity.file);
    bool is_known = claim && is_same_arena(&claim->identity, &identity);
    bool goes_on = origin->lasting && origin->state == CTR_STATE_LIVE;

    if (claim && claim->reader) {
        put_down(source, SOURCE_DEFERRED);
    } else if (is_known && !claim->instance && !goes_on) {
        finish_with(source, origin);
    } else if (!is_known && !account_has_room(account)) {
        warn_once(source, "its user has more arenas than --memory has room for");
        put_down(source, SOURCE_DEFERRED);
    } else {
        bool has_instance = is_known && claim->instance;

        source->claim = has_instance ? claim : make_claim(source, account, origin, is_known);
        source->claim->reader = &source->intake.listing;
        source->claim->is_deleted = false;
        instance_set_loss(source->claim->instance, (struct ctr_loss){CTR_LOSS_DELETED});
        source->state = SOURCE_LIVE;
        CTR_INC(live);
    }
}

/* A program may name itself late, and an arena's mode may be changed. */
static void follow_key(struct source *source, const struct ctr_origin *origin)
{
    struct program_key key = key_of(source, origin);
    struct instance *instance = source->claim->instance;

    if (!program_has_key(instance->program, &key) || instance->lasting != origin->lasting)
        source->claim->instance =
            intake_move(&source->intake, instance,
                        account_program(instance->program->account, &key), origin->lasting);
}

/* A file that is not kept open, or is another library's, may have been taken over since. */
static void attach_to_same_arena(struct source *source, const struct ctr_origin *origin)
{
    struct arena_identity identity = identity_of(source, origin);

    if (source->claim && !is_same_arena(&source->claim->identity, &identity) &&
        (!source->foreign || origin->state == CTR_STATE_LIVE))
        settle(source, CTR_STATE_EXITED);
    if (!source->claim)
        attach(source, origin);
}

/* Its state is asked first, so what is read of an ended arena is final. */
static int read_arena(struct source *source, const struct listing_limit *limit,
                      struct ctr_snapshot *scratch, struct ctr_error *error)
{
    struct ctr_origin draft;
    int result = source->intake.arena ? 0 : open_arena(source, error);

    if (result == 0)
        result = ctr_arena_describe(source->intake.arena, &draft, error);
    if (result < 0)
        return result;
    const struct ctr_origin *origin = must(ctr_snapshot_add_origin(scratch, &draft));
    const struct stat *status = ctr_arena_stat(source->intake.arena);

    source->access.gid = status->st_gid;
    source->access.mode = status->st_mode;
    attach_to_same_arena(source, origin);
    if (!source->claim)
        return 0;
    follow_key(source, origin);
    struct instance *instance = source->claim->instance;

    result = intake_read(&source->intake, instance, limit, error);
    return result < 0 ? result
                      : intake_read_losses(&source->intake, instance, origin->state, error);
}

static int read_foreign(struct source *source, struct ctr_snapshot *scratch,
                        struct ctr_error *error)
{
    int result = foreign_read(source->path, scratch, error);

    if (result < 0)
        return result;
    if (scratch->origins->uid != source->user->uid)
        return ctr_fail(error, ENOENT, "replaced");
    attach_to_same_arena(source, scratch->origins);
    if (source->claim)
        intake_snapshot(scratch, source->claim->instance);
    return 0;
}

/* Obeying a link twice does no harm. */
static void release_values(struct source *source)
{
    char glob[PATH_MAX] = "";

    if (readlink(source->path, glob, sizeof(glob) - 1) > 0)
        ledger_release_values(source->user->commons->ledger, source->user->uid, glob);
    put_away(source, false);
}

/* All that the source holds has been read. */
static void conclude(struct source *source, const struct ctr_origin *origin)
{
    instance_catch_up(source->claim->instance);
    if (origin->state != CTR_STATE_LIVE) {
        finish_with(source, origin);
    } else if (source->intake.arena && source->listed && !is_within_quota(source->user)) {
        warn_once(source, "its user has too many live arenas to keep open; reading it is slower");
        close_arena(source);
    }
}

void source_read(struct source *source, const struct listing_limit *limit)
{
    struct ctr_snapshot scratch = {0};
    struct ctr_error error;

    if (is_release_of_values(source)) {
        release_values(source);
        return;
    }
    int result = source->foreign ? read_foreign(source, &scratch, &error)
                                 : read_arena(source, limit, &scratch, &error);

    if (result < 0) {
        fail(source, -result, &error);
    } else {
        source->failure = 0;
        source->failures = 0;
        if (source->claim && !source->intake.is_behind)
            conclude(source, scratch.origins);
    }
    ctr_snapshot_release(&scratch);
}

bool source_needs_reading(struct source *source)
{
    struct ctr_error error;

    if (source->state == SOURCE_WAITING || source->intake.is_behind)
        return true;
    const struct instance *instance = source->claim->instance;

    /* A kept value must go as soon as it is set again, or the present would have it twice. */
    if (instance->lasting && program_keeps_values(instance->program))
        return true;
    return source->intake.arena && ctr_arena_state(source->intake.arena, &error) != CTR_STATE_LIVE;
}

void source_end_if_own(struct source *source)
{
    if (source->claim && source->claim->identity.pid == getpid() &&
        source->user->uid == geteuid() &&
        strcmp(source->claim->instance->program->key.name, program_invocation_short_name) == 0)
        settle(source, CTR_STATE_EXITED);
}

void source_unlist(struct source *source)
{
    source->listed = false;
    if (source->foreign)
        settle(source, CTR_STATE_EXITED);
    if (!source->intake.arena)
        put_down(source, SOURCE_GONE);
}

void source_free(struct source *source)
{
    intake_close(&source->intake);
    free(source->program);
    free(source->path);
    free(source);
}
