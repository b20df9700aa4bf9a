/* What libdazzle and the MongoDB C driver have in common: a row of eight values for each CPU. */
#ifndef COMMON_FORMAT_FOREIGN_ROWS_H
#define COMMON_FORMAT_FOREIGN_ROWS_H

#include "common/format/input/input.h"

#include <string.h>

#define ROW_SIZE 64
#define ROW_SLOTS 8

static inline bool input_holds(const struct input *input, uint64_t offset, uint64_t size)
{
    return offset <= input->size && size <= input->size - offset;
}

/* Adds up a slot over the rows from offset on, wrapping as the writer does. False if outside. */
static inline bool sum_rows(const struct input *input, uint64_t offset, uint32_t slot,
                            uint32_t cpus, ctr_value *value)
{
    uint64_t sum = 0, part;

    if (slot >= ROW_SLOTS || !input_holds(input, offset, (uint64_t)cpus * ROW_SIZE))
        return false;
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        memcpy(&part, input->bytes + offset + cpu * ROW_SIZE + slot * sizeof(part), sizeof(part));
        sum += part;
    }
    *value = (int64_t)sum;
    return true;
}

/* Ends the text in an array, whatever it holds. */
#define TERMINATED(array) ((array)[sizeof(array) - 1] = '\0', (array))

#endif
