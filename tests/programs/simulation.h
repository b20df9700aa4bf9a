/*
 * countd's real ledger, store and answers, on a simulated clock and with no arenas. Tests and
 * benchmarks play the processes themselves, and so live through days in a second.
 */
#ifndef TESTS_PROGRAMS_SIMULATION_H
#define TESTS_PROGRAMS_SIMULATION_H

#include "collect/sampler.h"
#include "common/base/clock.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/claim.h"
#include "common/history/ledger/forget.h"
#include "common/history/ledger/memory.h"
#include "common/history/ledger/open.h"
#include "common/history/ledger/share.h"
#include "common/history/ledger/slowest.h"
#include "live/live.h"

#include <err.h>

struct simulated_countd {
    struct sampler sampler; /* its read_at is the simulated present */
    uint64_t files;
};

/* The clock goes on from where it was. */
static inline void simulation_open(struct simulated_countd *simulation, const char *path,
                                   size_t size)
{
    struct ledger *ledger = &simulation->sampler.ledger;
    struct ctr_error error;

    simulation->sampler.interval = SECOND;
    if (ledger_open(ledger, path, size, SECOND, &error) || store_start(&ledger->store, &error))
        errx(2, "%s: %s", path, error.text);
}

/* Unless it is clean, what has not been committed is lost, as by a kill. */
static inline void simulation_close(struct simulated_countd *simulation, bool clean)
{
    if (clean)
        store_finish(&simulation->sampler.ledger.store);
    ledger_close(&simulation->sampler.ledger);
}

static inline void simulation_wait(struct simulated_countd *simulation, int64_t duration)
{
    simulation->sampler.read_at.clock += duration;
    simulation->sampler.read_at.wall += duration;
}

/* Takes a sample now, as one that was due at the last whole second. Returns its time. */
static inline int64_t simulation_sample(struct simulated_countd *simulation, bool after_gap)
{
    struct moment moment = simulation->sampler.read_at;

    moment.due = moment.wall - moment.wall % SECOND;
    ledger_store_spans(&simulation->sampler.ledger);
    store_sample(&simulation->sampler.ledger.store, moment, SECOND, after_gap);
    return moment.wall;
}

static inline struct status simulation_status(struct simulated_countd *simulation)
{
    struct store *store = &simulation->sampler.ledger.store;
    struct status status;

    /* The status goes by the timeline's clock, so that is set to the simulated one. */
    store->timeline.offset = simulation->sampler.read_at.clock - monotonic_clock();
    live_status(&simulation->sampler, &(struct viewer){0}, &status);
    return status;
}

static inline int simulation_answer(struct simulated_countd *simulation, struct query *query,
                                    struct answer *answer, struct report_steps **steps,
                                    struct ctr_error *error)
{
    return live_answer(&simulation->sampler, query, answer, steps, error);
}

/* Root's answer to any request but a history, which must succeed. The caller releases it. */
static inline struct ctr_snapshot simulation_ask(struct simulated_countd *simulation,
                                                 struct request request)
{
    struct answer answer = {0};
    struct ctr_error error;

    if (simulation_answer(simulation, &(struct query){.request = request}, &answer, NULL, &error))
        errx(2, "%s", error.text);
    struct ctr_snapshot values = *answer_values(&answer);

    *answer_values(&answer) = (struct ctr_snapshot){0};
    answer_release(&answer);
    return values;
}

static inline struct claim *simulation_start(struct simulated_countd *simulation, uid_t uid,
                                             const char *program, const char *arena, bool is_old)
{
    struct account *account = ledger_account(&simulation->sampler.ledger, uid);
    struct program_key key = {program, CTR_OWN_SOURCE};
    uint64_t file = ++simulation->files;
    struct arrival arrival = {{file, simulation->sampler.read_at.wall, (int64_t)file}, arena};

    arrival.is_old = is_old;
    return claim_for(instance_start(account_program(account, &key), &arrival));
}

/* label is the value of a label "v", or NULL for none. */
static inline struct series *simulation_define(struct instance *instance, enum ctr_kind kind,
                                               const char *name, const char *label)
{
    const char *labels[] = {label ? "v" : NULL, label, NULL};
    struct ctr_series definition = {
        .name = name, .labels = labels, .category = "", .title = "", .help = "", .kind = kind};

    return share_open(instance, &definition);
}

#endif
