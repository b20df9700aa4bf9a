/* Goes over the sources, each user's for a bounded time, and commits what that has changed. */
#include "collect/sampler.h"

#include "collect/absence.h"
#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/history/ledger/memory.h"
#include "common/history/ledger/slowest.h"
#include "common/history/store/tiers.h"

#include <errno.h>
#include <libcounter.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

CTR_DEFINE_TIMER(sample, "countd", "Sample", "Time to read all arenas and store one sample");
CTR_DEFINE_COUNTER(missed, "countd", "Missed Samples", "Samples that were due, but not taken");
CTR_DEFINE_COUNTER(forgotten_series, "countd", "Forgotten Series", "Stale series made remainders");
CTR_DEFINE_COUNTER(forgotten_programs, "countd", "Forgotten Programs",
                   "Totals dropped to make room");
CTR_DEFINE_COUNTER(unstored, "countd", "Store Errors", "Times that the store could not be written");

/* Processor time for one user's files in one pass: a quarter of the interval, within these. */
#define LEAST_TURN (50 * MILLISECOND)
#define LONGEST_TURN (250 * MILLISECOND)
#define FIRST_TURN (2 * SECOND)

/* The most of that which goes on listing the series of large arenas. */
#define LISTING_SLICE (20 * MILLISECOND)

enum {
    /* An arena's first so many series are listed at once: at a sample, and for whoever waits. */
    LISTED_AT_A_SAMPLE = 8192,
    LISTED_ON_DEMAND = 131072,

    BASE_MEMORY = 5 << 20, /* what countd takes with nothing to count */
    WORTH_TRIMMING = 1 << 20,
};

struct sampling_pass {
    int64_t turn;
    size_t unbudgeted;   /* see struct listing_limit */
    bool only_urgent;    /* leave live arenas for the next sample */
    source_test *wanted; /* or NULL, for all */
    const void *context;
};

static bool is_in_pass(const struct sampling_pass *pass, struct source *source)
{
    if (source->state != SOURCE_WAITING && source->state != SOURCE_LIVE)
        return false;
    return !pass->wanted || pass->wanted(pass->context, source);
}

/* False if something is left to do. If time ran out, the next pass starts where this stopped. */
static bool take_turn(const struct sampling_pass *pass, struct sampled_user *user, int64_t slice)
{
    size_t count = user->sources.count, first = user->next;
    struct budget turn = budget_of(pass->turn);
    struct listing_limit limit = {pass->unbudgeted, budget_of(slice)};
    bool whole = true;

    for (size_t i = 0; i < count; i++) {
        struct source *source = user->sources.items[(first + i) % count];

        if (!is_in_pass(pass, source))
            continue;
        if (budget_is_spent(&turn)) {
            user->next = (first + i) % count;
            return false;
        }
        if (!pass->only_urgent || source_needs_reading(source))
            source_read(source, &limit);
        whole &= !source->intake.is_behind;
    }
    return whole;
}

