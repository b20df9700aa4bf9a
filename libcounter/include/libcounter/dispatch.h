/*
 * Part of <libcounter.h>: chooses what a macro does by the kind of its series, and makes an error
 * of the wrong kind, or of a fraction that would be dropped. C does that by _Generic, and C++ by
 * overloading. Not for direct use.
 */
#ifndef LIBCOUNTER_DISPATCH_H
#define LIBCOUNTER_DISPATCH_H

#include "handle.h"

#define CTR_ADD_(object, amount)                                                                   \
    ctr_static_add_(&CTR_USE_(object).handle, CTR_ADDS_AS_(object), amount)
#define CTR_SUB_(object, amount)                                                                   \
    ctr_static_add_(&CTR_USE_(object).handle, CTR_SUBTRACTS_AS_(object), ctr_negate_(amount))

/* 8 is the class of every floating type. The number is not evaluated. */
#define CTR_IS_REAL_(number) (__builtin_classify_type(number) == 8)

#define CTR_NO_FRACTION_                                                                           \
    "this series takes whole numbers: scale the number and cast it to int64_t, or use a value "    \
    "(CTR_DEFINE_VALUE), which keeps fractions"

#ifdef __cplusplus

#define CTR_AS_(type, object) (&(object))
#define CTR_ADDS_AS_(object) ctr_adds_as_(&(object))
#define CTR_SUBTRACTS_AS_(object) ctr_subtracts_as_(&(object))
#define CTR_WHOLE_(number) ctr_whole_(number)
#define CTR_SET_(object, number) ctr_set_(&(object), number)

/* Even if the includer has wrapped this file in extern "C". */
extern "C++" {
/*
 * Never defined. A call is ambiguous for a whole number, and not for a real one or for what
 * converts to that, such as std::atomic<double>.
 */
char ctr_probe_(float);
char ctr_probe_(double);
char ctr_probe_(long double);

template <size_t> struct ctr_probed_ {
    typedef int64_t type;
};

/* int64_t, in a template that is a candidate only if Number is real. */
#define CTR_IF_REAL_(Number)                                                                       \
    typename ctr_probed_<sizeof(ctr_probe_(+*static_cast<Number *>(CTR_NULL_)))>::type

CTR_INLINE_ int64_t ctr_whole_(int64_t number)
{
    return number;
}

template <class Number> inline CTR_IF_REAL_(Number) ctr_whole_(const Number &)
{
#if __cplusplus >= 201103L
    static_assert(!sizeof(Number), CTR_NO_FRACTION_);
#endif
    return Number::cast_it_to_int64_t_or_use_a_value;
}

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

template <class Gauge, class Number>
inline CTR_IF_REAL_(Number) ctr_set_(Gauge *, const Number &number)
{
    return ctr_whole_(number);
}

template <class Number> inline void ctr_set_(ctr_value *value, const Number &number)
{
    if (CTR_IS_REAL_(+number))
        ctr_value_set_real(value, static_cast<double>(number));
    else
        ctr_value_set(value, static_cast<int64_t>(number));
}
}

#else

/* clang-format off */
/* In strict C99, glibc makes _Static_assert a macro that has no place in a struct. */
#ifdef _Static_assert
#define CTR_REQUIRE_(condition)
#else
#define CTR_REQUIRE_(condition) _Static_assert(condition, CTR_NO_FRACTION_);
#endif

#define CTR_CHECKED_(number, may_be_real)                                                          \
    __builtin_choose_expr(__extension__ sizeof(struct {                                            \
        CTR_REQUIRE_((may_be_real) || !CTR_IS_REAL_(number))                                       \
        int cast_it_to_int64_t_or_use_a_value : (may_be_real) || !CTR_IS_REAL_(number) ? 1 : -1;   \
    }) > 0, (number), 0)
#define CTR_WHOLE_(number) CTR_CHECKED_(number, 0)

#define CTR_AS_(type, object) (__extension__ _Generic(&CTR_USE_(object), struct type *: &CTR_USE_(object)))
#define CTR_ADDS_AS_(object)                                                                       \
    (__extension__ _Generic(&CTR_USE_(object),                                                     \
        struct ctr_counter *: CTR_COUNTER_,                                                        \
        struct ctr_gauge *: CTR_GAUGE_,                                                            \
        struct ctr_process_gauge *: CTR_PROCESS_GAUGE_))
#define CTR_SUBTRACTS_AS_(object)                                                                  \
    (__extension__ _Generic(&CTR_USE_(object),                                                     \
        struct ctr_gauge *: CTR_GAUGE_,                                                            \
        struct ctr_process_gauge *: CTR_PROCESS_GAUGE_))
#define CTR_SET_(object, number)                                                                   \
    (__extension__ _Generic(&CTR_USE_(object),                                                     \
        struct ctr_gauge *: ctr_gauge_set,                                                         \
        struct ctr_process_gauge *: ctr_process_gauge_set,                                         \
        struct ctr_value *:                                                                        \
            __builtin_choose_expr(CTR_IS_REAL_(number), ctr_value_set_real, ctr_value_set)))(      \
        &CTR_USE_(object), CTR_CHECKED_(number, CTR_IS_VALUE_(object)))
#define CTR_IS_VALUE_(object) __builtin_types_compatible_p(__typeof__(CTR_USE_(object)), struct ctr_value)
/* clang-format on */

#endif

#endif
