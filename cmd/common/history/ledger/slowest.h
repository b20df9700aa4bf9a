/*
 * The history of a timer's slowest spans. Each is a note, ranked by its duration, so merged samples
 * keep their slowest. The notes are in a stream apart, which has only a part of the store, so they
 * cannot crowd out the history of the counts.
 *
 * A sample keeps its slowest span, and those others that are among the slowest of its minute so
 * far. That is a quarter of what keeping CTR_SLOWEST for each would cost, and loses nothing about a
 * whole minute. Spans wait in memory until their sample ends, so many processes cost as one does.
 */
#ifndef COMMON_HISTORY_LEDGER_SLOWEST_H
#define COMMON_HISTORY_LEDGER_SLOWEST_H

#include "common/history/ledger/ledger.h"

/* A span that the instance's arena has newly shown. */
void series_offer_span(struct series *series, const struct instance *instance,
                       const struct ctr_slow_span *span);

/* Moves the spans that are waiting to the store. Call it before each sample, and before the end. */
void ledger_store_spans(struct ledger *ledger);

/* run is the instance's. The note lasts for the call. */
typedef void span_visitor(void *context, const struct ctr_slow_span *span, uint64_t run);

/*
 * Gives at least the spans that ended between two samples, the second of which may be NOW. The
 * visitor must go by their times, and may get a span twice.
 */
void series_list_spans(struct past_reader *past, const struct series *series, int64_t after,
                       int64_t through, span_visitor *visit, void *context);

/* The tally that has a series' spans, or NULL. */
struct tally *series_spans_tally(const struct series *series);

/* As program_restore(). */
void series_restore_spans(struct series *series, struct tally *tally);

/* Frees their memory, and leaves the tally. */
void series_free_spans(struct series *series);

#endif
