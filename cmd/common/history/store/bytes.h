/* The store's plain encodings: numbers of 7 bits a byte, low bits first, and text ending in NUL. */
#ifndef COMMON_HISTORY_STORE_BYTES_H
#define COMMON_HISTORY_STORE_BYTES_H

#include "snapshot/value.h"

#include <stdbool.h>
#include <stddef.h>

#define MAX_NUMBER_BYTES 19

/* Bytes being written. A zeroed buffer is empty, and free(buffer.items) releases one. */
struct buffer {
    uint8_t *items;
    size_t count, capacity;
};

/* Bytes being read. A read that fails sets bad and gives zero or "", as do all later ones. */
struct cursor {
    const uint8_t *next, *end;
    bool bad;
};

/* Differences wrap around, so that every pair of values has one. */
static inline ctr_value wrapping_add(ctr_value a, ctr_value b)
{
    return (ctr_value)((ctr_magnitude)a + (ctr_magnitude)b);
}

static inline ctr_value wrapping_subtract(ctr_value a, ctr_value b)
{
    return (ctr_value)((ctr_magnitude)a - (ctr_magnitude)b);
}

static inline ctr_value wrapping_multiply(ctr_value a, ctr_value b)
{
    return (ctr_value)((ctr_magnitude)a * (ctr_magnitude)b);
}

/* Makes room for at least that many more bytes. */
void buffer_grow(struct buffer *buffer, size_t size);

/* Like put_number(), for a loop that has made room beforehand. Returns where the number ends. */
static inline uint8_t *write_number(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)number | 0x80;
    *out++ = (uint8_t)number;
    return out;
}

static inline void put_number(struct buffer *buffer, ctr_magnitude number)
{
    if (buffer->capacity - buffer->count < MAX_NUMBER_BYTES)
        buffer_grow(buffer, MAX_NUMBER_BYTES);
    if (number < 0x80) {
        buffer->items[buffer->count++] = (uint8_t)number;
        return;
    }
    uint8_t *out = buffer->items + buffer->count;

    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)number | 0x80;
    *out++ = (uint8_t)number;
    buffer->count = out - buffer->items;
}

static inline void put_signed(struct buffer *buffer, ctr_value value)
{
    ctr_magnitude doubled = (ctr_magnitude)value << 1;

    put_number(buffer, value < 0 ? ~doubled : doubled);
}

void put_bytes(struct buffer *buffer, const void *bytes, size_t size);
void put_text(struct buffer *buffer, const char *text);

/* A size, and then that many bytes. */
void put_sized(struct buffer *buffer, const void *bytes, size_t size);

/* Like put_sized(), but through zstd if that is shorter. Any thread may call it. */
void put_compressed(struct buffer *buffer, const struct buffer *plain);

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    static const uint8_t nothing;
    const uint8_t *start = size ? bytes : &nothing;

    return (struct cursor){start, start + size};
}

static inline bool has_more(const struct cursor *cursor)
{
    return cursor->next < cursor->end;
}

static inline size_t bytes_left(const struct cursor *cursor)
{
    return cursor->end - cursor->next;
}

/* Marks what is being read as nonsense. */
void reject(struct cursor *cursor);

ctr_magnitude get_long_magnitude(struct cursor *cursor);

static inline ctr_magnitude get_magnitude(struct cursor *cursor)
{
    if (has_more(cursor) && *cursor->next < 0x80)
        return *cursor->next++;
    return get_long_magnitude(cursor);
}

/* Fails for one above max. */
static inline uint64_t get_number(struct cursor *cursor, uint64_t max)
{
    ctr_magnitude number = get_magnitude(cursor);

    if (number <= max)
        return (uint64_t)number;
    reject(cursor);
    return 0;
}

/* These two pass over so many magnitudes. The sum wraps. */
ctr_magnitude sum_magnitudes(struct cursor *cursor, unsigned count);
void skip_magnitudes(struct cursor *cursor, unsigned count);

ctr_value get_signed(struct cursor *cursor);
const char *get_text(struct cursor *cursor);
struct cursor get_sized(struct cursor *cursor);

/* Reads what put_compressed() wrote into room. The result lasts until room changes. */
struct cursor get_compressed(struct cursor *cursor, struct buffer *room);

/* How much room that would take, by its own word. */
uint64_t get_plain_size(struct cursor *cursor);

/* A run of bytes in the store's file. */
struct extent {
    uint64_t offset, size;
};

struct extents {
    struct extent *items;
    size_t count, capacity;
};

/* Parts of a file, one after another, up to the first byte that cannot be read. Free the result. */
struct buffer read_extents(int fd, const struct extents *extents);

/* Gives false with errno. */
bool write_extent(int fd, struct extent extent, const uint8_t *bytes);

/* A word is eight bytes, low byte first, at any alignment. */
uint64_t load_word(const uint8_t *bytes);
void store_word(uint8_t *bytes, uint64_t word);

uint64_t checksum(const void *bytes, size_t size);

/* Sealed bytes start with a word that is the checksum of the rest. */
void seal(uint8_t *bytes, size_t size);
bool is_sealed(const uint8_t *bytes, size_t size);

#endif
