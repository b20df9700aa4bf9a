/* Compresses changes into frames, and adds them up again. */
#include "store/frames.h"

#include "common/base/memory.h"

#include <stdlib.h>

/* A token's first byte. Below SHORT_SKIP, it is itself the next cell's change. */
enum {
    SHORT_SKIP = 128, /* passes over 1 to 64 cells */
    MEDIUM = 192,     /* with the next byte, a change from MEDIUM_MIN to MEDIUM_MAX */
    LONG_SKIP = 254,  /* a number follows */
    LARGE = 255,      /* a signed number follows */
    MEDIUM_MIN = -4096,
    MEDIUM_MAX = MEDIUM_MIN + (LONG_SKIP - MEDIUM) * 256 - 1,
};

enum { LEVELS = 4, LEVEL_BITS = 5 };

static int64_t samples_at(unsigned level)
{
    return INT64_C(1) << (LEVEL_BITS * level);
}

/* Frames lie in a stream in this order. */
static int64_t position_of(int64_t sample, unsigned level)
{
    return sample * LEVELS + level;
}

static uint8_t *encode_skip(uint8_t *out, uint32_t cells)
{
    if (cells <= MEDIUM - SHORT_SKIP) {
        *out = SHORT_SKIP + cells - 1;
        return out + 1;
    }
    *out = LONG_SKIP;
    return encode_number(out + 1, cells);
}

static uint8_t *encode_change(uint8_t *out, ctr_value change)
{
    if (change >= 0 && change < SHORT_SKIP) {
        *out = (uint8_t)change;
        return out + 1;
    }
    if (change >= MEDIUM_MIN && change <= MEDIUM_MAX) {
        out[0] = MEDIUM + ((int)change - MEDIUM_MIN) / 256;
        out[1] = (uint8_t)(change - MEDIUM_MIN);
        return out + 2;
    }
    *out = LARGE;
    return encode_signed(out + 1, change);
}

void encoder_add(struct encoder *encoder, uint32_t cell, ctr_value change)
{
    uint8_t *out = encoder->tokens + encoder->size;

    if (!change)
        return;
    if (!encoder->size)
        encoder->first = cell;
    else if (cell > encoder->next)
        out = encode_skip(out, cell - encoder->next);
    encoder->size = encode_change(out, change) - encoder->tokens;
    encoder->next = cell + 1;
    if (encoder->size >= PIECE_SIZE)
        encoder_finish(encoder);
}

void encoder_finish(struct encoder *encoder)
{
    if (!encoder->size)
        return;
    put_number(encoder->frame, encoder->first);
    put_number(encoder->frame, encoder->next - encoder->first);
    put_number(encoder->frame, encoder->size);
    put_bytes(encoder->frame, encoder->tokens, encoder->size);
    encoder->size = 0;
}

struct piece get_piece(struct cursor *frame)
{
    struct piece piece;

    piece.next = get_number(frame, INT32_MAX);
    piece.end = piece.next + get_number(frame, INT32_MAX);
    piece.tokens = get_bytes(frame);
    return piece;
}

static inline bool next_change(struct piece *piece, uint32_t *cell, ctr_value *change)
{
    struct cursor *tokens = &piece->tokens;

    while (has_more(tokens) && piece->next < piece->end) {
        int token = *tokens->next++;

        if (token < SHORT_SKIP) {
            *change = token;
        } else if (token < MEDIUM || token == LONG_SKIP) {
            piece->next += token < MEDIUM ? token - SHORT_SKIP + 1U : get_number(tokens, INT32_MAX);
            continue;
        } else if (token < LONG_SKIP && has_more(tokens)) {
            *change = MEDIUM_MIN + (token - MEDIUM) * 256 + *tokens->next++;
        } else {
            *change = get_signed(tokens);
        }
        *cell = piece->next++;
        return true;
    }
    return false;
}

bool piece_next(struct piece *piece, uint32_t *cell, ctr_value *change)
{
    return next_change(piece, cell, change);
}

/* In a block, each piece follows its position, counted from that of the block's before. */
static void append(struct ring *ring, struct stream *stream, int64_t sample, unsigned level,
                   const struct buffer *frame)
{
    enum { POSITION_SIZE = 9 };

    for (size_t done = 0, size; done < frame->count; done += size) {
        struct cursor rest = {frame->items + done, frame->items + frame->count};
        uint8_t position[MAX_NUMBER_BYTES], *end;
        const struct block *block;

        get_piece(&rest);
        size = rest.next - (frame->items + done);
        block = ring_reserve(ring, stream, POSITION_SIZE + size);
        end = encode_number(position, position_of(sample - block->before, level));
        stream_write(stream, sample, position, end - position);
        stream_write(stream, sample, frame->items + done, size);
    }
}

