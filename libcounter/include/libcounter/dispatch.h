/*
 * Part of <libcounter.h>: chooses what a macro does by the kind of its series, and makes the wrong
 * kind an error. C does that by _Generic, and C++ by overloading. Not for direct use.
 */
#ifndef LIBCOUNTER_DISPATCH_H
#define LIBCOUNTER_DISPATCH_H

#include "handle.h"

#define CTR_ADD_(object, amount)                                                                   \
    ctr_static_add_(&CTR_USE_(object).handle, CTR_ADDS_AS_(object), amount)
#define CTR_SUB_(object, amount)                                                                   \
    ctr_static_add_(&CTR_USE_(object).handle, CTR_SUBTRACTS_AS_(object), ctr_negate_(amount))

#ifdef __cplusplus

#define CTR_AS_(type, object) (&(object))
#define CTR_ADDS_AS_(object) ctr_adds_as_(&(object))
#define CTR_SUBTRACTS_AS_(object) ctr_subtracts_as_(&(object))
#define CTR_SET_(object, number) ctr_set_(&(object), number)

/* What __builtin_classify_type() gives for float, double and long double. */
#define CTR_REAL_TYPE_ 8

/* Even if the includer has wrapped this file in extern "C". */
extern "C++" {
CTR_INLINE_ int ctr_subtracts_as_(ctr_gauge *)
{
    return CTR_GAUGE_;
}

CTR_INLINE_ int ctr_subtracts_as_(ctr_process_gauge *)
{
    return CTR_PROCESS_GAUGE_;
}

CTR_INLINE_ int ctr_adds_as_(ctr_counter *)
{
    return CTR_COUNTER_;
}

CTR_INLINE_ int ctr_adds_as_(ctr_gauge *)
{
    return CTR_GAUGE_;
}

CTR_INLINE_ int ctr_adds_as_(ctr_process_gauge *)
{
    return CTR_PROCESS_GAUGE_;
}

CTR_INLINE_ void ctr_set_(ctr_gauge *gauge, int64_t number)
{
    ctr_gauge_set(gauge, number);
}

CTR_INLINE_ void ctr_set_(ctr_process_gauge *gauge, int64_t number)
{
    ctr_process_gauge_set(gauge, number);
}

template <class Number> inline void ctr_set_(ctr_value *value, const Number &number)
{
    if (__builtin_classify_type(+number) == CTR_REAL_TYPE_)
        ctr_value_set_real(value, static_cast<double>(number));
    else
        ctr_value_set(value, static_cast<int64_t>(number));
}
}

#else

/* clang-format off */
#define CTR_AS_(type, object) (__extension__ _Generic(&CTR_USE_(object), struct type *: &CTR_USE_(object)))
#define CTR_ADDS_AS_(object)                                                                       \
    (__extension__ _Generic(&CTR_USE_(object),                                                             \
        struct ctr_counter *: CTR_COUNTER_,                                                        \
        struct ctr_gauge *: CTR_GAUGE_,                                                            \
        struct ctr_process_gauge *: CTR_PROCESS_GAUGE_))
#define CTR_SUBTRACTS_AS_(object)                                                                  \
    (__extension__ _Generic(&CTR_USE_(object),                                                             \
        struct ctr_gauge *: CTR_GAUGE_,                                                            \
        struct ctr_process_gauge *: CTR_PROCESS_GAUGE_))
#define CTR_SET_(object, number)                                                                   \
    (__extension__ _Generic(&CTR_USE_(object),                                                             \
        struct ctr_gauge *: ctr_gauge_set,                                                         \
        struct ctr_process_gauge *: ctr_process_gauge_set,                                         \
        struct ctr_value *: _Generic((number),                                                     \
            float: ctr_value_set_real,                                                             \
            double: ctr_value_set_real,                                                            \
            long double: ctr_value_set_real,                                                       \
            default: ctr_value_set)))(&CTR_USE_(object), number)
/* clang-format on */

#endif

#endif
