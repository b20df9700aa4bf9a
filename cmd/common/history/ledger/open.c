/* Rebuilds the ledger from the store's tallies. A tally that makes no sense is left alone. */
#include "common/history/ledger/open.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/claim.h"
#include "common/history/ledger/events.h"
#include "common/history/ledger/forget.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/share.h"
#include "common/history/ledger/slowest.h"

#include <search.h>
#include <stdlib.h>

/* What each of the archive's tallies has become. A description only names earlier tallies. */
struct restoration {
    struct ledger *ledger;
    struct restored {
        enum tally_type type;
        void *object; /* or NULL */
    } * by_position;
};

/* The object of that type whose tally has the id, or NULL. */
static void *find_object(const struct restoration *restoration, uint64_t id, enum tally_type type)
{
    ssize_t position = archive_find(&restoration->ledger->store.archive, id);

    if (position < 0 || restoration->by_position[position].type != type)
        return NULL;
    return restoration->by_position[position].object;
}

static void *get_object(const struct restoration *restoration, struct cursor *in,
                        enum tally_type type)
{
    return find_object(restoration, get_number(in, UINT64_MAX), type);
}

/* Those that belong to a program have its id next. */
static void *restore_in_program(const struct restoration *restoration, enum tally_type type,
                                struct tally *tally, struct cursor *in)
{
    struct program *program = get_object(restoration, in, TALLY_PROGRAM);
    uint64_t creator_id;

    if (!program)
        return NULL;
    if (type == TALLY_MARKS) {
        marks_restore(program, tally);
        return NULL;
    }
    if (type == TALLY_INSTANCE) {
        struct instance *instance = instance_restore(program, tally, in);

        if (instance)
            tally_charge(tally, &program->weight);
        return instance;
    }
    struct series *series = series_restore(program, tally, in, &creator_id);
    struct instance *creator = find_object(restoration, creator_id, TALLY_INSTANCE);

    if (series)
        tally_charge(tally, &program->weight);
    if (series && creator)
        share_restore(creator, series, NULL, 0);
    return series;
}

static void restore_scrape_offset(const struct restoration *restoration, struct tally *tally,
                                  struct cursor *in)
{
    struct series *series = get_object(restoration, in, TALLY_SERIES);

    if (!series || series->scrape_offset)
        return;
    tally_charge(tally, &series->program->weight);
    series->scrape_offset = tally;
}

static void restore_share(const struct restoration *restoration, struct tally *tally,
                          struct cursor *in)
{
    struct instance *instance = get_object(restoration, in, TALLY_INSTANCE);
    struct series *series = get_object(restoration, in, TALLY_SERIES);

    if (!instance || !series || !tally->stream)
        return;
    share_restore(instance, series, tally, (int64_t)get_number(in, MAX_SAMPLE));
    if (share_tally(instance, series) == tally)
        tally_charge(tally, &series->program->weight);
}

static void restore_spans(const struct restoration *restoration, struct tally *tally,
                          struct cursor *in)
{
    struct series *series = get_object(restoration, in, TALLY_SERIES);

    if (series)
        series_restore_spans(series, tally);
}

static struct restored restore_tally(const struct restoration *restoration, struct tally *tally)
{
    struct cursor in = description_after(tally, 0);
    struct restored restored = {get_number(&in, TALLY_HELP)};

    switch (restored.type) {
    case TALLY_PROGRAM:
        restored.object = program_restore(restoration->ledger, tally, &in);
        break;
    case TALLY_MARKS:
    case TALLY_SERIES:
    case TALLY_INSTANCE:
        restored.object = restore_in_program(restoration, restored.type, tally, &in);
        break;
    case TALLY_SCRAPE_OFFSET:
        restore_scrape_offset(restoration, tally, &in);
        break;
    case TALLY_SHARE:
        restore_share(restoration, tally, &in);
        break;
    case TALLY_SPANS:
        restore_spans(restoration, tally, &in);
        break;
    case TALLY_RECEIPT:
        receipt_restore(restoration->ledger, tally, &in);
        break;
    case TALLY_SHUTDOWN:
        restoration->ledger->shutdown = tally;
        break;
    case TALLY_LAPSE:
        break;
    case TALLY_LOSS:
        loss_restore(restoration->ledger, get_object(restoration, &in, TALLY_PROGRAM), tally, &in);
        break;
    case TALLY_HELP:
        help_restore(get_object(restoration, &in, TALLY_SERIES), tally, &in);
        break;
    }
    return restored;
}

static void restore(struct ledger *ledger)
{
    const struct tallies *tallies = &ledger->store.archive.tallies;
    struct restoration restoration = {ledger, allocate(tallies->count, sizeof(struct restored))};

    for (size_t i = 0; i < tallies->count; i++)
        if (!tallies->items[i]->deleted && tallies->items[i] != ledger->store.timeline.times)
            restoration.by_position[i] = restore_tally(&restoration, tallies->items[i]);
    free(restoration.by_position);
}

/* Claiming a file may end another instance, which changes the program's list. */
static void claim_live_arenas(struct account *account)
{
    LIST(struct instance *) live = {0};

    each_item(program, account->programs)
        each_item(instance, program->instances)
            if (instance->state == CTR_STATE_LIVE)
                APPEND(&live, instance);
    each_item(instance, live)
        claim_for(instance);
    free(live.items);
}

/* result is that of opening its store. */
static int rebuild(struct ledger *ledger, int result, struct ctr_error *error)
{
    int version = ledger->store.loaded.version;

    ledger->was_migrated = version && version < STORE_VERSION;
    if (result == LOADED_NOTHING_OF_VERSION_1) {
        result = migrate_version_1(ledger, error);
    } else {
        restore(ledger);
        if (version == 2)
            migrate_version_2(ledger);
        ledger->was_cut_off =
            ledger->store.loaded.commit.time && !ledger->store.loaded.commit.is_last;
    }
    each_item(account, ledger->accounts)
        claim_live_arenas(account);
    ledger_allow_excess(ledger);
    return result;
}

int ledger_open(struct ledger *ledger, const char *path, size_t size, int64_t interval,
                struct ctr_error *error)
{
    struct store_settings settings = {size, interval};

    *ledger = (struct ledger){.memory_limit = SIZE_MAX};
    return rebuild(ledger, store_open(&ledger->store, path, settings, error), error);
}

int ledger_open_to_read(struct ledger *ledger, const char *path, enum block_loading loading,
                        struct ctr_error *error)
{
    *ledger = (struct ledger){.memory_limit = SIZE_MAX};
    return rebuild(ledger, store_open_to_read(&ledger->store, path, loading, error), error);
}

static void free_program(struct program *program)
{
    each_item(instance, program->instances) {
        shares_free(instance);
        free(instance);
    }
    each_item(series, program->series)
        series_free_spans(series);
    tdestroy(program->series_by_name, free);
    free(program->series.items);
    free(program->instances.items);
    free(program->losses.items);
    free(program);
}

void ledger_close(struct ledger *ledger)
{
    free(ledger->with_waiting_spans.items);
    ledger->with_waiting_spans = (struct series_list){0};
    each_item(account, ledger->accounts) {
        each_item(program, account->programs)
            free_program(program);
        account_free_claims(account);
        free(account->programs.items);
        free(account->losses.items);
        free(account);
    }
    free(ledger->accounts.items);
    free(ledger->losses.items);
    store_close(&ledger->store);
}
