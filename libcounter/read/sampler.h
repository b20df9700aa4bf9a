/*
 * Reads an open arena again and again: its series once each, then only their numbers.
 * A failure means that the file is damaged, or was cut short; values are then not to be used.
 */
#ifndef CTR_READ_SAMPLER_H
#define CTR_READ_SAMPLER_H

#include "format/buckets.h"
#include "read/arena.h"

#include <sys/stat.h>

/*
 * Gets a series with no origin and no reading. Its text is within the limits but may be any bytes,
 * and lasts only for the call. Anything but 0 stops the listing, which returns it, and offers the
 * same series again next time.
 */
typedef int ctr_series_visitor(void *context, size_t index, const struct ctr_series *draft);

/*
 * Lists the series defined since the last call. Their indices count up from 0, and hold until the
 * close. With nothing new it makes no system call.
 */
int ctr_arena_catalog(struct ctr_arena *arena, ctr_series_visitor *visit, void *context,
                      struct ctr_error *error);

/*
 * Sets values[index] for each listed series: a counter's or a gauge's value, and 0 for a histogram,
 * a timer or a series with is_value. It allocates nothing. It makes no system call, unless there
 * are process gauges: those are plain gauges here, and cost one for each process that has them.
 */
int ctr_arena_sample(struct ctr_arena *arena, int64_t *values, struct ctr_error *error);

/* Reads a listed series with is_value. Such a series is listed only once it has been set. */
int ctr_arena_value(struct ctr_arena *arena, size_t index, ctr_value *billionths, int64_t *set_at,
                    struct ctr_error *error);

/* Whether what was read of a series says that it has no level now. Only a relay's gauge can. */
bool ctr_arena_lacks_level(const struct ctr_arena *arena, const struct ctr_series *series,
                           const struct ctr_reading *reading);

/* Reads a listed histogram or timer. The result points into buckets. */
int ctr_arena_distribution(struct ctr_arena *arena, size_t index,
                           struct ctr_distribution *distribution,
                           struct ctr_bucket buckets[CTR_BUCKETS], struct ctr_error *error);

struct ctr_seen_spans {
    uint64_t checks[CTR_SLOWEST_PLACES];
};

/* A list of slow spans, with room for all that it points to. */
struct ctr_held_slowest {
    struct ctr_slowest list;
    struct ctr_slow_span spans[CTR_SLOWEST_PLACES];
    struct ctr_layout_span copies[CTR_SLOWEST_PLACES];
};

/*
 * Reads a listed timer's slowest spans, but for those that *seen says have been read: start that
 * zeroed, and this keeps it up to date. The notes may be any bytes. A histogram has no spans, nor
 * has a timer in an arena of release 1.0.0.
 */
int ctr_arena_slowest(struct ctr_arena *arena, size_t index, struct ctr_seen_spans *seen,
                      struct ctr_held_slowest *held, struct ctr_error *error);

/* Gets a mark with no origin, on the same terms as a ctr_series_visitor. */
typedef int ctr_mark_visitor(void *context, const struct ctr_mark_entry *draft);

/*
 * Lists the new marks that the arena still holds, oldest first. *seen is how many marks had been
 * made when the last one listed was: start it at 0, and this keeps it up to date.
 */
int ctr_arena_marks(struct ctr_arena *arena, uint64_t *seen, ctr_mark_visitor *visit, void *context,
                    struct ctr_error *error);

/* Gets a loss with no origin or program, on the same terms as a ctr_series_visitor. */
typedef int ctr_loss_visitor(void *context, const struct ctr_loss *draft);

/*
 * Lists all its losses, given the state that it is in: one for each cause and name, whose count
 * only rises. Once some of a cause's names are not known, one loss stands for all of that cause,
 * and has and_others or no name. With no loss to list, this costs a few loads.
 */
int ctr_arena_losses(struct ctr_arena *arena, enum ctr_state state, ctr_loss_visitor *visit,
                     void *context, struct ctr_error *error);

/* How long a relay may be silent before that is a loss, in nanoseconds; 0 for any other arena. */
int64_t ctr_arena_patience(const struct ctr_arena *arena);

/*
 * Its state now, in one system call, or a negative errno. Ask before sampling: what is read after
 * an arena has ended is final.
 */
int ctr_arena_state(struct ctr_arena *arena, struct ctr_error *error);

/* The file's owner, mode and inode, as of the opening or the last ctr_arena_describe(). */
const struct stat *ctr_arena_stat(const struct ctr_arena *arena);

int ctr_arena_fd(const struct ctr_arena *arena);

/* The path by which it was opened. */
const char *ctr_arena_path(const struct ctr_arena *arena);

/* Whether it outlives its writers: see format/lifetime.h. */
bool ctr_arena_is_lasting(const struct ctr_arena *arena);

/* Whether it is a lasting one that ctr-rm has removed, and not one whose file was lost. */
bool ctr_arena_was_removed(struct ctr_arena *arena);

/* The random number that tells it from every other arena. A copy has the same. */
uint64_t ctr_arena_id(const struct ctr_arena *arena);

/* Unlinks its path, if it has ended and the path still names it; -EBUSY if it is live. */
int ctr_arena_remove(struct ctr_arena *arena, struct ctr_error *error);

/* For a file that may be too damaged to be an arena: the steps of opening one, and of removal. */
int ctr_open_shared(const char *path, struct ctr_error *error); /* gives a descriptor */
int ctr_check_removable(int fd, const char *path, struct ctr_error *error);

#endif
