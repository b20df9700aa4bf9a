/* Writes and reads numbers, text, compressed bytes, checksums and parts of a file. */
#include "common/history/store/bytes.h"

#include "common/base/list.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum {
    WORTH_COMPRESSING = 96, /* bytes */
    /* Counts are noise. A shorter repeat in them is chance, and costs more than it saves. */
    SHORTEST_MATCH = 7,
    GREATEST_RATIO = 32768, /* zstd's, so a frame that claims more is damaged */
};

/* How the bytes that put_compressed() wrote are to be read. */
enum { STORED_PLAIN, STORED_BY_ZSTD };

void buffer_grow(struct buffer *buffer, size_t size)
{
    if (size <= buffer->capacity - buffer->count)
        return;
    buffer->capacity = buffer->count + buffer->count / 2 + size + 16;
    buffer->items = must(realloc(buffer->items, buffer->capacity));
}

void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (!size)
        return;
    buffer_grow(buffer, size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void put_text(struct buffer *buffer, const char *text)
{
    put_bytes(buffer, text, strlen(text) + 1);
}

void put_sized(struct buffer *buffer, const void *bytes, size_t size)
{
    put_number(buffer, size);
    put_bytes(buffer, bytes, size);
}

/* False, with nothing written, if that would be no shorter. */
static bool put_by_zstd(struct buffer *buffer, const struct buffer *plain)
{
    ZSTD_CCtx *context = must(ZSTD_createCCtx());
    void *frame = must(malloc(plain->count));

    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, SHORTEST_MATCH);
    size_t size = ZSTD_compress2(context, frame, plain->count, plain->items, plain->count);

    if (!ZSTD_isError(size)) {
        put_number(buffer, STORED_BY_ZSTD);
        put_sized(buffer, frame, size);
    }
    free(frame);
    ZSTD_freeCCtx(context);
    return !ZSTD_isError(size);
}

void put_compressed(struct buffer *buffer, const struct buffer *plain)
{
    if (plain->count >= WORTH_COMPRESSING && put_by_zstd(buffer, plain))
        return;
    put_number(buffer, STORED_PLAIN);
    put_sized(buffer, plain->items, plain->count);
}

void reject(struct cursor *cursor)
{
    cursor->next = cursor->end;
    cursor->bad = true;
}

ctr_magnitude get_long_magnitude(struct cursor *cursor)
{
    uint64_t low = 0;
    unsigned shift = 0;

    /* Nearly all fit in 63 bits, where shifting is cheap. */
    for (; shift < 63 && has_more(cursor); shift += 7) {
        uint8_t byte = *cursor->next++;

        low |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return low;
    }
    ctr_magnitude number = low;

    for (; shift < 8 * sizeof(number) && has_more(cursor); shift += 7) {
        uint8_t byte = *cursor->next++;

        number |= (ctr_magnitude)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    reject(cursor);
    return 0;
}

/* In a word of magnitudes' bytes, the bits that say that another byte follows. */
#define CONTINUED UINT64_C(0x8080808080808080)

static bool peek_word(const struct cursor *cursor, uint64_t *word)
{
    if (bytes_left(cursor) < sizeof(*word))
        return false;
    memcpy(word, cursor->next, sizeof(*word));
    return true;
}

static unsigned sum_of_bytes(uint64_t word)
{
    const uint64_t every_other = UINT64_C(0x00ff00ff00ff00ff);
    uint64_t pairs = (word & every_other) + (word >> 8 & every_other);

    return (unsigned)(pairs * UINT64_C(0x0001000100010001) >> 48);
}

ctr_magnitude sum_magnitudes(struct cursor *cursor, unsigned count)
{
    ctr_magnitude sum = 0;
    uint64_t word;

    while (count) {
        if (count >= sizeof(word) && peek_word(cursor, &word) && !(word & CONTINUED)) {
            sum += sum_of_bytes(word);
            cursor->next += sizeof(word);
            count -= sizeof(word);
        } else {
            sum += get_magnitude(cursor);
            count--;
        }
    }
    return sum;
}

void skip_magnitudes(struct cursor *cursor, unsigned count)
{
    uint64_t word;

    /* A word may end within a magnitude, whose rest is then passed over as one. */
    while (count > sizeof(word) && peek_word(cursor, &word)) {
        count -= sum_of_bytes((~word & CONTINUED) >> 7);
        cursor->next += sizeof(word);
    }
    for (; count; count--)
        get_magnitude(cursor);
}

ctr_value get_signed(struct cursor *cursor)
{
    ctr_magnitude number = get_magnitude(cursor);

    return (ctr_value)(number & 1 ? ~(number >> 1) : number >> 1);
}

const char *get_text(struct cursor *cursor)
{
    const uint8_t *text = cursor->next;
    const uint8_t *end = memchr(text, 0, bytes_left(cursor));

    if (!end) {
        reject(cursor);
        return "";
    }
    cursor->next = end + 1;
    return (const char *)text;
}

struct cursor get_sized(struct cursor *cursor)
{
    uint64_t size = get_number(cursor, UINT64_MAX);

    if (size > bytes_left(cursor)) {
        reject(cursor);
        size = 0;
    }
    cursor->next += size;
    return (struct cursor){cursor->next - size, cursor->next, cursor->bad};
}

static bool decompress(struct cursor frame, struct buffer *plain)
{
    static ZSTD_DCtx *context; /* making one takes longer than decompressing a page */
    unsigned long long size = ZSTD_getFrameContentSize(frame.next, bytes_left(&frame));

    if (size / GREATEST_RATIO > bytes_left(&frame))
        return false;
    if (!context)
        context = must(ZSTD_createDCtx());
    buffer_grow(plain, size);
    if (ZSTD_decompressDCtx(context, plain->items, size, frame.next, bytes_left(&frame)) != size)
        return false;
    plain->count = size;
    return true;
}

struct cursor get_compressed(struct cursor *cursor, struct buffer *room)
{
    uint64_t method = get_number(cursor, STORED_BY_ZSTD);
    struct cursor stored = get_sized(cursor);

    room->count = 0;
    if (method == STORED_PLAIN)
        put_bytes(room, stored.next, bytes_left(&stored));
    else if (!decompress(stored, room))
        reject(cursor);
    struct cursor plain = cursor_over(room->items, room->count);

    plain.bad = cursor->bad;
    return plain;
}

uint64_t get_plain_size(struct cursor *cursor)
{
    uint64_t method = get_number(cursor, STORED_BY_ZSTD);
    struct cursor stored = get_sized(cursor);

    if (method == STORED_PLAIN)
        return bytes_left(&stored);
    return ZSTD_getFrameContentSize(stored.next, bytes_left(&stored));
}

struct buffer read_extents(int fd, const struct extents *extents)
{
    struct buffer bytes = {0};
    size_t size = 0;

    each_item(extent, *extents)
        size += extent.size;
    buffer_grow(&bytes, size);
    each_item(extent, *extents) {
        for (uint64_t done = 0; done < extent.size;) {
            ssize_t got = pread(fd, bytes.items + bytes.count, extent.size - done,
                                (off_t)(extent.offset + done));

            if (got <= 0)
                return bytes;
            bytes.count += got;
            done += got;
        }
    }
    return bytes;
}

bool write_extent(int fd, struct extent extent, const uint8_t *bytes)
{
    for (uint64_t done = 0; done < extent.size;) {
        ssize_t written =
            pwrite(fd, bytes + done, extent.size - done, (off_t)(extent.offset + done));

        if (written < 0)
            return false;
        done += written;
    }
    return true;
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
