/* The ways in which a number can fall short of evidence. Each test adds its own sentence. */
#include "common/request/evidence.h"

#include "common/format/loss.h"
#include "common/request/losses.h"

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

/* A run that ended early did less work, and so would pass any limit on work. */
static bool is_from_failed_run(const struct grounds *grounds, struct text *missing)
{
    ctr_each_origin(origin, grounds->snapshot) {
        struct ctr_ending ending = origin->ending;

        if (ending.type < CTR_ENDING_FAILED || grounds->allow_failure)
            continue;
        if (ending.type == CTR_ENDING_FAILED)
            text_printf(missing, "the command exited with status %d", ending.code);
        else
            text_printf(missing, "the command was killed by signal %d (%s)", ending.code,
                        strsignal(ending.code));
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