/* What is left of the address space that countd may use, or SIZE_MAX. */
static size_t address_space_left(void)
{
    struct rlimit limit;
    char pages[32] = "";

    if (getrlimit(RLIMIT_AS, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    FILE *file = fopen("/proc/self/statm", "re");

    if (file) {
        if (!fgets(pages, sizeof(pages), file))
            *pages = '\0';
        fclose(file);
    }
    size_t used = strtoull(pages, NULL, 10) * getpagesize();

    return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

/* An arena that is about to be read takes its mapping, and half as much again for its lists. */
static size_t space_promised(const struct discovery *discovery)
{
    size_t bytes = 0;

    each_item(user, discovery->users) {
        each_item(source, user->sources) {
            if (source->state == SOURCE_WAITING || source->intake.is_behind)
                bytes += source->bytes / 2;
            if (source->state == SOURCE_WAITING && !source->intake.arena)
                bytes += source->bytes;
        }
    }
    return bytes;
}

/*
 * Tallies get four fifths of what history leaves of the user's limit, since a checkpoint's copy of
 * them takes up to a quarter as much again. Of what a resource limit leaves, they get a third.
 */
static void set_memory_limit(struct sampler *sampler)
{
    const struct archive *archive = &sampler->ledger.store.archive;
    size_t for_history = archive->size + archive->size / 2;
    size_t left = address_space_left();

    if (for_history > sampler->memory / 2)
        for_history = sampler->memory / 2;
    sampler->ledger.memory_limit = (sampler->memory - for_history - BASE_MEMORY) / 5 * 4;
    sampler->discovery.commons.address_space = left;
    if (left == SIZE_MAX)
        return;
    size_t promised = space_promised(&sampler->discovery);
    /* An arena that cannot fit is not opened at all. */
    size_t allowed = (archive->tally_bytes + left - (promised < left ? promised : 0)) / 3;

    /* A small program must still find room once a large one has taken that. */
    if (left > BASE_MEMORY && allowed < archive->tally_bytes + left / 8)
        allowed = archive->tally_bytes + left / 8;
    if (allowed < sampler->ledger.memory_limit)
        sampler->ledger.memory_limit = allowed;
}

static bool run_pass(struct sampler *sampler, const struct sampling_pass *pass)
{
    int64_t slice = sampler->interval / 4 < LISTING_SLICE ? sampler->interval / 4 : LISTING_SLICE;
    int64_t now = monotonic_clock();
    bool whole = true;

    discovery_update(&sampler->discovery);
    note_absence(&sampler->discovery, now - sampler->passed_at);
    sampler->passed_at = now;
    set_memory_limit(sampler);
    each_item(user, sampler->discovery.users)
        whole &= take_turn(pass, user, slice);
    heartbeat_set_unseen(&sampler->heartbeat, sampler->discovery.has_unseen);
    return whole;
}

void sampler_take_events(struct sampler *sampler)
{
    discovery_take_events(&sampler->discovery);
    heartbeat_set_unseen(&sampler->heartbeat, sampler->discovery.has_unseen);
}

static void review_unseen(struct sampler *sampler)
{
    discovery_review_unseen(&sampler->discovery);
    heartbeat_set_unseen(&sampler->heartbeat, sampler->discovery.has_unseen);
}

static int64_t usual_turn(const struct sampler *sampler)
{
    int64_t turn = sampler->interval / 4;

    if (turn < LEAST_TURN)
        return LEAST_TURN;
    return turn < LONGEST_TURN ? turn : LONGEST_TURN;
}

static void count_forgetting(struct ledger *ledger)
{
    CTR_ADD(forgotten_series, ledger->forgotten_series);
    CTR_ADD(forgotten_programs, ledger->forgotten_programs);
    ledger->forgotten_series = 0;
    ledger->forgotten_programs = 0;
}

/*
 * A sample's time is when its reading ended. With an earlier one it could hold counts that were
 * made after that time, and a range that starts between the two would miss them.
 */
void sampler_sample(struct sampler *sampler, int64_t due, int64_t missed)
{
    CTR_SCOPE(sample);
    struct store *store = &sampler->ledger.store;
    struct moment began = timeline_now(&store->timeline);
    struct sampling_pass pass = {usual_turn(sampler), LISTED_AT_A_SAMPLE};

    if (!sampler->samples)
        pass = (struct sampling_pass){FIRST_TURN, LISTED_ON_DEMAND};
    count_forgetting(&sampler->ledger);
    run_pass(sampler, &pass);
    ledger_store_spans(&sampler->ledger);

    struct moment moment = timeline_now(&store->timeline);
    int64_t late = MAX(0, moment.clock - began.clock + (due ? began.wall - due : 0));
    /* Samples that fell due during the reading are missed too, and this one is the last of them. */
    int64_t overrun = sampler->samples ? late / sampler->interval : 0;

    if (due)
        moment.due = due + overrun * sampler->interval;
    missed += overrun;
    CTR_ADD(missed, missed);
    store_sample(store, moment, sampler->interval, missed > 0 || !sampler->samples);
    store_commit(store);
    sampler->read_at = moment;
    sampler->missed += missed;
    sampler->samples++;
}

static void log_failure(const struct sampler *sampler, int failure)
{
    const struct store *store = &sampler->ledger.store;
    struct ctr_error error;

    ctr_error_system(&error, failure);
    if (sampler->ledger.was_migrated && !saver_progress(store->saver).serial)
        warning("%s: cannot be migrated to version %d: %s; it is untouched, and countd samples in "
                "memory until there is room for a second file of about its size",
                store->file.path, STORE_VERSION, error.text);
    else
        warning("%s: %s; still sampling, in memory", store->file.path, error.text);
}

/* In this order, an arena is either still there or in the store, whenever countd is killed. */
void sampler_follow_saver(struct sampler *sampler)
{
    struct store *store = &sampler->ledger.store;
    eventfd_t signals;

    eventfd_read(saver_signal(store->saver), &signals);
    struct save_progress progress = saver_progress(store->saver);

    CTR_ADD(unstored, (int64_t)(progress.failures - sampler->failures_seen));
    if (progress.failure && !sampler->is_failing)
        log_failure(sampler, progress.failure);
    if (!progress.failure && sampler->is_failing)
        warning("%s: written again, with nothing lost", store->file.path);
    sampler->failures_seen = progress.failures;
    sampler->is_failing = progress.failure != 0;
    /* With the heartbeat ahead of the store, the next countd will know that counts are missing. */
    if (prune_will_lose(&sampler->discovery, &progress))
        heartbeat_set_stored_time(&sampler->heartbeat, wall_clock());
    else if (progress.serial && !progress.failure)
        heartbeat_set_stored_time(&sampler->heartbeat, progress.time);
    sampler->awaits_other = prune(&sampler->discovery, &progress);
}

int sampler_start(struct sampler *sampler, struct ctr_error *error)
{
    struct ledger *ledger = &sampler->ledger;
    bool has_gone_back = find_losses_at_start(ledger, &sampler->heartbeat);

    if (has_gone_back)
        reset_for_scrapers(ledger);
    int result = store_start(&ledger->store, error);

    if (result < 0)
        return result;
    sampler->passed_at = monotonic_clock() - end_absence(ledger, &sampler->heartbeat);
    sampler_sample(sampler, 0, 0);
    review_unseen(sampler);
    /* Again, or what live arenas have counted since the store's last commit would be a spike. */
    if (has_gone_back)
        reset_for_scrapers(ledger);
    sampler_follow_saver(sampler);
    return 0;
}

bool sampler_collect(struct sampler *sampler)
{
    struct store *store = &sampler->ledger.store;
    bool whole = run_pass(sampler, &(struct sampling_pass){LEAST_TURN, LISTED_AT_A_SAMPLE, true});

    if (store_has_changes(store))
        store_commit(store);
    return !whole;
}

/*
 * malloc keeps what has been freed, such as after a burst of processes, unless it is told not to.
 */
static void trim_heap(struct sampler *sampler)
{
    const struct archive *archive = &sampler->ledger.store.archive;
    size_t memory = archive->tally_bytes + archive->head_bytes;
    uint64_t checkpoints = saver_progress(sampler->ledger.store.saver).checkpoints;

    if (memory > sampler->most_memory)
        sampler->most_memory = memory;
    if (memory + WORTH_TRIMMING > sampler->most_memory && sampler->checkpoints_seen == checkpoints)
        return;
    sampler->checkpoints_seen = checkpoints;
    sampler->most_memory = memory;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

int sampler_tend(struct sampler *sampler, struct ctr_error *error)
{
    struct store *store = &sampler->ledger.store;

    /* While the directory is missing there is nothing to do but to try again. */
    if (heartbeat_beat(&sampler->heartbeat, error) == -EBUSY)
        return -EBUSY;
    discovery_check(&sampler->discovery);
    ledger_tidy(&sampler->ledger);
    review_unseen(sampler);
    trim_heap(sampler);
    if (sampler->awaits_other) {
        sampler_collect(sampler);
        store_commit(store);
    }
    store_check(store);
    return 0;
}

void sampler_refresh(struct sampler *sampler, source_test *wanted, const void *context)
{
    timeline_watch(&sampler->ledger.store.timeline);
    run_pass(sampler,
             &(struct sampling_pass){LONGEST_TURN, LISTED_ON_DEMAND, false, wanted, context});
    sampler->read_at = timeline_now(&sampler->ledger.store.timeline);
}

void sampler_finish(struct sampler *sampler)
{
    run_pass(sampler, &(struct sampling_pass){FIRST_TURN, LISTED_ON_DEMAND});
    ledger_store_spans(&sampler->ledger);
    each_item(user, sampler->discovery.users)
        each_item(source, user->sources)
            source_end_if_own(source);
    note_stop(&sampler->ledger);
    store_finish(&sampler->ledger.store);
    sampler_follow_saver(sampler);
}

size_t sampler_memory(const struct sampler *sampler)
{
    const struct archive *archive = &sampler->ledger.store.archive;

    return BASE_MEMORY + archive->tally_bytes + archive->head_bytes + tiers_bytes(archive);
}
