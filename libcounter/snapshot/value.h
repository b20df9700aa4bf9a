/* A series' value, wide enough that a sum of 64-bit values is exact. */
#ifndef CTR_SNAPSHOT_VALUE_H
#define CTR_SNAPSHOT_VALUE_H

#include <stdint.h>

#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 ctr_value;
__extension__ typedef unsigned __int128 ctr_magnitude;
#else
typedef int64_t ctr_value;
typedef uint64_t ctr_magnitude;
#endif

#define CTR_VALUE_MAX ((ctr_value)(~(ctr_magnitude)0 >> 1))
#define CTR_VALUE_MIN (-CTR_VALUE_MAX - 1)

/* A value (see ctr_series.is_value) has nine decimals, and is held as this many times itself. */
#define CTR_BILLION 1000000000

/* Saturating arithmetic: a result past either end of the range is that end. */
static inline ctr_value ctr_value_add(ctr_value a, ctr_value b)
{
    ctr_value sum;

    if (!__builtin_add_overflow(a, b, &sum))
        return sum;
    return b > 0 ? CTR_VALUE_MAX : CTR_VALUE_MIN;
}

static inline ctr_value ctr_value_subtract(ctr_value a, ctr_value b)
{
    ctr_value rest;

    if (!__builtin_sub_overflow(a, b, &rest))
        return rest;
    return b < 0 ? CTR_VALUE_MAX : CTR_VALUE_MIN;
}

#endif
