/*
 * How history ages. The head is sealed into a block of tier 0, which has every sample. When the
 * store is full, a stream's oldest block of a tier has its samples merged and moves to the next
 * tier; from the last, it is dropped.
 *
 * Tier 1 keeps the samples whose numbers are multiples of 60, and tier 2 those of 3,600. So streams
 * age each at its own pace, and yet all have the samples that the oldest-looking of them has.
 */
#ifndef COMMON_HISTORY_STORE_TIERS_H
#define COMMON_HISTORY_STORE_TIERS_H

#include "common/history/store/archive.h"

#define LARGEST_HEAD (8 << 20) /* bytes; sealing those takes some hundredths of a second */

/* How many samples of tier 0 each of a tier's stands for. */
extern const int64_t tier_steps[TIERS];

/* Call after each sample. Seals the head if it is full, and returns whether it did. */
bool tiers_seal(struct archive *archive);

/* Merges and drops old samples until the blocks take no more than that many bytes. */
void tiers_trim(struct archive *archive, size_t bytes);

/* The same, but it stops once it has merged that many pages of blocks. Returns how many it has. */
size_t tiers_trim_some(struct archive *archive, size_t bytes, size_t pages);

/* What the blocks take. */
size_t tiers_bytes(const struct archive *archive);

/* Takes over a block that is newer than the stream's others, and of no higher a tier. */
void stream_add_block(struct stream *stream, struct block *block);

/* Puts a block, or nothing if that is NULL, in the place of count blocks. */
void stream_replace_blocks(struct stream *stream, size_t first, size_t count, struct block *block);

/* Drops the stream's history up to a sample, where a block that is missing ended. */
void stream_drop_through(struct stream *stream, int64_t sample);

/* Where the first block is that ends after a sample. If none does, the count of blocks. */
size_t stream_find_after(const struct stream *stream, int64_t sample);

#endif
