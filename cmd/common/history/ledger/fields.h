/*
 * How a reading is laid out in a tally's fields, and how each field of a total follows from those
 * of the instances. A counter has only field 0. These numbers are in the store.
 */
#ifndef COMMON_HISTORY_LEDGER_FIELDS_H
#define COMMON_HISTORY_LEDGER_FIELDS_H

#include "common/history/store/chunk.h"
#include "format/buckets.h"
#include "snapshot/snapshot.h"

/* A gauge has those of enum gauge_field, and a value has these too. */
enum {
    VALUE_SET_AT = GAUGE_OWNERS,
    VALUE_IS_KEPT = 8, /* 1 if the ledger is one of its holders, in the place of a lost arena */
};

enum distribution_field {
    FIELD_SUM,
    FIELD_MIN, /* plus one, so that 0 is none */
    FIELD_MAX,
    FIELD_LAST, /* plus one */
    FIELD_OPEN,
    FIELD_BELOW_FLOOR,
    FIELD_PREEMPTED,
    FIELD_KNOWS_PREEMPTED,
    FIELD_BUCKETS = 16,
};

/* A reading, with room for what it points to. */
struct held_reading {
    struct ctr_reading reading;
    struct ctr_level level;
    struct ctr_distribution distribution;
    struct ctr_bucket buckets[CTR_BUCKETS];
};

void fields_from_reading(const struct ctr_series *series, const struct ctr_reading *reading,
                         struct numbers *numbers);
void fields_to_reading(const struct ctr_series *series, const struct numbers *numbers,
                       struct held_reading *held);

/*
 * An arena's counts only rise. One that seems far lower has wrapped, and a small fall is ignored.
 */
ctr_value count_rise(ctr_value before, ctr_value read);

/* What something new about an instance does to its share of a series, and to the total. */
struct effect {
    struct numbers on_share, on_total;
};

/* The instance's arena now holds what read says. A gauge that is absent is all zeros. */
void effect_of_reading(const struct ctr_series *series, const struct numbers *read,
                       const struct numbers *share, const struct numbers *total,
                       struct effect *effect);

/* The instance has ended: its gauges and open spans leave the total. Its counts stay. */
void effect_of_ending(const struct ctr_series *series, const struct numbers *share,
                      const struct numbers *total, struct effect *effect);

/* The same for a lasting arena's value, which the ledger keeps. */
void effect_of_keeping(const struct numbers *share, const struct numbers *total,
                       struct effect *effect);

/* How the total of a value changes when the ledger no longer keeps it. */
void fields_of_release(const struct numbers *total, struct numbers *change);

/* An instance that was taken to have ended has not. */
void effect_of_return(const struct ctr_series *series, const struct numbers *share,
                      const struct numbers *total, struct effect *effect);

/* How a total changes when it takes in what another series of its kind has counted. */
void fields_of_merger(const struct ctr_series *series, const struct numbers *more,
                      const struct numbers *total, struct numbers *change);

#endif
