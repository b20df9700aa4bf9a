/*
 * Frames: by how much each of a user's cells changed at one sample. A cell that did not change is
 * not in the frame. Every 32nd sample also has a frame for the last 32 together, and so on for
 * 1,024 and 32,768, so the change over any stretch is the sum of a few dozen frames. A frame is
 * cut into pieces, each for a range of cells, so that one cell is read without the others.
 */
#ifndef COUNTD_STORE_FRAMES_H
#define COUNTD_STORE_FRAMES_H

#include "store/ring.h"

#define PIECE_SIZE 240 /* a piece ends once it has this many bytes of changes */

/* Adds a frame to a buffer. Zero it, but for frame. */
struct encoder {
    struct buffer *frame;
    uint32_t first, next; /* cells */
    size_t size;
    uint8_t tokens[PIECE_SIZE + 2 * (1 + MAX_NUMBER_BYTES)];
};

/* Cells must come in rising order. */
void encoder_add(struct encoder *encoder, uint32_t cell, ctr_value change);
void encoder_finish(struct encoder *encoder);

struct piece {
    uint64_t next, end; /* cells */
    struct cursor tokens;
};

struct piece get_piece(struct cursor *frame);
bool piece_next(struct piece *piece, uint32_t *cell, ctr_value *change);

/* Adds a sample's frame, which may be empty, to a stream of that many cells. */
void frames_append(struct ring *ring, struct stream *stream, int64_t sample,
                   const struct buffer *frame, size_t cell_count);

struct sums {
    uint32_t *cells; /* rising */
    ctr_value *values;
    size_t count;
};

/* Adds what each cell changed by from one sample, not before the horizon, to a later one. */
void frames_sum(const struct stream *stream, int64_t from, int64_t to, const struct sums *sums);

#endif
