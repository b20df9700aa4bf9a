/*
 * Writes an arena that relays what another source has counted, for ctr-host and ctr-poll. One
 * process has it, with one stripe, and may have several. It ends when it is closed or that process
 * does. Unlike any other arena's, its gauges and values can be made absent again.
 */
#ifndef CTR_WRITE_RELAY_H
#define CTR_WRITE_RELAY_H

#include "write/trie.h"

/*
 * Makes one where the environment says, with more rights if given. Its series count as stalled once
 * there has been no round for patience nanoseconds. Returns 0 or a negative errno.
 */
int ctr_relay_open(struct ctr_writer *writer, const char *program, mode_t more_rights,
                   int64_t patience);

/* Tells readers that there has just been a round, and whether the source could be read in it. */
void ctr_relay_note_round(struct ctr_writer *writer, bool is_up);

/* Ends it as the exit of a process would. */
void ctr_relay_close(struct ctr_writer *writer);

/* Finds or adds a series, which readers see from its first update; or returns false with reason. */
bool ctr_relay_define(struct ctr_writer *writer, const struct ctr_definition *definition,
                      const char *const *labels, struct ctr_series_parts *series,
                      enum ctr_layout_reason *reason);

/* Tells readers that some series of this name are missing. */
void ctr_relay_refuse(struct ctr_writer *writer, const char *name, enum ctr_layout_reason reason);

/* Adds to a counter, or to the sum of a histogram or a timer. */
void ctr_relay_add(struct ctr_writer *writer, const struct ctr_series_parts *series,
                   uint64_t amount);

/* Observes a value so many times, and leaves the sum as it is. */
void ctr_relay_observe(struct ctr_writer *writer, const struct ctr_series_parts *series,
                       int64_t value, uint64_t times);

/* Sets a gauge to digits, or a value to digits / 10^scale as of a time after the epoch. */
void ctr_relay_set(struct ctr_writer *writer, const struct ctr_series_parts *series, int64_t digits,
                   unsigned scale, int64_t time);

/* Makes a gauge or a value absent, until it is set again. */
void ctr_relay_unset(const struct ctr_series_parts *series);

#endif
