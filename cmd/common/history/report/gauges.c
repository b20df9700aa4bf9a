/* Finds the tally whose history is a gauge's, and turns the store's summary of it into a level. */
#include "common/history/report/gauges.h"

#include "common/history/ledger/share.h"

#include <sys/param.h>

static bool names_statistic(const struct ctr_selectors *selectors, enum ctr_statistic_type type)
{
    each_pointer(selector, *selectors)
        if (selector->statistic.type == type && selector->gauge_extremes)
            return true;
    return false;
}

static bool asks_for(const struct request *request, enum ctr_statistic_type type)
{
    return names_statistic(&request->filter.selectors, type) ||
           names_statistic(&request->filter.needed, type);
}

bool request_describes_levels(const struct request *request)
{
    return asks_for(request, CTR_STAT_MIN) || asks_for(request, CTR_STAT_MAX) ||
           asks_for(request, CTR_STAT_MEAN);
}

static struct gauge_summary summarize(const struct program_draft *draft, const struct tally *tally,
                                      int64_t after, int64_t through)
{
    if (!tally || after > through)
        return (struct gauge_summary){0};
    return past_summarize(draft->past, tally, after, through, draft->span.present_weight);
}

/* Its share stays as it was last read, so it counts only until the end. */
static struct gauge_summary summarize_own_share(const struct program_draft *draft,
                                                const struct series *series,
                                                const struct instance *instance)
{
    const struct tally *share = share_tally(instance, series);
    struct gauge_summary summary = summarize(draft, share, draft->span.after, draft->span.through);
    struct numbers last;

    if (instance->state == CTR_STATE_LIVE || draft->span.through <= instance->ended_after)
        return summary;
    int64_t ended = past_sampled(draft->past, MAX(instance->ended_after, draft->span.after));

    tally_read(share, &last);
    const ctr_value fields[] = {numbers_get(&last, GAUGE_LEVEL), numbers_get(&last, GAUGE_HOLDERS)};

    area_add_steady(&summary.area, fields, ended - summary.reached);
    return summary;
}

static void lower_by(struct gauge_summary *summary, ctr_value amount)
{
    struct gauge_area *area = &summary->area;

    summary->extremes.min = wrapping_subtract(summary->extremes.min, amount);
    summary->extremes.max = wrapping_subtract(summary->extremes.max, amount);
    area->area = wrapping_subtract(area->area, wrapping_multiply(amount, area->present));
}

/* Once the primary has ended, the rest is the opposite of its share. Before, it was nothing. */
static bool ran_alone(const struct program_draft *draft, const struct series *series, int64_t after)
{
    struct extremes rest = summarize(draft, series->rest, after, NOW).extremes;
    struct numbers total;

    tally_read(series->total, &total);
    return !numbers_get(&total, GAUGE_HOLDERS) && rest.min == rest.max;
}

/* A primary's gauge is the total less the rest, and so is not known if the rest has moved too. */
static struct gauge_summary summarize_primary(const struct program_draft *draft,
                                              const struct series *series,
                                              const struct instance *instance)
{
    int64_t after = MAX(draft->span.after, series->primary_after), through = draft->span.through;
    struct gauge_summary summary = summarize(draft, series->total, after, through);
    struct numbers numbers;

    if (instance->state == CTR_STATE_LIVE) {
        if (series->rest && series->rest->changed_after >= after)
            return (struct gauge_summary){0};
        tally_read(series->rest, &numbers);
        lower_by(&summary, numbers_get(&numbers, GAUGE_LEVEL));
        return summary;
    }
    if (!ran_alone(draft, series, after))
        return (struct gauge_summary){0};
    /* What it held at its end was in no sample. */
    share_read(draft->past, instance, series, NOW, &numbers);
    if (through > instance->ended_after && numbers_get(&numbers, GAUGE_HOLDERS))
        extremes_include(&summary.extremes, numbers_get(&numbers, GAUGE_LEVEL));
    return summary;
}

/* A quotient times a scale, to the nearest. The divisor is a sampled time. */
static ctr_value scaled_quotient(ctr_value dividend, ctr_value divisor, int64_t scale)
{
    ctr_value rest = dividend % divisor * scale;

    rest += rest < 0 ? -divisor / 2 : divisor / 2;
    return wrapping_add(wrapping_multiply(dividend / divisor, scale), rest / divisor);
}

/* Areas wrap around, which does no harm unless the whole of one is too large. */
static bool may_have_overflowed(const struct gauge_summary *summary)
{
    ctr_value product;

    return __builtin_mul_overflow(summary->extremes.min, summary->area.present, &product) ||
           __builtin_mul_overflow(summary->extremes.max, summary->area.present, &product);
}

static void find_mean(const struct program_draft *draft, const struct series *series,
                      const struct gauge_summary *summary, struct ctr_level *level)
{
    int64_t scale = series->definition.is_value ? 1 : CTR_BILLION;
    int64_t length = summary->reached - past_sampled(draft->past, draft->span.after);
    ctr_value present = summary->area.present;

    if (summary->is_unweighed && asks_for(&draft->query->request, CTR_STAT_MEAN))
        must_succeed(ctr_snapshot_warn(
            draft->snapshot,
            "%s: %s has no mean that far back, since an earlier release merged those samples; "
            "it has :min and :max",
            series->program->key.name, series->definition.name));
    if (summary->is_unweighed || present < 0 || present > length || may_have_overflowed(summary))
        return;
    if (present) {
        level->mean = scaled_quotient(summary->area.area, present, scale);
        level->presence = (int64_t)MAX(1, scaled_quotient(present, length, CTR_BILLION));
    } else if (level->min == level->max) {
        /* It was there only at an edge, and so for no time that would count in a sum. */
        level->mean = wrapping_multiply(level->min, scale);
        level->presence = length ? 1 : CTR_BILLION;
    }
}

static void include_start(const struct program_draft *draft, const struct series *series,
                          const struct instance *instance, struct extremes *extremes)
{
    struct numbers numbers;

    if (instance)
        share_read(draft->past, instance, series, draft->span.after, &numbers);
    else
        past_read(draft->past, series->total, draft->span.after, &numbers);
    if (numbers_get(&numbers, GAUGE_HOLDERS))
        extremes_include(extremes, numbers_get(&numbers, GAUGE_LEVEL));
}

struct ctr_level gauge_over_span(const struct program_draft *draft, const struct series *series,
                                 const struct instance *instance)
{
    struct gauge_summary summary;

    if (!instance)
        summary = summarize(draft, series->total, draft->span.after, draft->span.through);
    else if (instance == series->program->primary)
        summary = summarize_primary(draft, series, instance);
    else
        summary = summarize_own_share(draft, series, instance);
    /* A process's extremes may be unknown, and its level at the start is then no answer. */
    if (draft->is_increase && (summary.extremes.known || !instance))
        include_start(draft, series, instance, &summary.extremes);
    struct ctr_level level = {summary.extremes.min, summary.extremes.max, summary.extremes.known};

    if (level.has_extremes)
        find_mean(draft, series, &summary, &level);
    return level;
}
