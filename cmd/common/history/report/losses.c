/* Turns what the ledger knows into losses. */
#include "common/history/report/losses.h"

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/events.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/slowest.h"
#include "common/history/store/tiers.h"

#include <stdio.h>
#include <string.h>

struct loss_search {
    const struct selection *selection;
    const struct query *query;
    const struct sample_range *range;
    bool is_totals;
    struct ctr_snapshot *snapshot;
};

static void add_loss(const struct loss_search *search, struct ctr_loss loss)
{
    must_succeed(ctr_snapshot_add_loss(search->snapshot, &loss));
}

/* Only a listing of everything has marks among its results. */
static bool uses_marks(const struct query *query)
{
    const struct ctr_filter *filter = &query->request.filter;

    return !query->for_scraper && !filter->selectors.count && !filter->needed.count;
}

/* What has been made good is missing only from the past. */
static void add_record(const struct loss_search *search, const struct loss_record *record,
                       const char *program, const char *user)
{
    bool is_present = search->is_totals && search->range->end.sample == NOW;
    struct ctr_loss loss;

    if ((is_present && record->state == LOSS_IS_MADE_GOOD) ||
        (record->cause == CTR_LOSS_MARKS && !uses_marks(search->query)) ||
        !loss_describe(search->selection->ledger, record, &loss))
        return;
    loss.program = program;
    loss.detail = user;
    add_loss(search, loss);
}

/* A forgotten series' history is gone, and its remainder has always held all that it counted. */
static void list_forgetting(const struct loss_search *search,
                            const struct selected_program *selected)
{
    const struct program *program = selected->program;
    struct ctr_loss loss = {.program = program->key.name, .name = "*"};
    bool may_have_had_match = selected->has_remainder || selected->series.count ||
                              losses_include(&program->losses, CTR_LOSS_FORGOTTEN_TOTALS);

    if (query_names_arenas(search->query) || search->query->for_scraper)
        return;
    if (search->range->start.sample < program_field(program, PROGRAM_FORGOTTEN_UNTIL) &&
        may_have_had_match) {
        loss.cause = CTR_LOSS_FORGOTTEN_HISTORY;
    } else if (selected->hides_remainder) {
        loss.cause = CTR_LOSS_FORGOTTEN_LABELS;
        loss.detail = REMAINDER_KEY;
    } else {
        return;
    }
    add_loss(search, loss);
}

/* In a store that ctr-save cut short, a process may be live that countd had long forgotten. */
static void list_forgotten_processes(const struct loss_search *search,
                                     const struct program *program)
{
    int64_t unknown = program_field(program, PROGRAM_LIVE);

    each_item(instance, program->instances)
        if (instance->state == CTR_STATE_LIVE && !instance->lasting)
            unknown--;
    if (unknown > 0)
        add_loss(search, (struct ctr_loss){CTR_LOSS_FORGOTTEN_PROCESSES, program->key.name,
                                           .count = unknown});
}

/*
 * A relay may have come back as another user, or with another mode. The ledger keeps those apart,
 * but to a request they are one program.
 */
static bool has_later_relay(const struct selection *selection, const struct program *program)
{
    each_pointer(other, selection->programs) {
        if (strcmp(other->program->key.name, program->key.name) != 0 || other->program == program)
            continue;
        const struct loss_record *stop = program_stop(other->program);

        if (stop && stop->since > program_stop(program)->since)
            return true;
        each_item(instance, other->instances)
            if (!stop && instance->patience && instance->state == CTR_STATE_LIVE)
                return true;
    }
    return false;
}

static void list_program_losses(const struct loss_search *search,
                                const struct selected_program *selected)
{
    const struct program *program = selected->program;
    int64_t after = search->is_totals ? 0 : search->range->start.sample;

    list_forgetting(search, selected);
    if (search->query->request.type == REQUEST_PRESENT)
        list_forgotten_processes(search, program);
    const struct loss_record *stop = program_stop(program);

    each_pointer(record, program->losses) {
        if (record == stop && has_later_relay(search->selection, program))
            continue;
        if (selection_has_run(search->query, selected, record->run))
            add_record(search, record, program->key.name, NULL);
    }
    if (uses_marks(search->query) &&
        program_has_dropped_marks(program, after, search->range->end.sample))
        add_loss(search, (struct ctr_loss){CTR_LOSS_OLD_MARKS, program->key.name});
}

