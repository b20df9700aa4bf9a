/* Decides which losses can affect an answer, and words them. */
#include "query/caveats.h"

#include "common/base/clock.h"
#include "common/base/numbers.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/slowest.h"
#include "common/history/store/tiers.h"
#include "query/scope.h"

#include <inttypes.h>

/* A total lacks what was missed for good. But a warning that never ends would soon be ignored. */
#define TOTALS_WARN_FOR (86400 * SECOND)

#define warn_incomplete(snapshot, ...) must_succeed(ctr_snapshot_warn(snapshot, true, __VA_ARGS__))

struct caveat_search {
    const struct query *query;
    const struct sample_range *range;
    bool is_totals;
    int64_t from, to; /* by the wall clock: a loss between these affects the answer */
    struct ctr_snapshot *snapshot;
};

static void warn_of_refusals(const struct caveat_search *search, const char *program,
                             const struct numbers *at_start, const struct numbers *at_end)
{
    int64_t refused = numbers_get_count(at_end, PROGRAM_LOSSES + LOSS_NOT_COUNTED);

    if (!search->is_totals)
        refused -= numbers_get_count(at_start, PROGRAM_ENDED_LOSSES + LOSS_NOT_COUNTED);
    if (refused > 0)
        warn_incomplete(search->snapshot,
                        "%s: %" PRId64 " series not counted: countd needs a larger --memory",
                        program, refused);
}

/* A forgotten series' history is gone, and its remainder has always held all that it counted. */
static void warn_of_forgetting(const struct caveat_search *search,
                               const struct selected_program *selected, const struct numbers *now)
{
    const char *program = selected->program->key.name;
    bool has_dropped = numbers_get_count(now, PROGRAM_DROPPED) > 0;

    if (query_names_arenas(search->query) || search->query->for_scraper)
        return;
    if (search->range->start.sample < numbers_get_count(now, PROGRAM_FORGOTTEN_UNTIL) &&
        (selected->has_remainder || has_dropped || selected->series.count))
        warn_incomplete(search->snapshot,
                        "%s: stale series have been forgotten, and their history with them",
                        program);
    else if (selected->hides_remainder)
        warn_incomplete(search->snapshot,
                        "%s: stale series have been forgotten; what they counted is under the "
                        "label " REMAINDER_KEY,
                        program);
    else if (search->is_totals && has_dropped && selected->series.count)
        warn_incomplete(search->snapshot,
                        "%s: stale series have been forgotten, and some of their totals too",
                        program);
}

static void warn_of_vanishing(const struct caveat_search *search, const char *program,
                              const struct numbers *at_start, const struct numbers *at_end)
{
    int64_t vanished = numbers_get_count(at_end, PROGRAM_VANISHED_AT);
    char time[NUMBER_SIZE];

    if (search->is_totals ? vanished > search->from
                          : vanished != numbers_get_count(at_start, PROGRAM_VANISHED_AT))
        warn_incomplete(search->snapshot,
                        "%s: an arena was found gone at %s, with whatever it counted last", program,
                        format_time(time, vanished));
}

static void warn_of_program(const struct caveat_search *search,
                            const struct selected_program *selected)
{
    const struct program *program = selected->program;
    struct past_reader *past = search->range->resolution.past;
    struct numbers now, at_start, at_end;

    tally_read(program->tally, &now);
    warn_of_forgetting(search, selected, &now);
    if (!numbers_get(&now, PROGRAM_LOSSES + LOSS_NOT_COUNTED) &&
        !numbers_get(&now, PROGRAM_VANISHED_AT))
        return;
    past_read(past, program->tally, search->range->start.sample, &at_start);
    past_read(past, program->tally, search->range->end.sample, &at_end);
    warn_of_refusals(search, program->key.name, &at_start, &at_end);
    if (selected->series.count && !query_names_arenas(search->query))
        warn_of_vanishing(search, program->key.name, &at_start, &at_end);
}

