/*
 * Chooses the tallies that go into a saved store. None goes in unless it is chosen here, so a new
 * type of tally cannot leak by being forgotten.
 */
#include "common/history/report/range.h"

#include "common/history/ledger/instance.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

struct tally_choice {
    const struct query *query;
    const struct archive *archive;
    bool *is_chosen;     /* by position among the archive's tallies */
    int64_t first, last; /* samples */
    int64_t until;       /* the time of the last */
};

static void choose(struct tally_choice *choice, const struct tally *tally)
{
    choice->is_chosen[archive_find(choice->archive, tally->id)] = true;
}

/* Whether the tally whose id comes next in a description has been chosen. */
static bool names_chosen(const struct tally_choice *choice, struct cursor *description)
{
    ssize_t position = archive_find(choice->archive, get_number(description, UINT64_MAX));

    return position >= 0 && choice->is_chosen[position];
}

/* Whether a tally is a part of others that have been chosen. A description names earlier ones. */
static bool comes_along(const struct tally_choice *choice, const struct tally *tally)
{
    struct cursor description = cursor_over(tally->description, tally->description_size);

    switch ((enum tally_type)get_number(&description, UINT8_MAX)) {
    case TALLY_MARKS:
    case TALLY_SCRAPE_OFFSET:
    case TALLY_SPANS:
    case TALLY_HELP:
        return names_chosen(choice, &description);
    case TALLY_SHARE: {
        bool has_instance = names_chosen(choice, &description);

        return has_instance && names_chosen(choice, &description);
    }
    case TALLY_PROGRAM:
    case TALLY_SERIES:
    case TALLY_INSTANCE:
    case TALLY_RECEIPT:
    case TALLY_LOSS:
    case TALLY_LAPSE:
    case TALLY_SHUTDOWN:
        break;
    }
    return false;
}

/* Returns whether there were any. */
static bool choose_losses(struct tally_choice *choice, const struct loss_records *losses)
{
    const struct ctr_filter *filter = &choice->query->request.filter;
    bool any = false;

    each_pointer(record, *losses) {
        bool has_one_name = *record->name && !record->and_others && !strchr(record->name, '*');

        if (record->since > choice->until ||
            (has_one_name && !ctr_filter_wants_name(filter, record->name)))
            continue;
        choose(choice, record->tally);
        any = true;
    }
    return any;
}

/* Returns whether there were any. A remainder says that others of its name are missing. */
static bool choose_series(struct tally_choice *choice, const struct selected_program *selected)
{
    const struct ctr_filter *filter = &choice->query->request.filter;
    bool any = false;

    each_item(series, selected->series) {
        if (series->born_after >= choice->last)
            continue;
        choose(choice, series->total);
        any = true;
    }
    each_item(series, selected->program->series) {
        if (!series->is_remainder || !ctr_filter_wants_name(filter, series->definition.name))
            continue;
        choose(choice, series->total);
        any = true;
    }
    return any;
}

static bool picks_series(const struct ctr_filter *filter)
{
    return filter->selectors.count || filter->labels.count || filter->excluded.count ||
           filter->kinds;
}

/* A program with no series may have marks, as one that only marks deploys has. */
static bool has_run_by(const struct program *program, int64_t sample)
{
    each_item(instance, program->instances)
        if (instance->began_after < sample)
            return true;
    return !program->instances.count;
}

static void choose_program(struct tally_choice *choice, const struct selected_program *selected)
{
    const struct program *program = selected->program;
    bool has_series = choose_series(choice, selected);
    bool has_losses = choose_losses(choice, &program->losses);
    bool is_wanted_whole =
        !picks_series(&choice->query->request.filter) && has_run_by(program, choice->last);

    if (!has_series && !has_losses && !is_wanted_whole)
        return;
    choose(choice, program->tally);
    for (enum health health = 0; is_wanted_whole && health < HEALTH_SERIES; health++)
        if (program->health[health])
            choose(choice, program->health[health]->total);
    choose_losses(choice, &program->account->losses);
    each_item(instance, selected->instances) {
        bool ended_before =
            instance->state != CTR_STATE_LIVE && instance->ended_after < choice->first;

        if (instance->began_after < choice->last && !ended_before)
            choose(choice, instance->tally);
    }
}

