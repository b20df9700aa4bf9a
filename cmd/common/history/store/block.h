/*
 * A block: the chunks of a stream's tallies for a run of samples, in compressed pages. A tally that
 * did not change has no chunk. A block's bytes never change, so the thread that writes the file
 * shares them, and they are the same in memory and on disk.
 *
 * They are the tier, a list of samples, and the pages. A page is its first tally's id, its last
 * one's less that, and its chunks, compressed. Each chunk is sized, and follows its tally's id less
 * the one before.
 *
 * A tally's numbers at a sample come from its first chunk that ends after that sample. If it has
 * none, they are those that it has now, less the changes in its head since.
 */
#ifndef COMMON_HISTORY_STORE_BLOCK_H
#define COMMON_HISTORY_STORE_BLOCK_H

#include "common/history/store/chunk.h"

#include <stdatomic.h>

#define TIERS 3

struct block_page {
    uint64_t first, last; /* the ids of its tallies */
    size_t offset;
    /* Once it has been read: a bit for each id modulo 256, set if no such tally has a chunk. */
    uint64_t absent[4];
};

/* The file from which a reader's blocks are read again, when their pages are first needed. */
struct block_file {
    int fd;
    bool has_changed; /* some block was no longer there, and its pages were taken to be empty */
};

struct block {
    struct buffer bytes;
    size_t size;             /* of all its bytes */
    struct block_file *file; /* if only those before the first page are in memory; or NULL */
    uint64_t checksum;
    uint64_t serial; /* no other block in this process has had it */
    unsigned tier, sample_count;
    int64_t before, last; /* samples */
    LIST(struct block_page) pages;
    uint64_t largest_page; /* the bytes that it claims to take when decompressed */
    atomic_uint holders;

    struct extents place; /* in the file, or none; only the writing thread uses this */

    /* For a block of the timeline, the least of its times, once they have been asked for. */
    int64_t earliest[2];
    bool knows_earliest;
};

/* Takes the bytes over. NULL if they are no block. */
struct block *block_from_bytes(struct buffer bytes);

/*
 * Frees its pages, to be read from its place when they are needed. Most questions need a few blocks
 * of hundreds, and finding memory for the rest would take longer than checking them does.
 */
void block_leave_in_file(struct block *block, struct block_file *file);

/* A new block with the same chunks, and another list of the same samples. */
struct block *block_with_samples(const struct block *block, const struct sample_list *samples);

struct block *block_hold(struct block *block);
void block_release(struct block *block);

/* A zeroed one is ready. */
struct block_builder {
    struct buffer pages, page, chunk;
    uint64_t first, last;
};

/* Tallies must come by rising id. */
void block_add_chunk(struct block_builder *builder, uint64_t id, struct tally_chunk *chunk,
                     unsigned sample_count);

/* Releases the builder. NULL if no chunk had anything in it. */
struct block *block_finish(struct block_builder *builder, unsigned tier,
                           const struct sample_list *samples);

struct page_entry {
    uint64_t id;
    struct cursor chunk;
};

/* Keeps the page that was last needed decompressed. A zeroed one is ready. */
struct block_reader {
    uint64_t serial;
    struct sample_list samples;
    struct block_page *page; /* or NULL */
    struct buffer plain;
    LIST(struct page_entry) entries;
    size_t last_found; /* among the entries */
};

void block_reader_open(struct block_reader *reader, const struct block *block);

/* The index of the page that would have a tally's chunk, or else of the next. */
size_t block_page_index(const struct block *block, uint64_t id);

/* False if the tally is known to have no chunk there. It reads no page. */
bool block_may_have(const struct block *block, uint64_t id);

/* Finds a tally's chunk in the block that is open. It lasts until the reader's next use. */
bool block_find_chunk(struct block_reader *reader, struct block *block, uint64_t id,
                      struct cursor *chunk);

void block_reader_release(struct block_reader *reader);

#endif