/* The present is read from arenas, which tell of their own losses. These cannot. */
static void list_deleted_arenas(const struct loss_search *search, const struct program *program)
{
    each_pointer(record, program->losses)
        if (record->cause == CTR_LOSS_DELETED && record->state == LOSS_MAY_GROW)
            add_record(search, record, program->key.name, NULL);
}

/* Such a loss names no program. So it concerns others only if they ask for that user's series. */
static bool concerns_account(const struct selection *selection, const struct account *account)
{
    const struct query *query = selection->query;

    if (query->viewer.uid == account->uid || (!query->request.filter.programs.count &&
                                              viewer_may_read(&query->viewer, account->uid, 0, 0)))
        return true;
    each_pointer(selected, selection->programs)
        if (selected->program->account == account && selected->series.count)
            return true;
    return false;
}

static void list_account_losses(const struct loss_search *search, const struct account *account)
{
    char user[NUMBER_SIZE];

    snprintf(user, sizeof(user), "%u", account->uid);
    each_pointer(record, account->losses)
        add_record(search, record, NULL, user);
}

/*
 * Whether an edge lies within merged samples, which are too many to be a small part of the range.
 */
static bool splits_merged_samples(const struct sample_range *range, const struct stream *stream,
                                  unsigned tier)
{
    int64_t start = range->start.sample, end = range->end.sample;
    int64_t step = tier_steps[tier], merged_through = stream->left[tier - 1];

    return end - start < 20 * step &&
           ((start < merged_through && start % step) || (end < merged_through && end % step));
}

/* Spans age at a pace of their own, so a range that is exact for the counts may not be for them. */
static void list_aged_spans(const struct loss_search *search,
                            const struct selected_program *selected)
{
    const char *program = selected->program->key.name;
    const struct tally *tally = NULL;

    for (size_t i = 0; !tally && i < selected->series.count; i++)
        tally = series_spans_tally(selected->series.items[i]);
    if (!tally)
        return;
    if (search->range->start.sample < tally->stream->left[TIERS - 1])
        add_loss(search, (struct ctr_loss){CTR_LOSS_SLOWEST_GONE, program});
    else if (splits_merged_samples(search->range, tally->stream, 1) ||
             splits_merged_samples(search->range, tally->stream, 2))
        add_loss(search, (struct ctr_loss){CTR_LOSS_SLOWEST_MERGED, program});
}

void list_ledger_losses(const struct selection *selection, const struct sample_range *range,
                        struct ctr_snapshot *snapshot)
{
    struct loss_search search = {selection, selection->query, range,
                                 range->start.sample == range->end.sample, snapshot};

    if (selection->query->request.only_unseen) {
        each_pointer(selected, selection->programs)
            list_deleted_arenas(&search, selected->program);
        return;
    }
    each_pointer(selected, selection->programs) {
        list_program_losses(&search, selected);
        if (selection->query->request.filter.slowest)
            list_aged_spans(&search, selected);
    }
    if (query_names_arenas(selection->query))
        return;
    each_item(account, selection->ledger->accounts)
        if (account->losses.count && concerns_account(selection, account))
            list_account_losses(&search, account);
    each_pointer(record, selection->ledger->losses)
        add_record(&search, record, NULL, NULL);
}

static bool has_lost_marks_since(const struct program *program, struct range_edge start)
{
    struct ctr_loss loss;

    each_pointer(record, program->losses)
        if (record->cause == CTR_LOSS_MARKS &&
            loss_describe(program->account->ledger, record, &loss) &&
            loss.until > start.moment.wall)
            return true;
    return program_has_dropped_marks(program, start.sample, NOW);
}

void list_lost_marks(const struct selection *every_program, const struct sample_range *range,
                     struct ctr_snapshot *snapshot)
{
    each_pointer(selected, every_program->programs) {
        struct text sentence = {0};

        if (!has_lost_marks_since(selected->program, range->start))
            continue;
        text_printf(&sentence,
                    "the mark that was found may not be the newest: %s has lost later ones",
                    selected->program->key.name);
        must_succeed(ctr_snapshot_add_loss(
            snapshot, &(struct ctr_loss){CTR_LOSS_OTHER, .detail = sentence.data}));
        text_release(&sentence);
    }
}
