/*
 * The snapshot: every source produces one, and every output consumes one. It owns all that it
 * points to, and its text is valid UTF-8 and never NULL. A zeroed snapshot is empty.
 */
#ifndef CTR_SNAPSHOT_SNAPSHOT_H
#define CTR_SNAPSHOT_SNAPSHOT_H

#include "snapshot/distribution.h"
#include "snapshot/labels.h"
#include "snapshot/loss.h"

#include <libcounter-reader.h>
#include <stdbool.h>

/* Why a writer could not publish a series. */
enum ctr_refusal {
    CTR_REFUSED_ROOM,
    CTR_REFUSED_CLASH,
    CTR_REFUSED_LIMIT,
    CTR_REFUSED_INVALID,
    CTR_REFUSALS,
};

#define CTR_OWN_SOURCE "libcounter"

/* How the command that ctr-run measured ended, from best to worst. */
struct ctr_ending {
    enum ctr_ending_type {
        CTR_ENDING_UNKNOWN, /* the origin is not from ctr-run, or predates this record */
        CTR_ENDING_SUCCEEDED,
        CTR_ENDING_STOPPED, /* by --stop-after */
        CTR_ENDING_FAILED,  /* code is the exit status */
        CTR_ENDING_KILLED,  /* code is the signal's number */
    } type;
    int code;
};

/* Where series come from: an arena, another program's file, or a program's merged arenas. */
struct ctr_origin {
    const char *arena;  /* the file's name; "" once merged */
    const char *path;   /* "" if not known */
    const char *source; /* CTR_OWN_SOURCE, "jvm" and so on */
    const char *program;
    int64_t pid;          /* 0 if merged or not known */
    int64_t uid;          /* or CTR_UNKNOWN */
    int64_t started;      /* nanoseconds since the epoch; 0 if not known */
    int64_t size;         /* bytes in use */
    int64_t series_count; /* before any filter */
    int64_t unpublished[CTR_REFUSALS];
    const char *unpublished_name[CTR_REFUSALS]; /* the first one's, or "" */
    int64_t lost; /* observations and marks for which there was no room */

    /* Only countd knows these, and gives them with a program's totals. */
    int64_t not_counted;    /* series that were published, but that countd had no room for */
    int64_t live_processes; /* arenas that are being written to */
    int64_t dead_processes; /* arenas whose writers have died without exiting, ever */

    struct ctr_ending ending;
    size_t rank; /* its place at the last sort; equal origins share one */
    unsigned stripes;
    enum ctr_state state;
    bool kept;
    bool lasting; /* the arena outlives its writers, and counts as live: see ctr-put(1) */
    bool dropped; /* see ctr_snapshot_drop() */
    struct ctr_origin *next;
};

/* What is known of a gauge besides where it stands. */
struct ctr_level {
    ctr_value min, max; /* its least and greatest over a span of time, if has_extremes */
    bool has_extremes;
    int64_t set_at; /* a value's: when it was set, in nanoseconds since the epoch; else 0 */

    /*
     * Over the same span: for what part of it the gauge was there, and its mean during that part,
     * weighted by time. Both are billionths, whatever the gauge's unit. With a presence of 0, the
     * mean is not known.
     */
    int64_t presence;
    ctr_value mean;
    int64_t
        turns; /* in a sum: for how much more of the span some of its gauges may have been there */
};

/* A sum's mean is not known if its gauges may have taken turns, and so spread it over a longer
 * time. */
static inline bool ctr_level_has_mean(const struct ctr_level *level)
{
    return level && level->presence && level->turns <= level->presence / 10;
}

/* What one series held at some moment, or how much it rose over some span of time. */
struct ctr_reading {
    ctr_value value;                             /* a distribution's is its count */
    const struct ctr_distribution *distribution; /* for histograms and timers, else NULL */
    const struct ctr_level *level;               /* for some gauges, else NULL */
};

struct ctr_series {
    struct ctr_reading reading;
    const struct ctr_origin *origin;
    const char *name;          /* folded */
    const char *const *labels; /* key, value, ..., NULL; sorted by key */
    const char *category, *title, *help;
    const struct ctr_reading *runs; /* each run's, when ctr-run repeated a command */
    unsigned run_count;
    enum ctr_kind kind : 8;
    /*
     * A value is a gauge that is set, and never added up: of two readings the newer counts. It may
     * have decimals, so all numbers in its readings are billionths.
     */
    bool is_value;
    bool is_derived; /* a value that -x has worked out */
    bool is_time;    /* and that is a number of nanoseconds */
};

