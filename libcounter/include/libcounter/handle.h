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

struct ctr_process_gauge {
    struct ctr_handle handle; /* data is NULL, or leads to the handle of this process's share */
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

#define CTR_PASTE_(a, b) a##b
#define CTR_JOIN_(a, b) CTR_PASTE_(a, b)
#define CTR_UNIQUE_(prefix) CTR_JOIN_(prefix, __COUNTER__)

#ifdef __cplusplus
#define CTR_NULL_ __null
#define CTR_CAST_(type, pointer) static_cast<type>(pointer)
#else
#define CTR_NULL_ ((void *)0)
#define CTR_CAST_(type, pointer) ((type)(pointer))
#endif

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
