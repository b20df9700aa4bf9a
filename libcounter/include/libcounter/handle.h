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
 * All that inline code knows of the arena. It adds at cell + cpu * stride, if that is below end and
 * rseq_offset is not 0, and otherwise calls the library. Each of the four changes once, and while
 * any has its first value the test fails (or, for stride on CPU 0, the address is right). So they
 * need no ordering, and a compiler may keep them in registers through a loop.
 */
struct ctr_handle {
    intptr_t rseq_offset; /* of glibc's rseq area, from the thread pointer */
    uintptr_t stride;
    uintptr_t cell;
    uintptr_t end;
    uint32_t state;
    void *data;
    const struct ctr_definition *definition;
};

#define CTR_UNBOUND_(definition)                                                                   \
    {                                                                                              \
        0, 1U << 30, UINTPTR_MAX / 2, 0, 0, CTR_NULL_, definition                                  \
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
#define CTR_API __attribute__((visibility("default"), nothrow))
#else
#define CTR_API __attribute__((visibility("default"), nothrow, noplt))
#endif

/* Always inlined, never emitted: the address of such a function is that of the library's copy. */
#define CTR_INLINE_ extern __inline__ __attribute__((gnu_inline, always_inline, nothrow))

#define CTR_PASTE_(a, b) a##b
#define CTR_JOIN_(a, b) CTR_PASTE_(a, b)
#define CTR_UNIQUE_(prefix) CTR_JOIN_(prefix, __COUNTER__)

/* C only warns of a wrong pointer type; _Generic makes the wrong kind an error. */
#ifdef __cplusplus
#define CTR_NULL_ __null
#define CTR_AS_(type, object) (&(object))
#define CTR_ADD_(pointer, amount) ctr_add_(pointer, amount)
#else
#define CTR_NULL_ ((void *)0)
/* clang-format off */
#define CTR_AS_(type, object) (__extension__ _Generic(&(object), struct type *: &(object)))
#define CTR_ADD_(pointer, amount)                                                                  \
    (__extension__ _Generic(pointer, struct ctr_counter *: ctr_counter_add,                        \
                                     struct ctr_gauge *: ctr_gauge_add)(pointer, amount))
/* clang-format on */
#endif

/* The constructor publishes a series that is never updated; an earlier update does not wait. */
#ifdef CTR_DISABLE
#define CTR_DEFINE_(type, kind, object, category, title, help)                                     \
    __attribute__((unused)) static struct type object
#else
#define CTR_DEFINE_(type, kind, object, category, title, help)                                     \
    static const struct ctr_definition ctr_text_##object = {category, title, help, kind};          \
    static struct type object = {CTR_UNBOUND_(&ctr_text_##object)};                                \
    __attribute__((constructor)) static void ctr_bind_##object(void)                               \
    {                                                                                              \
        ctr_handle_bind(&(object).handle);                                                         \
    }                                                                                              \
    struct ctr_semicolon_##object
#endif

#endif
