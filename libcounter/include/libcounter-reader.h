/* Reads the series that programs publish with libcounter. See ctr_reader_open(3). */
#ifndef LIBCOUNTER_READER_H
#define LIBCOUNTER_READER_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ctr_kind { CTR_KIND_COUNTER = 1, CTR_KIND_GAUGE, CTR_KIND_HISTOGRAM, CTR_KIND_TIMER };
enum ctr_state { CTR_STATE_LIVE = 1, CTR_STATE_EXITED, CTR_STATE_DEAD };

/* Some open arenas, and their series as of one reading. For one thread at a time. */
struct ctr_reader;

/* One series of one arena. It and its text last until the next refresh, or the close. */
struct ctr_series;

#pragma GCC visibility push(default)

/*
 * Opens and reads an arena, or all in a directory (NULL is $CTR_DIR); or those that a process
 * writes to or left behind. Like all here that give an int, they return 0 or a negative errno.
 */
int ctr_reader_open(const char *path, struct ctr_reader **reader);
int ctr_reader_open_pid(pid_t pid, struct ctr_reader **reader);

/* Reads the same arenas again. Those that fail are left out, and the first failure is returned. */
int ctr_reader_refresh(struct ctr_reader *reader);

/* Accepts NULL. */
void ctr_reader_close(struct ctr_reader *reader);

/* The series in the order of ctr-ls(1), from 0; NULL past the last. */
const struct ctr_series *ctr_reader_series(const struct ctr_reader *reader, size_t index);

/* What a selector names, added up over labels and arenas; -ENOENT if nothing matches. */
int ctr_reader_get(const struct ctr_reader *reader, const char *selector, int64_t *value);

/* The same, with the decimals that a value may have. */
int ctr_reader_get_real(const struct ctr_reader *reader, const char *selector, double *value);

const char *ctr_series_name(const struct ctr_series *series);
const char *ctr_series_help(const struct ctr_series *series);
const char *ctr_series_program(const struct ctr_series *series);
pid_t ctr_series_pid(const struct ctr_series *series);
enum ctr_kind ctr_series_kind(const struct ctr_series *series);
enum ctr_state ctr_series_state(const struct ctr_series *series);

/* Key, value, ..., NULL; sorted by key. */
const char *const *ctr_series_labels(const struct ctr_series *series);

/* A statistic such as "p99", or the value if that is NULL. */
int ctr_series_get(const struct ctr_series *series, const char *statistic, int64_t *value);
int ctr_series_get_real(const struct ctr_series *series, const char *statistic, double *value);

/* When a value was set, in nanoseconds since the epoch; 0 for any other series. */
int64_t ctr_series_set_at(const struct ctr_series *series);

/*
 * An arena that is truncated while it is read raises SIGBUS. Call this from a handler, with
 * si_addr. If it gives 1, return from the handler, and the reading fails; 0 means that the fault
 * is not the reader's.
 */
int ctr_reader_recover(const void *address);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
