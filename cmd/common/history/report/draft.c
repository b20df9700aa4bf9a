/* Makes a program's origins, its marks, and its timers' slowest spans. */
#include "common/history/report/draft.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/events.h"
#include "common/history/ledger/instance.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/share.h"
#include "common/history/ledger/slowest.h"
#include "snapshot/merge.h"

#include <stdlib.h>

/* The origin's own counts of a loss of that cause, or NULL if it has none. */
static int64_t *count_of(struct ctr_origin *origin, enum ctr_loss_cause cause)
{
    if (cause < (enum ctr_loss_cause)CTR_REFUSALS)
        return &origin->unpublished[cause];
    if (cause == CTR_LOSS_OBSERVATIONS)
        return &origin->lost;
    return cause == CTR_LOSS_NOT_COUNTED ? &origin->not_counted : NULL;
}

/* Those that were over before an increase began are left out of it. */
static void count_losses(const struct program_draft *draft, struct ctr_origin *origin)
{
    const struct program *program = draft->selected->program;
    const struct report_span *span = &draft->span;

    each_pointer(record, program->losses) {
        int64_t *count = count_of(origin, record->cause);
        struct ctr_loss loss;

        if (!count || record->state == LOSS_IS_MADE_GOOD ||
            !selection_has_run(draft->query, draft->selected, record->run) ||
            !loss_describe(program->account->ledger, record, &loss))
            continue;
        if (draft->is_increase &&
            (loss.since > span->until || (loss.until && loss.until <= span->since)))
            continue;
        __builtin_add_overflow(*count, loss.count, count);
    }
}

static struct ctr_origin origin_of_program(const struct program *program)
{
    return (struct ctr_origin){.source = program->key.source,
                               .program = program->key.name,
                               .uid = program->account->uid,
                               .series_count = (int64_t)program->series.count};
}

static struct ctr_origin describe_whole(const struct program_draft *draft)
{
    const struct program *program = draft->selected->program;
    struct ctr_origin origin = origin_of_program(program);
    bool holds_live = !draft->is_increase || draft->query->request.by_program;
    struct numbers at_end;

    origin.state = holds_live && program_is_live(program) ? CTR_STATE_LIVE : CTR_STATE_EXITED;
    past_read(draft->past, program->tally, draft->span.through, &at_end);
    origin.live_processes = numbers_get_count(&at_end, PROGRAM_LIVE);
    origin.dead_processes = numbers_get_count(&at_end, PROGRAM_DEAD);
    count_losses(draft, &origin);
    return origin;
}

struct ctr_origin *draft_whole_origin(struct program_draft *draft)
{
    if (!draft->whole) {
        struct ctr_origin origin = describe_whole(draft);

        draft->whole = must(ctr_snapshot_add_origin(draft->snapshot, &origin));
    }
    return draft->whole;
}

/* Its losses are with the program's, so that merging origins counts them once. */
struct ctr_origin *draft_instance_origin(struct program_draft *draft, size_t index)
{
    const struct instance *instance = draft->selected->instances.items[index];

    if (!draft->of_instances)
        draft->of_instances = allocate(draft->selected->instances.count, sizeof(void *));
    if (!draft->of_instances[index]) {
        struct ctr_origin origin = origin_of_program(instance->program);

        origin.arena = instance->name;
        origin.pid = instance->identity.pid;
        origin.started = instance->identity.started;
        origin.series_count = (int64_t)instance->series.count;
        origin.state = instance->state;
        origin.lasting = instance->lasting;
        draft->of_instances[index] = must(ctr_snapshot_add_origin(draft->snapshot, &origin));
    }
    return draft->of_instances[index];
}

void draft_read_numbers(const struct program_draft *draft, const struct series *series,
                        const struct instance *instance, int64_t sample, struct numbers *numbers)
{
    if (instance)
        share_read(draft->past, instance, series, sample, numbers);
    else
        past_read(draft->past, series->total, sample, numbers);
}

static void add_held_row(struct program_draft *draft)
{
    if (draft->held_row.name)
        must(ctr_snapshot_add_series(draft->snapshot, &draft->held_row));
    draft->held_row = (struct ctr_series){0};
}

/* A pool never gives memory back, so each sum is made in a new one. */
void draft_add_distribution(struct program_draft *draft, const struct ctr_series *row)
{
    struct ctr_series *held = &draft->held_row;
    struct ctr_pool pool = {0};

    if (!held->name || held->origin != row->origin ||
        !request_finds_alike(&draft->query->request, held, row)) {
        add_held_row(draft);
        *held = *row;
        held->reading = (struct ctr_reading){0};
    }
    must_succeed(ctr_reading_add(&pool, &held->reading, &row->reading));
    ctr_pool_release(&draft->held_pool);
    draft->held_pool = pool;
}

