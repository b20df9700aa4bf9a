/* The store's plain encodings: numbers of 7 bits a byte, low bits first, and text ending in NUL. */
#ifndef COUNTD_STORE_BYTES_H
#define COUNTD_STORE_BYTES_H

#include "snapshot/value.h"

#include <stdbool.h>
#include <stddef.h>

#define MAX_NUMBER_BYTES 19 /* the most bytes that a number takes */

struct buffer {
    uint8_t *items;
    size_t count, capacity;
};

/* A read that fails sets bad and gives zero or "", as do all later ones. */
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

/* Each returns the end of what it wrote. */
uint8_t *encode_number(uint8_t *out, ctr_magnitude number);
uint8_t *encode_signed(uint8_t *out, ctr_value value);

void put_bytes(struct buffer *buffer, const void *bytes, size_t size);
void put_number(struct buffer *buffer, ctr_magnitude number);
void put_signed(struct buffer *buffer, ctr_value value);
void put_text(struct buffer *buffer, const char *text);

static inline bool has_more(const struct cursor *cursor)
{
    return cursor->next < cursor->end;
}

void reject(struct cursor *cursor);
uint64_t get_number(struct cursor *cursor, uint64_t max);
ctr_value get_signed(struct cursor *cursor);
const char *get_text(struct cursor *cursor);

/* A size, and a cursor over that many bytes. */
struct cursor get_bytes(struct cursor *cursor);

/* Eight bytes, low byte first, at any alignment. */
uint64_t load_word(const uint8_t *bytes);
void store_word(uint8_t *bytes, uint64_t word);

uint64_t checksum(const void *bytes, size_t size);

/* A sealed run of bytes starts with a word that is the checksum of the rest. */
void seal(uint8_t *bytes, size_t size);
bool is_sealed(const uint8_t *bytes, size_t size);

#endif
