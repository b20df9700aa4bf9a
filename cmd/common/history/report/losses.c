/* Turns what the ledger knows into losses. */
#include "common/history/report/losses.h"

#include "common/base/numbers.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/slowest.h"
#include "common/history/store/tiers.h"

#include <stdio.h>

struct loss_search {
    const struct query *query;
    const struct sample_range *range;
    bool is_totals;
    struct ctr_snapshot *snapshot;
};

static void add_loss(const struct loss_search *search, struct ctr_loss loss)
{
    must_succeed(ctr_snapshot_add_loss(search->snapshot, &loss));
}

/*
 * A series that an instance lost is missing for as long as that instance lives. So a range is
 * affected by all but what was lost by instances that had ended before it.
 */
static void list_counted_losses(const struct loss_search *search,
                                const struct selected_program *selected,
                                const struct numbers *at_start, const struct numbers *at_end)
{
    for (unsigned each = 0; each < LOSSES; each++) {
        unsigned over = each == LOSS_OBSERVATIONS ? PROGRAM_LOSSES : PROGRAM_ENDED_LOSSES;
        struct ctr_loss loss = {(enum ctr_loss_cause)each, selected->program->key.name};

        if (each == LOSS_NOT_COUNTED)
            loss.cause = CTR_LOSS_NOT_COUNTED;
        if (query_names_arenas(search->query)) {
            each_item(instance, selected->instances)
                __builtin_add_overflow(loss.count, instance->losses[each], &loss.count);
        } else {
            loss.count = numbers_get_count(at_end, PROGRAM_LOSSES + each);
            if (!search->is_totals)
                loss.count -= numbers_get_count(at_start, over + each);
        }
        if (loss.count > 0)
            add_loss(search, loss);
    }
}

/* A forgotten series' history is gone, and its remainder has always held all that it counted. */
static void list_forgetting(const struct loss_search *search,
                            const struct selected_program *selected, const struct numbers *now)
{
    struct ctr_loss loss = {.program = selected->program->key.name, .name = "*"};
    bool has_dropped = numbers_get_count(now, PROGRAM_DROPPED) > 0;

    if (query_names_arenas(search->query) || search->query->for_scraper)
        return;
    if (search->range->start.sample < numbers_get_count(now, PROGRAM_FORGOTTEN_UNTIL) &&
        (selected->has_remainder || has_dropped || selected->series.count)) {
        loss.cause = CTR_LOSS_FORGOTTEN_HISTORY;
    } else if (selected->hides_remainder) {
        loss.cause = CTR_LOSS_FORGOTTEN_LABELS;
        loss.detail = REMAINDER_KEY;
    } else if (search->is_totals && has_dropped && selected->series.count) {
        loss.cause = CTR_LOSS_FORGOTTEN_TOTALS;
    } else {
        return;
    }
    add_loss(search, loss);
}

static bool has_ever_lost(const struct numbers *now)
{
    for (unsigned loss = 0; loss < LOSSES; loss++)
        if (numbers_get(now, PROGRAM_LOSSES + loss))
            return true;
    return numbers_get(now, PROGRAM_VANISHED_AT);
}

static void list_program_losses(const struct loss_search *search,
                                const struct selected_program *selected)
{
    const struct program *program = selected->program;
    struct past_reader *past = search->range->resolution.past;
    struct numbers now, at_start, at_end;

    tally_read(program->tally, &now);
    list_forgetting(search, selected, &now);
    if (!has_ever_lost(&now))
        return;
    past_read(past, program->tally, search->range->start.sample, &at_start);
    past_read(past, program->tally, search->range->end.sample, &at_end);
    list_counted_losses(search, selected, &at_start, &at_end);

    int64_t vanished = numbers_get_count(&at_end, PROGRAM_VANISHED_AT);
    bool is_old =
        !search->is_totals && vanished == numbers_get_count(&at_start, PROGRAM_VANISHED_AT);

    if (vanished && !is_old && !query_names_arenas(search->query))
        add_loss(search,
                 (struct ctr_loss){CTR_LOSS_VANISHED, program->key.name, .until = vanished});
}

static void list_lapse(const struct loss_search *search, const struct lapse *lapse)
{
    struct ctr_loss loss = {CTR_LOSS_AWAY, .since = lapse->from, .until = lapse->to};
    uid_t viewer = search->query->viewer.uid;
    char user[NUMBER_SIZE];

    if (lapse->cause == LAPSE_UNSAVED)
        loss.cause = CTR_LOSS_UNSAVED;
    if (lapse->cause == LAPSE_FORGOTTEN) {
        if (viewer != 0 && viewer != lapse->uid)
            return;
        snprintf(user, sizeof(user), "%u", lapse->uid);
        loss.cause = CTR_LOSS_FORGOTTEN_PROGRAMS;
        loss.detail = user;
    }
    add_loss(search, loss);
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
    struct loss_search search = {selection->query, range, range->start.sample == range->end.sample,
                                 snapshot};

    each_pointer(selected, selection->programs) {
        list_program_losses(&search, selected);
        if (selection->query->request.filter.slowest)
            list_aged_spans(&search, selected);
    }
    if (query_names_arenas(selection->query))
        return;
    each_pointer(lapse, selection->ledger->lapses)
        list_lapse(&search, lapse);
}