/* Receipts keep a countd that goes on from a backup from counting kept arenas a second time. */
static void choose_account(struct tally_choice *choice, const struct account *account)
{
    const struct ctr_filter *filter = &choice->query->request.filter;
    bool is_backup = !choice->first && choice->last == archive_newest(choice->archive) &&
                     !picks_series(filter) && !filter->programs.count;

    if (!viewer_may_read(&choice->query->viewer, account->uid, 0, 0))
        return;
    if (!filter->programs.count || choice->query->viewer.uid == account->uid)
        choose_losses(choice, &account->losses);
    each_item(claim, account->claims)
        if (is_backup && claim->receipt)
            choose(choice, claim->receipt);
}

static struct tallies choose_tallies(struct tally_choice *choice, const struct selection *selection)
{
    const struct ledger *ledger = selection->ledger;
    const struct tallies *all = &choice->archive->tallies;
    struct tallies chosen = {0};

    choice->is_chosen = allocate(all->count, sizeof(bool));
    choose(choice, ledger->store.timeline.times);
    choose_losses(choice, &ledger->losses);
    each_item(account, ledger->accounts)
        choose_account(choice, account);
    each_pointer(selected, selection->programs)
        choose_program(choice, selected);
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i]->deleted)
            continue;
        if (comes_along(choice, all->items[i]))
            choice->is_chosen[i] = true;
        if (choice->is_chosen[i])
            APPEND(&chosen, all->items[i]);
    }
    free(choice->is_chosen);
    return chosen;
}

/* A range starts where all its series have history. A copy keeps what some have from earlier. */
static int64_t first_sample(const struct range_search *search, const struct sample_range *range)
{
    struct resolution timeline = resolution_of(range->resolution.timeline, search->past);
    const struct period *period = &search->period;
    int64_t first = 0;

    if (period->since)
        first = sample_by_wall(&timeline, period->since);
    else if (period->window)
        first = sample_by_clock(&timeline, search->view.now.clock - period->window);
    return MIN(first, range->start.sample);
}

/* One that ended after the last sample that is saved was still running, as far as the copy goes. */
static void undo_later_endings(const struct selection *selection, int64_t last)
{
    each_pointer(selected, selection->programs)
        each_item(instance, selected->instances)
            if (instance->state != CTR_STATE_LIVE && instance_was_live(instance, last))
                instance_resume(instance->program, &instance->identity);
}

static FILE *save_selection(const struct range_search *search, const struct selection *selection,
                            const struct sample_range *range, struct ctr_error *error)
{
    const struct store *store = &selection->ledger->store;
    struct tally_choice choice = {
        .query = selection->query,
        .archive = &store->archive,
        .first = first_sample(search, range),
        .last = MIN(range->end.sample, archive_newest(&store->archive)),
        .until = range->end.sample == NOW ? INT64_MAX : range->end.moment.wall,
    };

    undo_later_endings(selection, choice.last);
    struct excerpt excerpt = {store, choose_tallies(&choice, selection), choice.first, choice.last};
    int fd = memfd_create("store", MFD_CLOEXEC);
    int result = fd < 0 ? -errno : excerpt_write(&excerpt, fd);

    free(excerpt.tallies.items);
    if (!result)
        return must(fdopen(fd, "r"));
    if (fd >= 0)
        close(fd);
    ctr_error_format(error, "cannot make the store: %s", strerror(-result));
    return NULL;
}

FILE *report_make_store(const struct ledger_view *view, const struct query *query,
                        struct ctr_error *error)
{
    struct range_search search = {*view, query, past_open(&view->ledger->store.archive),
                                  query->request.period};
    struct selection selection;
    struct sample_range range;
    FILE *store = NULL;

    selection_open(&selection, view->ledger, query);
    if (!range_find(&search, &selection, &range, error))
        store = save_selection(&search, &selection, &range, error);
    selection_close(&selection);
    past_close(search.past);
    return store;
}
