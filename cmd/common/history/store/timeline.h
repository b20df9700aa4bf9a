/*
 * Which samples there are, and when each was taken. The times are the history of one tally, so they
 * are saved, merged and dropped like any other.
 *
 * A sample's number says how long it lasts. The first of each hour gets a multiple of 3,600, the
 * first of each minute one of 60, and no other sample gets either. (Those are the hours and minutes
 * of an interval of a second. They scale with it.)
 *
 * Each time that is given out here has been corrected for any wrong date, as eras.h explains.
 */
#ifndef COMMON_HISTORY_STORE_TIMELINE_H
#define COMMON_HISTORY_STORE_TIMELINE_H

#include "common/history/store/eras.h"
#include "common/history/store/past.h"

struct timeline {
    struct archive *archive;
    struct tally *times;
    uint64_t boot;  /* tells this boot from others; 0 if the kernel does not say */
    int64_t offset; /* of the clock from CLOCK_MONOTONIC */
    bool rebooted;  /* between the newest sample and the opening of the timeline */
    struct eras eras;
    bool is_watched;      /* it goes by this machine's clocks, as in a countd that has started */
    int64_t latest_event; /* the greatest time that timeline_date() has given */
};

/* Sets the clock going from the newest sample. Across a reboot, only the wall clock can say how. */
void timeline_open(struct timeline *timeline, struct archive *archive);

/* Call next if the archive was loaded from a store of version 2: see upgrade.c. */
void upgrade_version_2(struct timeline *timeline);

struct moment timeline_now(const struct timeline *timeline);

/*
 * Notices a step of the wall clock, or a long absence, before the next sample does. Call it when
 * sampling starts, and each second from then on.
 */
void timeline_watch(struct timeline *timeline);

/* Corrects a time that was read from the wall clock in the past, and has been kept since. */
int64_t timeline_true_time(const struct timeline *timeline, int64_t wall);

/*
 * The time to keep for an event that has just been found, which another process stamped. If that
 * cannot be right, the event is put just after all those found before it. One that is_old may be
 * older than the newest sample.
 */
int64_t timeline_date(struct timeline *timeline, int64_t stamped, bool is_old);

/* Makes notes of the eras that have none yet. */
void timeline_store_eras(struct timeline *timeline);

/* All zero before the first. */
struct moment timeline_newest(const struct timeline *timeline);

/* Ends a sample. after_gap says that some are missing before it; moment.unsampled is ignored. */
void timeline_append(struct timeline *timeline, struct moment moment, int64_t interval,
                     bool after_gap);

/* The milliseconds that a sample stands for: since the one before, but an interval for a gap. */
int64_t weight_of(struct moment previous, struct moment moment, int64_t interval);

/* The samples of one of the timeline's blocks, as past_samples() gives them, and their moments. */
const struct sample_list *timeline_list(const struct timeline *timeline, struct past_reader *past,
                                        size_t position, struct moment *moments);

/* Whether most of the time between two samples passed with none being taken. */
bool is_gap_between(struct moment earlier, struct moment later);

/* The samples that some streams all still have. */
struct resolution {
    const struct timeline *timeline;
    struct past_reader *past;
    int64_t left[TIERS]; /* the last sample that has left each tier, in any of the streams */
};

/* Starts with all that the timeline itself has. */
struct resolution resolution_of(const struct timeline *timeline, struct past_reader *past);

/* Keeps to what a stream has, for tallies that have not changed since the sample after one. */
void resolution_limit(struct resolution *resolution, const struct stream *stream,
                      int64_t changed_after);

/* The last of its samples at or before a number, or the first after it. 0 if there is none. */
int64_t sample_at_or_before(const struct resolution *resolution, int64_t number);
int64_t sample_after(const struct resolution *resolution, int64_t number);

/*
 * The last of its samples at or before a time, or 0. A sample counts as being at the very time that
 * it was due, too. If the wall clock was set back, a time means its second coming.
 */
int64_t sample_by_wall(const struct resolution *resolution, int64_t wall);
int64_t sample_by_clock(const struct resolution *resolution, int64_t clock);

struct moment sample_moment(const struct resolution *resolution, int64_t sample);

#endif
