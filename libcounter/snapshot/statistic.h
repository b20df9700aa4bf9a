/* The numbers that a reading can be asked for: its value, or what follows a selector's colon. */
#ifndef CTR_SNAPSHOT_STATISTIC_H
#define CTR_SNAPSHOT_STATISTIC_H

#include "snapshot/error.h"
#include "snapshot/snapshot.h"

struct ctr_statistic {
    enum ctr_statistic_type {
        CTR_STAT_VALUE, /* none was named */
        CTR_STAT_COUNT,
        CTR_STAT_SUM,
        CTR_STAT_MIN,
        CTR_STAT_MAX,
        CTR_STAT_MEAN,
        CTR_STAT_LAST,
        CTR_STAT_OPEN,
        CTR_STAT_BELOW_FLOOR,
        CTR_STAT_PREEMPTED,
        CTR_STAT_SET, /* when a value was set, in billionths of a second like the value itself */
        CTR_STAT_QUANTILE,
    } type;
    uint32_t rank; /* a quantile's, in millionths */
};

#define CTR_STATISTIC_SIZE 16

int ctr_statistic_parse(const char *word, struct ctr_statistic *statistic, struct ctr_error *error);

/* "p99.9" and so on; "" for the plain value. Returns name. */
char *ctr_statistic_name(struct ctr_statistic statistic, char name[CTR_STATISTIC_SIZE]);

static inline bool ctr_statistic_equal(struct ctr_statistic a, struct ctr_statistic b)
{
    return a.type == b.type && a.rank == b.rank;
}

static inline bool ctr_statistic_is_extreme(struct ctr_statistic statistic)
{
    return statistic.type == CTR_STAT_MIN || statistic.type == CTR_STAT_MAX;
}

/* Those that a gauge has over a span of time. */
static inline bool ctr_statistic_describes_level(struct ctr_statistic statistic)
{
    return ctr_statistic_is_extreme(statistic) || statistic.type == CTR_STAT_MEAN;
}

/* Whether every series of a kind has it, whatever it is read over. */
bool ctr_statistic_applies(struct ctr_statistic statistic, enum ctr_kind kind);

/* Whether it is in nanoseconds, and whether it only ever accumulates, so that it has a rate. */
bool ctr_statistic_is_time(struct ctr_statistic statistic, enum ctr_kind kind);
bool ctr_statistic_accumulates(struct ctr_statistic statistic, enum ctr_kind kind);

/*
 * False when there is no such number, as for the p99 of nothing. A distribution's mean is rounded,
 * and a gauge's is in billionths.
 */
bool ctr_statistic_get(struct ctr_statistic statistic, const struct ctr_reading *reading,
                       ctr_value *value);

#endif
