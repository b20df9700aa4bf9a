/* Encodes fields: each is a varint of its number and type, and then its value. */
#include "common/format/prometheus/wire.h"

#include <endian.h>
#include <string.h>

#define MAX_VARINT 10

enum wire_type { WIRE_VARINT, WIRE_64_BITS, WIRE_WITH_LENGTH };

/* Seven bits to a byte, the lowest first; the top bit says that more follow. Returns the size. */
static size_t encode_varint(char encoded[MAX_VARINT], uint64_t value)
{
    size_t size = 0;

    for (; value > 0x7f; value >>= 7)
        encoded[size++] = (char)(value | 0x80);
    encoded[size] = (char)value;
    return size + 1;
}

static void add_varint(struct text *bytes, uint64_t value)
{
    char encoded[MAX_VARINT];

    text_add_bytes(bytes, encoded, encode_varint(encoded, value));
}

static void add_tag(struct text *bytes, unsigned field, enum wire_type type)
{
    add_varint(bytes, field << 3 | type);
}

void wire_add_unsigned(struct text *bytes, unsigned field, uint64_t value)
{
    add_tag(bytes, field, WIRE_VARINT);
    add_varint(bytes, value);
}

/* 0, -1, 1, -2 and so on become 0, 1, 2, 3. */
void wire_add_signed(struct text *bytes, unsigned field, int64_t value)
{
    uint64_t doubled = (uint64_t)value << 1;

    wire_add_unsigned(bytes, field, value < 0 ? ~doubled : doubled);
}

void wire_add_double(struct text *bytes, unsigned field, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    bits = htole64(bits);
    add_tag(bytes, field, WIRE_64_BITS);
    text_add_bytes(bytes, (const char *)&bits, sizeof(bits));
}

void wire_add_string(struct text *bytes, unsigned field, const char *string)
{
    size_t start = wire_begin(bytes, field);

    text_add(bytes, string);
    wire_end(bytes, start);
}

size_t wire_begin(struct text *bytes, unsigned field)
{
    if (field)
        add_tag(bytes, field, WIRE_WITH_LENGTH);
    return bytes->length;
}

/* The length goes before the message, but its own size is known only now. */
void wire_end(struct text *bytes, size_t start)
{
    char encoded[MAX_VARINT];
    size_t length = bytes->length - start;
    size_t size = encode_varint(encoded, length);

    text_add_bytes(bytes, encoded, size);
    memmove(bytes->data + start + size, bytes->data + start, length);
    memcpy(bytes->data + start, encoded, size);
}
