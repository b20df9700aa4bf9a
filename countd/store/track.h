/* One series in one lane: how a reading is laid out in cells, and put together again. */
#ifndef COUNTD_STORE_TRACK_H
#define COUNTD_STORE_TRACK_H

#include "format/buckets.h"
#include "store/ledger.h"

/* A part that has always been zero has no cell. These numbers are in the store. */
enum part_role {
    PART_VALUE,   /* or a distribution's sum */
    PART_PRESENT, /* a gauge's: 1 while its arena is live */
    PART_MIN,     /* INT64_MAX less the minimum, so that it only rises */
    PART_MAX,
    PART_LAST, /* plus one, so that 0 is unknown */
    PART_OPEN,
    PART_BELOW_FLOOR,
    PART_PREEMPTED,
    PART_KNOWS_PREEMPTED,
    PART_ARENA_MIN, /* these two are of the lane's latest arena alone */
    PART_ARENA_MAX,
    PART_BUCKETS = 16,
    PART_ROLES = PART_BUCKETS + CTR_BUCKETS,
};

struct part {
    uint32_t role, cell;
};

struct track {
    struct {
        struct part *items; /* by rising role */
        uint16_t count, capacity;
    } parts;
    struct lane *lane;
    struct series *series;
    struct track *next; /* the series' track in another lane */
    int64_t born;       /* the first sample with it */
    bool is_gauge;
    bool bound; /* the lane's latest arena has this series */
    bool unsaved;
};

/* The lane's arena has defined the series; has ended; has made way for another. */
void track_bind(struct track *track);
void track_end(struct track *track);
void track_unbind(struct track *track);

/* Goes on from another track of the same arena, which keeps what has been counted so far. */
void track_succeed(struct track *track, const struct track *earlier);

/* Takes in what the arena holds now. A count that has fallen is ignored. */
void track_set_value(struct track *track, ctr_value value);
void track_set_distribution(struct track *track, const struct ctr_distribution *distribution);

/* Gives a role a cell, for the journal's reader. */
void track_place_part(struct track *track, struct part part);

/* Chooses the moment to read: gives the value that a cell had then. */
typedef ctr_value cell_reader(const void *context, const struct cells *cells, uint32_t cell);
cell_reader cell_now, cell_base;

struct track_reading {
    struct ctr_reading reading; /* points into the rest */
    bool present;               /* for a gauge */
    ctr_value arena_min, arena_max;
    struct ctr_distribution distribution;
    struct ctr_bucket buckets[CTR_BUCKETS];
};

void track_read(const struct track *track, cell_reader *read, const void *context,
                struct track_reading *result);

/* Gives its exact extremes to a distribution that is all of what the reading's arena observed. */
void use_arena_extremes(struct ctr_distribution *distribution, const struct track_reading *reading);

#endif
