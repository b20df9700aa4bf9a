/* Goes over the sources, each user's for a bounded time, and commits what that has changed. */
#include "collect/sampler.h"

#include "collect/prune.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "query/access.h"

#include <libcounter.h>
#include <time.h>

CTR_DEFINE_TIMER(sample, "countd", "Sample", "Time to read all arenas and store one sample");
CTR_DEFINE_COUNTER(missed, "countd", "Missed Samples", "Samples that were due, but not taken");
CTR_DEFINE_COUNTER(unstored, "countd", "Store Errors", "Times that the store could not be written");
CTR_DEFINE_COUNTER(forgotten, "countd", "Forgotten Programs", "Totals dropped to make room");

/* Processor time for one user's files in one pass: a quarter of the interval, within these. */
#define LEAST_TURN (50 * MILLISECOND)
#define LONGEST_TURN (250 * MILLISECOND)
#define FIRST_TURN (2 * SECOND)

struct pass {
    void (*visit)(struct source *);
    const struct query *query; /* NULL for every source */
    int64_t turn;
};

static int64_t processor_time(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static bool is_in_pass(const struct pass *pass, const struct source *source)
{
    return (source->state == SOURCE_WAITING || source->state == SOURCE_LIVE) &&
           (!pass->query || query_concerns(pass->query, source));
}

/* False if time ran out, in which case the next pass starts where this one stopped. */
static bool take_turn(const struct pass *pass, struct user *user)
{
    size_t count = user->sources.count, first = user->next;
    /* The processor's clock takes a system call, so it is only asked when the other says so. */
    int64_t earliest_end = monotonic_clock() + pass->turn, end = processor_time() + pass->turn;

    for (size_t i = 0; i < count; i++) {
        struct source *source = user->sources.items[(first + i) % count];

        if (!is_in_pass(pass, source))
            continue;
        if (monotonic_clock() > earliest_end && processor_time() > end) {
            user->next = (first + i) % count;
            return false;
        }
        pass->visit(source);
    }
    return true;
}

static bool run_pass(struct sampler *sampler, const struct pass *pass)
{
    bool whole = true;

    discovery_update(&sampler->discovery);
    each_item(user, sampler->discovery.users)
        whole &= take_turn(pass, user);
    return whole;
}

static int64_t usual_turn(const struct sampler *sampler)
{
    int64_t turn = sampler->interval / 4;

    return turn < LEAST_TURN ? LEAST_TURN : turn > LONGEST_TURN ? LONGEST_TURN : turn;
}

static void commit(struct sampler *sampler)
{
    struct ctr_error error;

    if (sampler->failed_at && monotonic_clock() - sampler->failed_at < SECOND)
        return;
    if (store_commit(&sampler->store, &error) == 0) {
        if (sampler->failed_at)
            warning("%s: written again, with nothing lost", sampler->store.path);
        sampler->failed_at = 0;
        return;
    }
    if (!sampler->failed_at)
        warning("%s: %s; still sampling, in memory", sampler->store.path, error.text);
    sampler->failed_at = monotonic_clock();
    CTR_INC(unstored);
}

/* In this order, an arena is either still there or in the store, whenever countd is killed. */
static void commit_and_prune(struct sampler *sampler)
{
    commit(sampler);
    prune(&sampler->discovery, !sampler->failed_at);
}

void sampler_sample(struct sampler *sampler, int64_t missed)
{
    CTR_SCOPE(sample);
    struct ledger *ledger = &sampler->store.ledger;
    struct moment moment = timeline_now(&ledger->timeline);
    int64_t turn = sampler->samples ? usual_turn(sampler) : FIRST_TURN;

    CTR_ADD(missed, missed);
    moment.gap = missed > 0 || sampler->samples == 0;
    run_pass(sampler, &(struct pass){source_read, NULL, turn});
    ledger_record(ledger, moment);
    commit_and_prune(sampler);
    sampler->missed += missed;
    sampler->samples++;
}

bool sampler_collect(struct sampler *sampler)
{
    bool whole = run_pass(sampler, &(struct pass){source_check, NULL, LEAST_TURN});

    commit_and_prune(sampler);
    return !whole;
}

static void make_room(struct account *account)
{
    size_t forgotten = account_make_room(account);

    CTR_ADD(forgotten, (int64_t)forgotten);
    if (forgotten)
        warning("user %u: too many programs or series; forgot the %zu that ended longest ago",
                account->uid, forgotten);
    if (account->refused && !account->refusal_told)
        warning("user %u: too many series; new ones are not sampled", account->uid);
    account->refusal_told = account->refused = account->refused && !forgotten;
}

void sampler_tend(struct sampler *sampler)
{
    discovery_check(&sampler->discovery);
    store_check(&sampler->store);
    each_item(account, sampler->store.ledger.accounts)
        make_room(account);
}

void sampler_refresh(struct sampler *sampler, const struct query *query)
{
    sampler->refreshed = timeline_now(&sampler->store.ledger.timeline);
    run_pass(sampler, &(struct pass){source_read, query, LONGEST_TURN});
}

void sampler_finish(struct sampler *sampler)
{
    run_pass(sampler, &(struct pass){source_read, NULL, FIRST_TURN});
    sampler->store.ledger.needs_checkpoint = true;
    if (sampler->failed_at)
        sampler->failed_at -= SECOND;
    commit_and_prune(sampler);
}
