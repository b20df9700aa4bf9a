/*
 * The numbers of one tally at one moment, or how they changed: a counter has one, and a timer has
 * hundreds. Each is in a numbered field. This is the form to work on; it is large, so what is kept
 * is the packed form, which leaves out the zeros.
 *
 * Packed numbers are a tag and an amount for each field that is not zero, and then a tag of 0. A
 * tag is twice the distance from the field before, or from -1, less 1 if the amount is positive.
 * The amount has no sign.
 */
#ifndef COMMON_HISTORY_STORE_NUMBERS_H
#define COMMON_HISTORY_STORE_NUMBERS_H

#include "common/history/store/bytes.h"

#define FIELDS 1024

/* Start one with numbers_clear(). An initialiser would write all 16 KiB. */
struct numbers {
    unsigned count; /* the fields from here on count as zero, whatever they hold */
    ctr_value fields[FIELDS];
};

static inline void numbers_clear(struct numbers *numbers)
{
    numbers->count = 0;
}

static inline ctr_value numbers_get(const struct numbers *numbers, unsigned field)
{
    return field < numbers->count ? numbers->fields[field] : 0;
}

static inline void numbers_set(struct numbers *numbers, unsigned field, ctr_value value)
{
    if (field >= numbers->count && !value)
        return;
    while (numbers->count <= field)
        numbers->fields[numbers->count++] = 0;
    numbers->fields[field] = value;
}

static inline void numbers_add(struct numbers *numbers, unsigned field, ctr_value amount)
{
    numbers_set(numbers, field, wrapping_add(numbers_get(numbers, field), amount));
}

/* A field that is to be used as a time, a count or an index, brought within bounds. */
int64_t numbers_get_within(const struct numbers *numbers, unsigned field, int64_t min, int64_t max);

/* The same for one that is never negative. */
static inline int64_t numbers_get_count(const struct numbers *numbers, unsigned field)
{
    return numbers_get_within(numbers, field, 0, INT64_MAX);
}

void numbers_copy(struct numbers *copy, const struct numbers *numbers);
void numbers_add_all(struct numbers *numbers, const struct numbers *more);
void numbers_subtract_all(struct numbers *numbers, const struct numbers *less);
bool numbers_are_zero(const struct numbers *numbers);

/*
 * Packs the fields that are not zero. Each has a tag, which says which field it is and gives the
 * sign, and an amount. They alternate, if both go to one buffer. Kept apart, they compress better.
 */
void put_numbers_apart(struct buffer *tags, struct buffer *amounts, const struct numbers *numbers);

static inline void put_numbers(struct buffer *buffer, const struct numbers *numbers)
{
    put_numbers_apart(buffer, buffer, numbers);
}

/* Packs one field, at a distance from the one before. A tag of 0 must follow the last. */
static inline void put_field(struct buffer *tags, struct buffer *amounts, unsigned distance,
                             ctr_value value)
{
    put_number(tags, 2 * distance - (value > 0));
    put_number(amounts, value > 0 ? value : wrapping_subtract(0, value));
}

/* Copies packed numbers, with their tags and amounts apart. */
void repack_apart(struct buffer *tags, struct buffer *amounts, struct cursor *packed);

/* Reads the next packed field, after *field, which starts at -1. False after the last. */
static inline bool get_field(struct cursor *tags, struct cursor *amounts, int *field,
                             ctr_value *amount)
{
    unsigned tag = get_number(tags, 2 * (FIELDS - 1 - *field));

    if (!tag)
        return false;
    *field += (int)(tag + 1) / 2;
    *amount = (ctr_value)get_magnitude(amounts);
    if (tag % 2 == 0)
        *amount = wrapping_subtract(0, *amount);
    return true;
}

/* These add what they read to numbers. */
void add_packed_apart(struct numbers *numbers, struct cursor *tags, struct cursor *amounts);
void add_packed(struct numbers *numbers, const struct buffer *packed);

#endif