static void warn_of_lapse(const struct caveat_search *search, const struct lapse *lapse)
{
    uid_t viewer = search->query->viewer.uid;
    char from[NUMBER_SIZE], to[NUMBER_SIZE];

    /* It ends just before the sample that takes in whatever could still be counted. */
    if (lapse->to <= search->from || lapse->from >= search->to)
        return;
    format_time(from, lapse->from);
    format_time(to, lapse->to);
    if (lapse->cause == LAPSE_AWAY)
        warn_incomplete(search->snapshot,
                        "countd was not running, and missed processes that exited from %s to %s",
                        from, to);
    else if (lapse->cause == LAPSE_UNSAVED && !lapse->from)
        warn_incomplete(search->snapshot, "countd's store may lack what was counted before %s", to);
    else if (lapse->cause == LAPSE_UNSAVED)
        warn_incomplete(search->snapshot, "countd's store may lack what was counted from %s to %s",
                        from, to);
    else if (viewer == 0 || viewer == lapse->uid)
        warn_incomplete(search->snapshot,
                        "countd forgot ended programs of user %u to make room, last at %s",
                        lapse->uid, to);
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
static void warn_of_aged_spans(const struct caveat_search *search,
                               const struct selected_program *selected)
{
    const char *program = selected->program->key.name;
    const struct tally *tally = NULL;

    for (size_t i = 0; !tally && i < selected->series.count; i++)
        tally = series_spans_tally(selected->series.items[i]);
    if (!tally)
        return;
    if (search->range->start.sample < tally->stream->left[TIERS - 1])
        warn_incomplete(search->snapshot,
                        "%s: the slowest spans do not reach back that far: see --size in countd(8)",
                        program);
    else if (splits_merged_samples(search->range, tally->stream, 1) ||
             splits_merged_samples(search->range, tally->stream, 2))
        warn_incomplete(search->snapshot,
                        "%s: only the slowest spans of longer steps are left that far back, so "
                        "some may be missing: a wider range has them",
                        program);
}

void warn_of_ledger(const struct selection *selection, const struct sample_range *range,
                    struct ctr_snapshot *snapshot)
{
    struct caveat_search search = {selection->query,
                                   range,
                                   selection->query->request.type == REQUEST_TOTALS,
                                   range->start.moment.wall,
                                   range->end.moment.wall,
                                   snapshot};

    if (search.is_totals)
        search.from = search.to > TOTALS_WARN_FOR ? search.to - TOTALS_WARN_FOR : 0;
    each_pointer(selected, selection->programs) {
        warn_of_program(&search, selected);
        if (selection->query->request.filter.slowest)
            warn_of_aged_spans(&search, selected);
    }
    if (query_names_arenas(selection->query))
        return;
    each_pointer(lapse, selection->ledger->lapses)
        warn_of_lapse(&search, lapse);
}

/* Anyone can leave junk in the directory, and that must not spoil the answers that others get. */
static bool is_unread(const struct query *query, const struct source *source)
{
    if (source->state == SOURCE_BAD)
        return source->failure && !source->foreign && source->user->uid == query->viewer.uid;
    if (source->state == SOURCE_LIVE &&
        !ctr_filter_wants_program(&query->request.filter,
                                  source->claim->instance->program->key.name))
        return false;
    return source->state == SOURCE_WAITING || source->intake.is_behind ||
           (source->failure && source->state != SOURCE_GONE);
}

void warn_of_unread_sources(const struct discovery *discovery, const struct query *query,
                            struct ctr_snapshot *snapshot)
{
    const struct source *first = NULL;
    size_t count = 0;

    each_item(user, discovery->users) {
        each_item(source, user->sources) {
            if (!is_unread(query, source) || !query_concerns(query, source))
                continue;
            if (!count++)
                first = source;
        }
    }
    if (!first)
        return;
    const char *cause = first->failure ? "see its log" : "it is still reading";

    if (count == 1)
        warn_incomplete(snapshot, "countd has not counted all of %s: %s", source_name(first),
                        cause);
    else
        warn_incomplete(snapshot, "countd has not counted all of %zu arenas, such as %s: %s", count,
                        source_name(first), cause);
}