/* countd gives a process's start and end as marks too, but only to a request that asks. */
enum ctr_mark_type { CTR_MARK_TEXT, CTR_MARK_START, CTR_MARK_EXIT, CTR_MARK_DEATH };

struct ctr_mark_entry {
    const struct ctr_origin *origin;
    const char *text;
    int64_t time; /* nanoseconds since the epoch */
    int64_t pid;
    enum ctr_mark_type type;
};

/* Something that whoever reads a snapshot's numbers should be told, and that is no loss. */
struct ctr_warning {
    const char *text; /* one line, with no command's name before it */
    struct ctr_warning *next;
};

struct ctr_snapshot {
    int64_t time;   /* nanoseconds since the epoch; 0 if not known */
    int64_t window; /* nanoseconds that the values are an increase over; 0 for plain values */
    int64_t since;  /* when that window began, by the wall clock; 0 if not known */
    struct ctr_warning *warnings, *last_warning;
    struct ctr_loss *losses;
    size_t loss_count, loss_capacity;
    struct ctr_origin *origins, *last_origin;
    struct ctr_series *series;
    size_t series_count, series_capacity;
    struct ctr_mark_entry *marks;
    size_t mark_count, mark_capacity;
    struct ctr_pool pool;
};

/*
 * Sorting scatters series' names in memory, so a loop over series prefetches them this far ahead.
 */
#define CTR_FETCH_AHEAD 8

static inline bool ctr_walk_goes_on(const struct ctr_snapshot *snapshot,
                                    const struct ctr_series *each)
{
    ptrdiff_t left = each ? snapshot->series + snapshot->series_count - each : 0;

    if (left > CTR_FETCH_AHEAD)
        __builtin_prefetch(each[CTR_FETCH_AHEAD].name);
    return left > 0;
}

#define ctr_each_series(each, snapshot)                                                            \
    for (struct ctr_series * (each) = (snapshot)->series; ctr_walk_goes_on(snapshot, each);        \
         (each)++)
#define ctr_each_loss(each, snapshot)                                                              \
    for (struct ctr_loss * (each) = (snapshot)->losses;                                            \
         (each) && (each) < (snapshot)->losses + (snapshot)->loss_count; (each)++)
#define ctr_each_origin(each, snapshot)                                                            \
    for (struct ctr_origin * (each) = (snapshot)->origins; each; (each) = (each)->next)

/*
 * These copy a draft and all that it points to, but for its origin, which must be one of this
 * snapshot's. In a draft, text may be NULL or any bytes, and labels NULL or in any order. They
 * return NULL when memory runs out. Adding a series or a mark may move the others.
 */
struct ctr_origin *ctr_snapshot_add_origin(struct ctr_snapshot *snapshot,
                                           const struct ctr_origin *draft);
struct ctr_series *ctr_snapshot_add_series(struct ctr_snapshot *snapshot,
                                           const struct ctr_series *draft);
struct ctr_mark_entry *ctr_snapshot_add_mark(struct ctr_snapshot *snapshot,
                                             const struct ctr_mark_entry *draft);

/* Adds a warning, unless the snapshot has it already. Returns 0 or -ENOMEM. */
int ctr_snapshot_warn(struct ctr_snapshot *snapshot, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Clears all but what says which program it is, so that merging it into another adds nothing. */
void ctr_origin_keep_identity(struct ctr_origin *origin);

/* Removes the origins marked as dropped, with all that is theirs, and series with no origin. */
void ctr_snapshot_drop(struct ctr_snapshot *snapshot);

/* Takes back an origin, and those added after it, with their series and marks. */
void ctr_snapshot_retract(struct ctr_snapshot *snapshot, const struct ctr_origin *origin);

/* Frees everything, and leaves the snapshot empty. */
void ctr_snapshot_release(struct ctr_snapshot *snapshot);

static inline bool ctr_has_distribution(enum ctr_kind kind)
{
    return kind == CTR_KIND_HISTOGRAM || kind == CTR_KIND_TIMER;
}

/* The manual's words. The reverse ignores case, and gives 0 for any other word. */
const char *ctr_kind_name(enum ctr_kind kind);
const char *ctr_state_name(enum ctr_state state);
const char *ctr_refusal_name(enum ctr_refusal refusal);
enum ctr_kind ctr_kind_named(const char *word);
enum ctr_state ctr_state_named(const char *word);

#endif
