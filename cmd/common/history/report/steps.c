/* One walk back along the timeline finds every edge, since a search for each would take long. */
#include "common/history/report/steps.h"

#include <assert.h>
#include <sys/param.h>

struct cutting {
    struct range_edges *edges;
    const struct sample_range *range;
    const struct period *period;
    int64_t later;  /* the clock of the sample that was looked at last */
    int64_t target; /* that at which the next edge should be */
    int64_t step;
    int64_t steps_before; /* how many have been cut before the range */
};

/* Samples come latest first. Returns whether more are wanted. */
static bool consider(struct cutting *cutting, struct range_edge edge)
{
    const struct period *period = cutting->period;
    int64_t start = cutting->range->start.sample, clock = edge.moment.clock;
    bool is_nearest = clock - (cutting->later - clock) / 2 <= cutting->target;

    cutting->later = clock;
    if (edge.sample > start) {
        if (is_nearest &&
            cutting->target - cutting->step / 2 > cutting->range->start.moment.clock) {
            APPEND(cutting->edges, edge);
            cutting->target -=
                cutting->step * MAX(1, (cutting->target - clock) / cutting->step + 1);
        }
        return true;
    }
    if (edge.sample == start) {
        if (period->before.step)
            cutting->step = MIN(period->before.step, MAX_CLOCK);
    } else if (is_nearest) {
        cutting->steps_before++;
        if (period->before.doubling && cutting->steps_before % period->before.doubling == 0 &&
            cutting->steps_before > period->before.doubling)
            cutting->step = MIN(2 * cutting->step, MAX_CLOCK);
    } else {
        return true;
    }
    APPEND(cutting->edges, edge);
    cutting->target = clock - cutting->step;
    return cutting->steps_before < period->before.steps;
}

void cut_evenly(struct range_edges *edges, const struct sample_range *range,
                const struct period *period)
{
    const struct resolution *resolution = &range->resolution;
    const struct stream *stream = resolution->timeline->times->stream;
    int64_t end = range->end.moment.clock;
    int64_t step = MAX(1, (end - range->start.moment.clock) / period->steps);
    struct cutting cutting = {edges, range, period, end, end - step, step};

    assert(!edges->count && period->steps > 0);
    APPEND(edges, range->end);
    for (size_t position = stream->blocks.count + 1; position-- > 0;) {
        struct moment moments[MAX_BLOCK_SAMPLES];

        if (position < stream->blocks.count &&
            stream->blocks.items[position]->before >= range->end.sample)
            continue;
        /* A copy, since the resolution reads the timeline too. */
        struct sample_list samples =
            *timeline_list(resolution->timeline, resolution->past, position, moments);

        for (unsigned i = samples.count; i-- > 0;) {
            int64_t sample = samples.numbers[i];

            if (sample < range->end.sample && sample_at_or_before(resolution, sample) == sample &&
                !consider(&cutting, (struct range_edge){sample, moments[i]}))
                return;
        }
    }
}
