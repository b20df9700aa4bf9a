/* Writes and reads numbers, text and checksums. */
#include "store/bytes.h"

#include "common/base/memory.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

uint8_t *encode_number(uint8_t *out, ctr_magnitude number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)number | 0x80;
    *out++ = (uint8_t)number;
    return out;
}

uint8_t *encode_signed(uint8_t *out, ctr_value value)
{
    ctr_magnitude doubled = (ctr_magnitude)value << 1;

    return encode_number(out, value < 0 ? ~doubled : doubled);
}

static uint8_t *make_room(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity - buffer->count) {
        buffer->capacity = 2 * (buffer->count + size) + 64;
        buffer->items = must(realloc(buffer->items, buffer->capacity));
    }
    return buffer->items + buffer->count;
}

void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(make_room(buffer, size), bytes, size);
    buffer->count += size;
}

void put_number(struct buffer *buffer, ctr_magnitude number)
{
    uint8_t *start = make_room(buffer, MAX_NUMBER_BYTES);

    buffer->count += encode_number(start, number) - start;
}

void put_signed(struct buffer *buffer, ctr_value value)
{
    uint8_t *start = make_room(buffer, MAX_NUMBER_BYTES);

    buffer->count += encode_signed(start, value) - start;
}

void put_text(struct buffer *buffer, const char *text)
{
    put_bytes(buffer, text, strlen(text) + 1);
}

void reject(struct cursor *cursor)
{
    cursor->next = cursor->end;
    cursor->bad = true;
}

static inline ctr_magnitude get_magnitude(struct cursor *cursor)
{
    ctr_magnitude number = 0;

    if (has_more(cursor) && *cursor->next < 0x80)
        return *cursor->next++;
    for (unsigned shift = 0; shift < 8 * sizeof(number) && has_more(cursor); shift += 7) {
        uint8_t byte = *cursor->next++;

        number |= (ctr_magnitude)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    reject(cursor);
    return 0;
}

uint64_t get_number(struct cursor *cursor, uint64_t max)
{
    ctr_magnitude number = get_magnitude(cursor);

    if (number <= max)
        return (uint64_t)number;
    reject(cursor);
    return 0;
}

ctr_value get_signed(struct cursor *cursor)
{
    ctr_magnitude number = get_magnitude(cursor);

    return (ctr_value)(number & 1 ? ~(number >> 1) : number >> 1);
}

const char *get_text(struct cursor *cursor)
{
    const uint8_t *text = cursor->next;
    const uint8_t *end = has_more(cursor) ? memchr(text, 0, cursor->end - text) : NULL;

    if (!end) {
        reject(cursor);
        return "";
    }
    cursor->next = end + 1;
    return (const char *)text;
}

struct cursor get_bytes(struct cursor *cursor)
{
    uint64_t size = get_number(cursor, UINT64_MAX);

    if (size > (uint64_t)(cursor->end - cursor->next)) {
        reject(cursor);
        size = 0;
    }
    cursor->next += size;
    return (struct cursor){cursor->next - size, cursor->next, cursor->bad};
}

uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof(word));
    return le64toh(word);
}

void store_word(uint8_t *bytes, uint64_t word)
{
    word = htole64(word);
    memcpy(bytes, &word, sizeof(word));
}

/* Each step can be undone, so a change within one word always shows. */
static uint64_t stir(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    return sum ^ sum >> 32;
}

uint64_t checksum(const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint8_t rest[8] = {0};
    uint64_t sum = stir(0, size + 1);

    for (; size >= 8; size -= 8, next += 8)
        sum = stir(sum, load_word(next));
    memcpy(rest, next, size);
    return stir(sum, load_word(rest));
}

void seal(uint8_t *bytes, size_t size)
{
    store_word(bytes, checksum(bytes + 8, size - 8));
}

bool is_sealed(const uint8_t *bytes, size_t size)
{
    return load_word(bytes) == checksum(bytes + 8, size - 8);
}
