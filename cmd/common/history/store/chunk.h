/*
 * A chunk: the history of one tally over one block's samples. It has the tally's numbers as they
 * stood before those samples, so it can be read without any other, and then what changed at each.
 * Within a chunk, a sample is known by its index in the block.
 *
 * Encoded, it is a column for each field, a 0, and notes. A note is a sample's index, a rank, and
 * sized bytes. A column is:
 *
 *   1. its field's distance from the one before, or from -1;
 *   2. the field's value at the sample before the block's, signed;
 *   3. twice the count of changes, plus 1 if they differ, plus 512 if they have a unit;
 *   4. if there are any changes, the least of them, signed, and then any unit;
 *   5. if there are fewer changes than samples, how many samples lie before each and after the one
 *      before;
 *   6. if they differ, each less the least, in units.
 */
#ifndef COMMON_HISTORY_STORE_CHUNK_H
#define COMMON_HISTORY_STORE_CHUNK_H

#include "common/base/list.h"
#include "common/history/store/numbers.h"
#include "common/history/store/samples.h"

/*
 * The fields of a gauge's tally. All but the level, the holders and the owner's are written when
 * samples are merged. Only their change at a sample has a meaning, which concerns the samples that
 * were merged into that one.
 */
enum gauge_field {
    GAUGE_LEVEL,
    GAUGE_HOLDERS, /* with none, the gauge is absent and has no level */
    GAUGE_DIP,     /* how far below this sample's level the least one was */
    GAUGE_PEAK,    /* how far above it the greatest was */
    GAUGE_PASSED,  /* 1 if it is absent at this sample, but was not at all of those */
    GAUGE_OWNERS,  /* the store gives this one no meaning */
    GAUGE_AREA,    /* their struct gauge_area, less what it would be had all been as this one */
    GAUGE_PRESENT,
    GAUGE_FIELDS,
};

#define NOTE_ALWAYS_KEPT 0

struct chunk_change {
    ctr_value amount;
    uint16_t field, index;
};

/* Something that happened, such as a mark. The store does not look into it. */
struct chunk_note {
    unsigned index;
    uint64_t rank; /* NOTE_ALWAYS_KEPT; or else the higher, the more worth keeping */
    struct cursor content;
};

/* A zeroed one is empty. It is large, and made to be used again and again. */
struct tally_chunk {
    struct numbers start;
    LIST(struct chunk_change) changes; /* those of one field are in the order of their samples */
    LIST(struct chunk_note) notes;     /* in the order of their samples */
    LIST(struct chunk_change) sorted;  /* room for the encoder */
};

void chunk_clear(struct tally_chunk *chunk);
void chunk_release(struct tally_chunk *chunk);

static inline void chunk_add_change(struct tally_chunk *chunk, unsigned field, unsigned index,
                                    ctr_value amount)
{
    struct chunk_change change = {amount, field, index};

    if (chunk->changes.count < chunk->changes.capacity)
        chunk->changes.items[chunk->changes.count++] = change;
    else
        APPEND(&chunk->changes, change);
}

/* Writes nothing, and gives false, if the chunk has neither a change nor a note. */
bool chunk_encode(struct tally_chunk *chunk, unsigned sample_count, struct buffer *out);

/*
 * Adds an encoded chunk, with offset added to each index. Its start is taken only if the chunk was
 * empty. Notes point into the encoded bytes. Whatever those are, no index is past the samples.
 */
void chunk_decode(struct tally_chunk *chunk, struct cursor encoded, unsigned sample_count,
                  unsigned offset);

/*
 * Fills an empty chunk with just the changes of the samples from first up to end, and no notes. Its
 * start is as the numbers stood before those. This is many times quicker, where that is a small
 * part.
 */
void chunk_decode_part(struct tally_chunk *chunk, struct cursor encoded, unsigned sample_count,
                       unsigned first, unsigned end);

/* One note, and a run of them, as a chunk has them. */
void put_note(struct buffer *out, const struct chunk_note *note);
void chunk_decode_notes(struct tally_chunk *chunk, struct cursor encoded, unsigned sample_count,
                        unsigned offset);

/* The numbers after that many of the chunk's samples. */
void chunk_read(const struct tally_chunk *chunk, unsigned samples, struct numbers *numbers);

struct extremes {
    ctr_value min, max;
    bool known;
};

void extremes_include(struct extremes *extremes, ctr_value level);

/* A gauge over some samples. Its mean is the one divided by the other. */
struct gauge_area {
    ctr_value area;    /* the sum of each level times its sample's weight */
    ctr_value present; /* the sum of the weights of those at which it was there */
};

/* Adds a stretch of sampled time throughout which a gauge had those fields. */
void area_add_steady(struct gauge_area *sum, const ctr_value *fields, int64_t time);

/* What a gauge did over a range. A zeroed one has had no samples. */
struct gauge_summary {
    struct extremes extremes;
    struct gauge_area area;
    int64_t reached;   /* the sampled time up to which the area goes */
    bool is_unweighed; /* it moved within samples that version 2 merged, so the area is wrong */
};

/*
 * Takes in a gauge's samples from first up to end, and those merged into them; and for the area,
 * the time before those, in which it stood still.
 */
void chunk_summarize(const struct tally_chunk *chunk, const struct sample_list *list,
                     unsigned first, unsigned end, struct gauge_summary *summary);

/*
 * Merges samples: what happened at index i now happened at merged_into[i]. That starts at 0, and
 * rises by 0 or 1 at a time. Each sample that is left keeps only so many of its ranked notes.
 */
void chunk_merge_samples(struct tally_chunk *chunk, bool is_gauge, const uint8_t *merged_into,
                         const struct sample_list *samples, size_t ranked_kept);

#endif
