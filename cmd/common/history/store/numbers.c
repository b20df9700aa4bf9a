/* Adds, subtracts and packs sets of numbers. */
#include "common/history/store/numbers.h"

#include <string.h>

int64_t numbers_get_within(const struct numbers *numbers, unsigned field, int64_t min, int64_t max)
{
    ctr_value value = numbers_get(numbers, field);

    if (value < min)
        return min;
    return value > max ? max : (int64_t)value;
}

void numbers_copy(struct numbers *copy, const struct numbers *numbers)
{
    copy->count = numbers->count;
    memcpy(copy->fields, numbers->fields, numbers->count * sizeof(*numbers->fields));
}

void numbers_add_all(struct numbers *numbers, const struct numbers *more)
{
    for (unsigned field = 0; field < more->count; field++)
        numbers_add(numbers, field, more->fields[field]);
}

void numbers_subtract_all(struct numbers *numbers, const struct numbers *less)
{
    for (unsigned field = 0; field < less->count; field++)
        numbers_add(numbers, field, wrapping_subtract(0, less->fields[field]));
}

bool numbers_are_zero(const struct numbers *numbers)
{
    for (unsigned field = 0; field < numbers->count; field++)
        if (numbers->fields[field])
            return false;
    return true;
}

void put_numbers_apart(struct buffer *tags, struct buffer *amounts, const struct numbers *numbers)
{
    int previous = -1;

    for (int field = 0; field < (int)numbers->count; field++) {
        ctr_value value = numbers->fields[field];

        if (!value)
            continue;
        put_field(tags, amounts, field - previous, value);
        previous = field;
    }
    put_number(tags, 0);
}

void repack_apart(struct buffer *tags, struct buffer *amounts, struct cursor *packed)
{
    for (ctr_magnitude tag; (tag = get_magnitude(packed));) {
        put_number(tags, tag);
        put_number(amounts, get_magnitude(packed));
    }
    put_number(tags, 0);
}

void add_packed_apart(struct numbers *numbers, struct cursor *tags, struct cursor *amounts)
{
    ctr_value amount;

    for (int field = -1; get_field(tags, amounts, &field, &amount);)
        numbers_add(numbers, field, amount);
}

void add_packed(struct numbers *numbers, const struct buffer *packed)
{
    struct cursor cursor = cursor_over(packed->items, packed->count);

    if (packed->count)
        add_packed_apart(numbers, &cursor, &cursor);
}