/* Moves forward through a stream's pieces. Past the last, position is INT64_MAX. */
struct walk {
    const struct blocks *blocks;
    size_t block;
    struct cursor rest;
    int64_t position;
    struct piece piece;
};

static void read_piece(struct walk *walk)
{
    walk->position = position_of(walk->blocks->items[walk->block]->before, 0) +
                     (int64_t)get_number(&walk->rest, position_of(MAX_SAMPLE, 0));
    walk->piece = get_piece(&walk->rest);
}

static struct walk walk_from(const struct blocks *blocks, size_t index)
{
    struct walk walk = {.blocks = blocks, .block = index, .position = INT64_MAX};

    if (index < blocks->count) {
        const struct block *block = blocks->items[index];

        walk.rest = (struct cursor){block->bytes, block->bytes + block->used};
        read_piece(&walk);
    }
    return walk;
}

static bool is_short_of(const struct walk *walk, int64_t position, uint32_t cell)
{
    return walk->position < position || (walk->position == position && walk->piece.end <= cell);
}

/* Goes to the last block that starts short of the place, in strides that double and then halve. */
static void leap(struct walk *walk, int64_t position, uint32_t cell)
{
    bool overshot = false;

    for (size_t stride = 1; stride; stride = overshot ? stride / 2 : stride * 2) {
        struct walk ahead = walk_from(walk->blocks, walk->block + stride);

        if (is_short_of(&ahead, position, cell))
            *walk = ahead;
        else
            overshot = true;
    }
}

/* Finds the first piece of a frame that reaches as far as a cell. */
static bool seek(struct walk *walk, int64_t position, uint32_t cell)
{
    if (is_short_of(walk, position, cell))
        leap(walk, position, cell);
    while (is_short_of(walk, position, cell)) {
        if (has_more(&walk->rest))
            read_piece(walk);
        else
            *walk = walk_from(walk->blocks, walk->block + 1);
    }
    return walk->position == position;
}

/* Adds a piece to the sums from index i on, and returns the first index that lies beyond it. */
static size_t add_piece(struct piece piece, const struct sums *sums, size_t i)
{
    uint32_t cell;
    ctr_value change;

    while (next_change(&piece, &cell, &change)) {
        while (sums->cells[i] < cell)
            if (++i == sums->count)
                return i;
        if (sums->cells[i] == cell)
            sums->values[i] = wrapping_add(sums->values[i], change);
    }
    while (i < sums->count && sums->cells[i] < piece.end)
        i++;
    return i;
}

static void sum_below(unsigned levels, const struct stream *stream, int64_t from, int64_t to,
                      const struct sums *sums)
{
    struct walk walk = walk_from(&stream->blocks, 0);

    while (from < to) {
        unsigned level = levels - 1;

        while (level && (from % samples_at(level) || from + samples_at(level) > to))
            level--;
        from += samples_at(level);
        for (size_t i = 0;
             i < sums->count && seek(&walk, position_of(from, level), sums->cells[i]);)
            i = add_piece(walk.piece, sums, i);
    }
}

void frames_sum(const struct stream *stream, int64_t from, int64_t to, const struct sums *sums)
{
    sum_below(LEVELS, stream, from, to, sums);
}

static void summarise(struct ring *ring, struct stream *stream, int64_t sample, unsigned level,
                      size_t cell_count)
{
    struct sums sums = {allocate(cell_count, sizeof(*sums.cells)),
                        allocate(cell_count, sizeof(*sums.values)), cell_count};
    struct buffer frame = {0};
    struct encoder encoder = {.frame = &frame};

    for (size_t cell = 0; cell < cell_count; cell++)
        sums.cells[cell] = cell;
    sum_below(level, stream, sample - samples_at(level), sample, &sums);
    for (size_t cell = 0; cell < cell_count; cell++)
        encoder_add(&encoder, cell, sums.values[cell]);
    encoder_finish(&encoder);
    append(ring, stream, sample, level, &frame);
    free(frame.items);
    free(sums.cells);
    free(sums.values);
}

void frames_append(struct ring *ring, struct stream *stream, int64_t sample,
                   const struct buffer *frame, size_t cell_count)
{
    append(ring, stream, sample, 0, frame);
    for (unsigned level = 1; level < LEVELS && sample % samples_at(level) == 0; level++) {
        int64_t from = sample - samples_at(level);

        /* Nobody can ask for a stretch that starts before the horizon. */
        if (from >= stream_horizon(stream) && stream->last > from)
            summarise(ring, stream, sample, level, cell_count);
    }
}
