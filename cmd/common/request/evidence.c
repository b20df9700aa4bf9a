/* The ways in which a number can fall short of evidence. Each test adds its own sentence. */
#include "common/request/evidence.h"

#include "common/base/numbers.h"
#include "common/format/loss.h"
#include "common/request/answer.h"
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

/* It is the beginning of history that counts: a gap in it loses nothing unless a loss says so. */
static bool lacks_history(const struct grounds *grounds, struct text *missing)
{
    const struct coverage *range = grounds->coverage;
    char begins[NUMBER_SIZE], length[NUMBER_SIZE], asked[NUMBER_SIZE];

    if (!range || !range->history_begins ||
        range->until - range->history_begins >= range->asked - range->asked / 10)
        return false;
    text_printf(missing,
                "history begins at %s, so it covers only %s of the %s asked for: wait, or ask for "
                "less",
                format_time(begins, range->history_begins),
                format_duration(length, (double)range->length),
                format_duration(asked, (double)range->asked));
    return true;
}

/* Counts are caught up after a gap, but where a gauge stood during it is not known. */
static bool rests_on_gap(const struct grounds *grounds, struct text *missing)
{
    const struct coverage *range = grounds->coverage;
    struct ctr_statistic statistic = grounds->selector->statistic;
    char unsampled[NUMBER_SIZE], length[NUMBER_SIZE];

    if (!range || range->unsampled <= range->length / 2 ||
        (!ctr_statistic_is_extreme(statistic) && statistic.type != CTR_STAT_MEAN))
        return false;
    ctr_each_series(series, grounds->snapshot) {
        if (!is_gauge(series) || !ctr_selector_matches(grounds->selector, series))
            continue;
        text_printf(missing,
                    "countd took no samples of %s for %s of these %s: ask for a longer range",
                    series->name, format_duration(unsampled, (double)range->unsampled),
                    format_duration(length, (double)range->length));
        return true;
    }
    return false;
}

bool evidence_is_complete(const struct grounds *grounds, struct text *missing)
{
    return !is_from_failed_run(grounds, missing) && !has_loss(grounds, missing) &&
           !has_overflowed(grounds, missing) && !lacks_history(grounds, missing) &&
           !rests_on_gap(grounds, missing);
}

static bool has_program(const struct ctr_snapshot *snapshot, const char *glob)
{
    ctr_each_series(series, snapshot)
        if (ctr_glob_matches(glob, series->origin->program))
            return true;
    return false;
}

bool has_every_program(const struct request *request, const struct ctr_snapshot *snapshot,
                       struct text *missing)
{
    each_item(glob, request->filter.programs) {
        if (!has_program(snapshot, glob)) {
            text_printf(missing,
                        "-P '%s' matches no program that has any of these series: "
                        "ctr-ls --arenas lists those that are running",
                        glob);
            return false;
        }
    }
    return true;
}
