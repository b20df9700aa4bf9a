/* Picks a row's slowest spans from those of its timer. */
#include "query/slowest.h"

#include "common/base/clock.h"
#include "common/history/ledger/instance.h"
#include "common/history/ledger/slowest.h"
#include "query/scope.h"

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
