/* Part of <libcounter.h>: what its macros compile into a program. Not for direct use. */
#ifndef LIBCOUNTER_HANDLE_H
#define LIBCOUNTER_HANDLE_H

#include <stdint.h>

struct ctr_definition {
    const char *category;
    const char *title;
    const char *help;
    uint32_t kind;
};

/* All that inline code knows of the arena. The library fills it in, rseq_offset last. */
struct ctr_handle {
    int32_t rseq_offset; /* of glibc's rseq area from the thread pointer; 0: call the library */
    uint32_t stripes;
    uint32_t stride; /* bytes from one CPU's cell to the next's */
    uint32_t state;
    uint64_t *cell; /* CPU 0's */
    void *data;
    const struct ctr_definition *definition;
};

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
    static struct type object = {{0, 0, 0, 0, CTR_NULL_, CTR_NULL_, &ctr_text_##object}};          \
    __attribute__((constructor)) static void ctr_bind_##object(void)                               \
    {                                                                                              \
        ctr_handle_bind(&(object).handle);                                                         \
    }                                                                                              \
    struct type
#endif

#endif
