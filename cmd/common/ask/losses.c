/* Turns the losses that origins record into warnings. */
#include "common/ask/losses.h"

#include "common/base/list.h"
#include "common/base/memory.h"

#include <inttypes.h>
#include <string.h>

static const char *const refusal_causes[CTR_REFUSALS] = {
    [CTR_REFUSED_ROOM] = "no room (is the directory full, or CTR_SIZE too small?)",
    [CTR_REFUSED_CLASH] = "the name is taken by another kind of series",
    [CTR_REFUSED_LIMIT] = "past a limit, such as a name's length (see libcounter(7))",
    [CTR_REFUSED_INVALID] = "an empty name, or a label that is empty, repeated or has no value",
};

static void warn_of_origin(struct ctr_snapshot *snapshot, const struct ctr_origin *origin)
{
    const char *who = *origin->arena ? origin->arena : origin->program;

    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++) {
        const char *first = origin->unpublished_name[refusal];

        if (origin->unpublished[refusal])
            must_succeed(ctr_snapshot_warn(snapshot, true,
                                           "%s: %" PRId64 " series not published%s%s: %s", who,
                                           origin->unpublished[refusal], *first ? ", first " : "",
                                           first, refusal_causes[refusal]));
    }
    if (origin->lost)
        must_succeed(ctr_snapshot_warn(snapshot, true,
                                       "%s: %" PRId64 " observations or marks lost: no room", who,
                                       origin->lost));
}

static bool has_losses(const struct ctr_origin *origin)
{
    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        if (origin->unpublished[refusal])
            return true;
    return origin->lost;
}

/* An arena records the name of only the first series that it refuses for each cause. */
static bool may_have_lost_match(const struct ctr_snapshot *snapshot,
                                const struct ctr_origin *origin, const struct ctr_filter *filter)
{
    if (!filter || (!filter->selectors.count && !filter->needed.count))
        return true;
    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        if (*origin->unpublished_name[refusal] &&
            ctr_filter_wants_name(filter, origin->unpublished_name[refusal]))
            return true;
    ctr_each_series(series, snapshot)
        if (!strcmp(series->origin->program, origin->program))
            return true;
    each_pointer(selector, filter->selectors)
        if (!ctr_snapshot_has_match(snapshot, selector))
            return true;
    each_pointer(name, filter->needed)
        if (!name->test_count && !ctr_snapshot_has_match(snapshot, name))
            return true;
    return false;
}

void warn_of_losses(struct ctr_snapshot *snapshot, const struct ctr_filter *filter)
{
    ctr_each_origin(origin, snapshot)
        if (has_losses(origin) && may_have_lost_match(snapshot, origin, filter))
            warn_of_origin(snapshot, origin);
}
