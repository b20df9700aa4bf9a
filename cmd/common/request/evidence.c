/* The ways in which a number can fall short of evidence. Each test adds its own sentence. */
#include "common/request/evidence.h"

#include "common/format/loss.h"
#include "common/request/losses.h"

#include <assert.h>
#include <string.h>

static bool has_loss(const struct grounds *grounds, struct text *missing)
{
    struct ctr_loss loss;

    if (!find_loss(grounds->snapshot, grounds->request, grounds->selector, grounds->labels_apart,
                   &loss))
        return false;
    text_add_loss(missing, &loss);
    return true;
}

void text_add_ending(struct text *text, struct ctr_ending ending)
{
    assert(ending.type > CTR_ENDING_SUCCEEDED);
    if (ending.type == CTR_ENDING_STOPPED)
        text_add(text, "was stopped by --stop-after");
    else if (ending.type == CTR_ENDING_FAILED)
        text_printf(text, "exited with status %d", ending.code);
    else
        text_printf(text, "was killed by signal %d (%s)", ending.code, strsignal(ending.code));
}

/* A run that ended early did less work, and so would pass any limit on work. */
static bool is_from_failed_run(const struct grounds *grounds, struct text *missing)
{
    ctr_each_origin(origin, grounds->snapshot) {
        if (origin->ending.type <= CTR_ENDING_SUCCEEDED || grounds->allow_failure)
            continue;
        text_add(missing, "the command ");
        text_add_ending(missing, origin->ending);
        text_printf(missing, ", so the counts of %s may be too low: --allow-failure takes them",
                    origin->program);
        return true;
    }
    return false;
}

/* A count only rises, so one below zero has wrapped. Sums stop at the ends of their range. */
static bool is_out_of_range(const struct ctr_series *series)
{
    const struct ctr_reading *reading = &series->reading;

    if (series->kind != CTR_KIND_GAUGE && reading->value < 0)
        return true;
    if (reading->distribution && reading->distribution->sum < 0)
        return true;
    return !series->is_derived &&
           (reading->value == CTR_VALUE_MAX || reading->value == CTR_VALUE_MIN);
}

static bool has_overflowed(const struct grounds *grounds, struct text *missing)
{
    ctr_each_series(series, grounds->snapshot) {
        if (is_out_of_range(series) && ctr_selector_matches(grounds->selector, series)) {
            text_printf(missing, "%s: %s has overflowed", series->origin->program, series->name);
            return true;
        }
    }
    return false;
}

bool evidence_is_complete(const struct grounds *grounds, struct text *missing)
{
    return !is_from_failed_run(grounds, missing) && !has_loss(grounds, missing) &&
           !has_overflowed(grounds, missing);
}
