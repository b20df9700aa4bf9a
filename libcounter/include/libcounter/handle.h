/* Part of <libcounter.h>: what its macros compile into a program. Not for direct use. */
#ifndef LIBCOUNTER_HANDLE_H
#define LIBCOUNTER_HANDLE_H

#include <stddef.h>
#include <stdint.h>

struct ctr_definition {
    const char *category;
    const char *title;
    const char *help;
    uint32_t kind;
};

/*
 * All that inline code knows of the arena. It adds at cell + (cpu << CTR_STRIPE_BITS_), if
 * rseq_offset is not CTR_NO_RSEQ_ and cpu is below stripes, and otherwise calls the library. The
 * three change once. rseq_offset is stored last and loaded first, so whoever finds it set has the
 * others too, and may keep all in registers through a loop.
 */
struct ctr_handle {
    intptr_t rseq_offset; /* of glibc's rseq area, from the thread pointer */
    uintptr_t cell;
    uint32_t stripes;
    uint32_t state;
    void *data;
    const struct ctr_definition *definition;
};

#define CTR_STRIPE_BITS_ 10

/* So a handle of all zeros is not a valid one. x86_64.h says why this number. */
#ifdef __x86_64__
#define CTR_NO_RSEQ_ 0x53053053
#else
#define CTR_NO_RSEQ_ 0
#endif

#define CTR_UNBOUND_(definition)                                                                   \
    {                                                                                              \
        CTR_NO_RSEQ_, 0, 0, 0, CTR_NULL_, definition                                               \
    }

struct ctr_counter {
    struct ctr_handle handle;
};

struct ctr_gauge {
    struct ctr_handle handle;
};

struct ctr_histogram {
    struct ctr_handle handle;
};

struct ctr_timer {
    struct ctr_handle handle;
};

/* noplt: a jump fewer, and no lazy binding inside the first span or a signal handler. */
#ifdef __clang__
#define CTR_API_ __attribute__((__visibility__("default"), __nothrow__))
#else
#define CTR_API_ __attribute__((__visibility__("default"), __nothrow__, __noplt__))
#endif

/* Always inlined, never emitted: the address of such a function is that of the library's copy. */
#define CTR_INLINE_                                                                                \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __nothrow__,               \
                                     __artificial__, __no_instrument_function__))

#define CTR_PASTE_(a, b) a##b
#define CTR_JOIN_(a, b) CTR_PASTE_(a, b)
#define CTR_UNIQUE_(prefix) CTR_JOIN_(prefix, __COUNTER__)

/* C only warns of a wrong pointer type; _Generic makes the wrong kind an error. */
#ifdef __cplusplus
#define CTR_NULL_ __null
#define CTR_AS_(type, object) (&(object))
#define CTR_IS_GAUGE_(object) ctr_is_gauge_(&(object))

/* Even if the includer has wrapped this file in extern "C". */
extern "C++" {
CTR_INLINE_ int ctr_is_gauge_(ctr_counter *)
{
    return 0;
}

CTR_INLINE_ int ctr_is_gauge_(ctr_gauge *)
{
    return 1;
}
}
#else
#define CTR_NULL_ ((void *)0)
/* clang-format off */
#define CTR_AS_(type, object) (__extension__ _Generic(&(object), struct type *: &(object)))
#define CTR_IS_GAUGE_(object)                                                                      \
    (__extension__ _Generic(&(object), struct ctr_counter *: 0, struct ctr_gauge *: 1))
/* clang-format on */
#endif

#define CTR_ADD_(object, amount) ctr_static_add_(&(object).handle, CTR_IS_GAUGE_(object), amount)
#define CTR_SUB_(object, amount)                                                                   \
    ctr_static_add_(ctr_gauge_handle_(CTR_AS_(ctr_gauge, object)), 1, ctr_negate_(amount))

CTR_INLINE_ struct ctr_handle *ctr_gauge_handle_(struct ctr_gauge *gauge)
{
    return &gauge->handle;
}

CTR_INLINE_ int64_t ctr_negate_(int64_t amount)
{
    int64_t negated;

    (void)__builtin_sub_overflow(0, amount, &negated);
    return negated;
}

/* The constructor publishes a series that is never updated; an earlier update does not wait. */
#ifdef CTR_DISABLE
#define CTR_DEFINE_(type, kind, object, category, title, help)                                     \
    __attribute__((__unused__)) static struct type object
#else
#define CTR_DEFINE_(type, kind, object, category, title, help)                                     \
    static const struct ctr_definition ctr_text_##object = {category, title, help, kind};          \
    static struct type object = {CTR_UNBOUND_(&ctr_text_##object)};                                \
    __attribute__((__constructor__)) static void ctr_bind_##object(void)                           \
    {                                                                                              \
        ctr_handle_bind(&(object).handle);                                                         \
    }                                                                                              \
    struct ctr_semicolon_##object
#endif

#endif
