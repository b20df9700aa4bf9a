/* Part of <libcounter.h>: what its macros compile into a program. Not for direct use. */
#ifndef LIBCOUNTER_HANDLE_H
#define LIBCOUNTER_HANDLE_H

#include <stddef.h>
#include <stdint.h>

/* The kinds of series, as an arena numbers them. */
#define CTR_COUNTER_ 1
#define CTR_GAUGE_ 2
#define CTR_HISTOGRAM_ 3
#define CTR_TIMER_ 4
#define CTR_PROCESS_GAUGE_ 5
#define CTR_VALUE_ 6

struct ctr_definition {
    const char *category;
    const char *title;
    const char *help;
    uint32_t kind;
};

/*
 * All that inline code knows of the arena. If the thread has no cell of its own (thread.h), it adds
 * at cell + (cpu << CTR_STRIPE_BITS_), if rseq_offset is not CTR_NO_RSEQ_ and cpu is below stripes,
 * and otherwise calls the library. The three change once. rseq_offset is stored last and loaded
 * first, so whoever finds it set has the others too, and may keep all in registers through a loop.
 * A process gauge takes its cell by way of data instead.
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

struct ctr_process_gauge {
    struct ctr_handle handle; /* data is NULL, or leads to the cell of this process's share */
};

struct ctr_value {
    struct ctr_handle handle;
};

struct ctr_family {
    void *state; /* the library's; NULL until the family has been defined */
    const struct ctr_definition *definition;
    const char *const *keys;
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

/* In a C++20 module, clang takes "struct ctr_counter" for a new declaration of the module's own. */
#ifdef __cplusplus
#define CTR_STRUCT_
#define CTR_NULL_ __null
#define CTR_CAST_(type, pointer) static_cast<type>(pointer)
#else
#define CTR_STRUCT_ struct
#define CTR_NULL_ ((void *)0)
#define CTR_CAST_(type, pointer) ((type)(pointer))
#endif

/*
 * Turn off clang's pedantic warnings for what lies between them. One is for __COUNTER__. The other
 * is for a static handle in a C99 inline function, where it does no harm: each file's handle leads
 * to the same series.
 */
#ifdef __clang__
#define CTR_QUIET_                                                                                 \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wpedantic\"")            \
        _Pragma("clang diagnostic ignored \"-Wstatic-in-inline\"")
#define CTR_END_QUIET_ _Pragma("clang diagnostic pop")
#else
#define CTR_QUIET_
#define CTR_END_QUIET_
#endif

#define CTR_USE_(object) (CTR_QUIET_(object) CTR_END_QUIET_)

#define CTR_PASTE_(a, b) a##b
#define CTR_JOIN_(a, b) CTR_PASTE_(a, b)
/* clang-format off */
#define CTR_UNIQUE_(prefix) CTR_QUIET_ CTR_JOIN_(prefix, __COUNTER__) CTR_END_QUIET_
/* clang-format on */

CTR_INLINE_ int64_t ctr_negate_(int64_t amount)
{
    int64_t negated;

    (void)__builtin_sub_overflow(0, amount, &negated);
    return negated;
}

/* The constructor publishes a series that is never updated; an earlier update does not wait. */
#ifdef CTR_DISABLE
#define CTR_DEFINE_(type, kind, object, category, title, help)                                     \
    __attribute__((__unused__)) static CTR_STRUCT_ type object
#else
#define CTR_DEFINE_(type, kind, object, category, title, help)                                     \
    static const CTR_STRUCT_ ctr_definition ctr_text_##object = {category, title, help, kind};     \
    static CTR_STRUCT_ type object = {CTR_UNBOUND_(&ctr_text_##object)};                           \
    __attribute__((__constructor__)) static void ctr_bind_##object(void)                           \
    {                                                                                              \
        ctr_handle_bind(&(object).handle);                                                         \
    }                                                                                              \
    struct ctr_semicolon_##object
#endif

#endif