struct mark_listing {
    const struct program_draft *draft;
    struct ctr_snapshot found; /* keeps the text, but has no origins */
};

static bool covers_event(const struct program_draft *draft, const struct program_event *event)
{
    return !(event->is_old && draft->span.after) &&
           selection_has_run(draft->query, draft->selected, event->run);
}

static void list_event(void *context, const struct program_event *event)
{
    struct mark_listing *listing = context;
    struct ctr_mark_entry mark = {NULL, event->text, event->time, event->pid, event->type};

    if (covers_event(listing->draft, event))
        must(ctr_snapshot_add_mark(&listing->found, &mark));
}

typedef void event_lister(struct past_reader *, const struct program *, int64_t, int64_t,
                          event_visitor *, void *);

static void add_events(struct program_draft *draft, event_lister *list, size_t most)
{
    struct mark_listing listing = {draft};
    const struct ctr_snapshot *found = &listing.found;

    list(draft->past, draft->selected->program, draft->span.after, draft->span.through, list_event,
         &listing);
    for (size_t i = found->mark_count > most ? found->mark_count - most : 0; i < found->mark_count;
         i++) {
        struct ctr_mark_entry mark = found->marks[i];

        mark.origin = draft_whole_origin(draft);
        must(ctr_snapshot_add_mark(draft->snapshot, &mark));
    }
    ctr_snapshot_release(&listing.found);
}

void draft_add_marks(struct program_draft *draft, size_t most)
{
    add_events(draft, program_list_marks, most);
    add_events(draft, program_list_surplus_marks, most);
    if (draft->query->request.processes)
        add_events(draft, program_list_processes, most);
}

struct span_search {
    struct program_draft *draft;
    const struct ctr_origin *origin;
    struct ctr_slowest found;
};

/* An instance has a row of its own if it was named, or was live at the end. The rest share one. */
static bool belongs_in_row(const struct span_search *search, uint64_t run)
{
    const struct program_draft *draft = search->draft;
    bool named = query_names_arenas(draft->query);

    for (size_t i = 0; draft->of_instances && i < draft->selected->instances.count; i++) {
        const struct instance *instance = draft->selected->instances.items[i];

        if (instance->run == run && (named || instance_was_live(instance, draft->span.through)))
            return search->origin == draft->of_instances[i];
    }
    return !named && search->origin == draft->whole;
}

/* A stored time is cut to the microsecond, so one that equals an edge's is later than that edge. */
static bool ended_in_range(const struct report_span *range, int64_t time)
{
    return time >= range->since - range->since % MICROSECOND &&
           (range->through == NOW || time < range->until - range->until % MICROSECOND);
}

static void take_span(void *context, const struct ctr_slow_span *span, uint64_t run)
{
    struct span_search *search = context;

    if (!ended_in_range(&search->draft->span, span->time) || !belongs_in_row(search, run))
        return;
    struct ctr_slow_span *kept = ctr_slowest_insert(&search->found, CTR_SLOWEST, span);

    if (kept)
        kept->note = must((char *)ctr_pool_text(&search->draft->scratch, span->note));
}

void draft_add_slowest(struct program_draft *draft, const struct series *series,
                       const struct ctr_origin *origin, struct ctr_reading *reading)
{
    struct ctr_slow_span spans[CTR_SLOWEST];
    struct span_search search = {draft, origin, {spans}};
    struct ctr_distribution distribution = *reading->distribution;

    series_list_spans(draft->past, series, draft->span.after, draft->span.through, take_span,
                      &search);
    distribution.slowest = search.found;
    reading->distribution = must(ctr_distribution_copy(&draft->scratch, &distribution));
}

static bool tells_of_loss(const struct ctr_origin *origin)
{
    for (unsigned refusal = 0; refusal < CTR_REFUSALS; refusal++)
        if (origin->unpublished[refusal])
            return true;
    return origin->lost || origin->not_counted;
}

void draft_finish(struct program_draft *draft)
{
    if (!draft->whole && draft->selected->program->losses.count) {
        struct ctr_origin origin = describe_whole(draft);

        if (tells_of_loss(&origin))
            draft_whole_origin(draft);
    }
    draft_release(draft);
}

void draft_release(struct program_draft *draft)
{
    add_held_row(draft);
    ctr_pool_release(&draft->held_pool);
    free(draft->of_instances);
    ctr_pool_release(&draft->scratch);
}
