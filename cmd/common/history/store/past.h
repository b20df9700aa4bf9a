/* Reads a tally's history: its numbers at a sample, its notes, and a gauge's summary. */
#ifndef COMMON_HISTORY_STORE_PAST_H
#define COMMON_HISTORY_STORE_PAST_H

#include "common/history/store/archive.h"

/* In place of a sample: the present, which is later than the newest sample. */
#define NOW INT64_MAX

/*
 * Keeps the pages that it has decompressed, so that reading tallies in the order of their ids is
 * cheap. The archive may change between calls.
 */
struct past_reader;

struct past_reader *past_open(const struct archive *archive);
void past_close(struct past_reader *past);

const struct archive *past_archive(const struct past_reader *past);

/*
 * The result is exact if the tally's stream still has that sample; see timeline.h. A NULL tally is
 * all zeros.
 */
void past_read(struct past_reader *past, const struct tally *tally, int64_t sample,
               struct numbers *numbers);

/* The sampled time at a sample, or at the last before it that the timeline has. */
int64_t past_sampled(struct past_reader *past, int64_t sample);

/*
 * A gauge at the samples after one, up to another or NOW. Its present level has the weight that is
 * given, since it is in no sample yet.
 */
struct gauge_summary past_summarize(struct past_reader *past, const struct tally *tally,
                                    int64_t after, int64_t through, int64_t present_weight);

typedef void note_visitor(void *context, uint64_t rank, struct cursor content);

/* Gives the notes of the samples after one, up to another or NOW. The visitor must not use past. */
void past_notes(struct past_reader *past, const struct tally *tally, int64_t after, int64_t through,
                note_visitor *visit, void *context);

/*
 * The samples of a stream's block, and a tally's chunk there or NULL. The position after the last
 * block is the head. Each result lasts until past is next used for another block.
 */
const struct sample_list *past_samples(struct past_reader *past, const struct stream *stream,
                                       size_t position);
const struct tally_chunk *past_chunk(struct past_reader *past, const struct tally *tally,
                                     size_t position);

#endif
