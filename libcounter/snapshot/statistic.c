/* Names and computes the statistics. */
#include "snapshot/statistic.h"

#include "format/buckets.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#define RANK_PER_PERCENT 10000

static const char *const names[CTR_STAT_QUANTILE] = {
    "", "count", "sum", "min", "max", "mean", "last", "open", "below_floor", "preempted", "set",
};

/* A percentage of up to four decimals, as a rank. */
static bool parse_rank(const char *text, uint32_t *rank)
{
    const char *start = text;
    uint32_t percent = 0;

    while (*text >= '0' && *text <= '9' && percent <= 100)
        percent = percent * 10 + (*text++ - '0');
    *rank = percent * RANK_PER_PERCENT;
    if (text > start && text[0] == '.' && text[1]) {
        text++;
        for (uint32_t unit = RANK_PER_PERCENT / 10; unit && *text >= '0' && *text <= '9';
             unit /= 10)
            *rank += unit * (*text++ - '0');
    }
    return text > start && !*text && *rank <= 100 * RANK_PER_PERCENT;
}

int ctr_statistic_parse(const char *word, struct ctr_statistic *statistic, struct ctr_error *error)
{
    *statistic = (struct ctr_statistic){CTR_STAT_QUANTILE, 0};
    if ((word[0] == 'p' || word[0] == 'P') && word[1] >= '0' && word[1] <= '9') {
        if (!parse_rank(word + 1, &statistic->rank))
            return ctr_fail(error, EINVAL, "a percentile is p0 to p100, with 4 decimals at most");
        return 0;
    }
    for (statistic->type = CTR_STAT_COUNT; statistic->type < CTR_STAT_QUANTILE; statistic->type++)
        if (!strcasecmp(word, names[statistic->type]))
            return 0;
    return ctr_fail(error, EINVAL,
                    "no statistic '%s': there are count, sum, min, max, mean, p50, p99 and so on, "
                    "last, open, below_floor, preempted and set",
                    word);
}

char *ctr_statistic_name(struct ctr_statistic statistic, char name[CTR_STATISTIC_SIZE])
{
    if (statistic.type != CTR_STAT_QUANTILE) {
        snprintf(name, CTR_STATISTIC_SIZE, "%s", names[statistic.type]);
        return name;
    }
    int length = snprintf(name, CTR_STATISTIC_SIZE, "p%u.%04u", statistic.rank / RANK_PER_PERCENT,
                          statistic.rank % RANK_PER_PERCENT);

    while (name[length - 1] == '0')
        length--;
    if (name[length - 1] == '.')
        length--;
    name[length] = '\0';
    return name;
}

bool ctr_statistic_applies(struct ctr_statistic statistic, enum ctr_kind kind)
{
    if (statistic.type >= CTR_STAT_LAST && statistic.type <= CTR_STAT_PREEMPTED)
        return kind == CTR_KIND_TIMER;
    if (statistic.type == CTR_STAT_SET)
        return kind == CTR_KIND_GAUGE;
    return statistic.type == CTR_STAT_VALUE || ctr_has_distribution(kind);
}

bool ctr_statistic_is_time(struct ctr_statistic statistic, enum ctr_kind kind)
{
    return kind == CTR_KIND_TIMER &&
           (statistic.type == CTR_STAT_QUANTILE ||
            (statistic.type >= CTR_STAT_SUM && statistic.type <= CTR_STAT_LAST));
}

bool ctr_statistic_accumulates(struct ctr_statistic statistic, enum ctr_kind kind)
{
    return kind != CTR_KIND_GAUGE &&
           (statistic.type <= CTR_STAT_SUM || statistic.type == CTR_STAT_BELOW_FLOOR ||
            statistic.type == CTR_STAT_PREEMPTED);
}

static ctr_value mean(const struct ctr_distribution *distribution)
{
    ctr_value count = ctr_distribution_count(distribution);

    return count > 0 ? ctr_value_add(distribution->sum, count / 2) / count : 0;
}

/* A statistic that describes the observations, of which the distribution must have some. */
static ctr_value describe(struct ctr_statistic statistic, const struct ctr_distribution *from)
{
    switch (statistic.type) {
    case CTR_STAT_MIN:
        return from->min;
    case CTR_STAT_MAX:
        return from->max;
    case CTR_STAT_MEAN:
        return mean(from);
    case CTR_STAT_LAST:
        return from->last;
    default:
        return ctr_distribution_quantile(from, statistic.rank);
    }
}

static bool is_of_unknown_size(ctr_value value, const struct ctr_distribution *from)
{
    int64_t least = ctr_bucket_min(ctr_bucket_of(CTR_UNKNOWN_SIZE));

    return value >= least && from->sum < least;
}

bool ctr_statistic_get(struct ctr_statistic statistic, const struct ctr_reading *reading,
                       ctr_value *value)
{
    const struct ctr_distribution *from = reading->distribution;

    *value = reading->value;
    if (statistic.type <= CTR_STAT_COUNT)
        return true;
    if (ctr_statistic_is_extreme(statistic) && reading->level && reading->level->has_extremes) {
        *value = statistic.type == CTR_STAT_MIN ? reading->level->min : reading->level->max;
        return true;
    }
    if (statistic.type == CTR_STAT_MEAN && ctr_level_has_mean(reading->level)) {
        *value = reading->level->mean;
        return true;
    }
    if (statistic.type == CTR_STAT_SET) {
        *value = reading->level ? reading->level->set_at : 0;
        return *value != 0;
    }
    /* A listing in text keeps a distribution's count, and nothing else. */
    if (!from || reading->value != ctr_distribution_count(from))
        return false;
    switch (statistic.type) {
    case CTR_STAT_SUM:
        *value = from->sum;
        return true;
    case CTR_STAT_OPEN:
        *value = from->open;
        return true;
    case CTR_STAT_BELOW_FLOOR:
        *value = from->below_floor;
        return true;
    case CTR_STAT_PREEMPTED:
        *value = from->preempted;
        return *value >= 0;
    default:
        if (!from->bucket_count)
            return false;
        *value = describe(statistic, from);
        return *value >= 0 && !is_of_unknown_size(*value, from);
    }
}
