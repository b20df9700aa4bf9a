/*
 * Part of <libcounter.h>: the macros for families. They take any number of arguments, and so need
 * C99 or C++11. Not for direct use.
 */
#ifndef LIBCOUNTER_FAMILY_H
#define LIBCOUNTER_FAMILY_H

#include "handle.h"

#if (defined(__cplusplus) && __cplusplus >= 201103L) ||                                            \
    (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L)

/*
 * Each defines a static family, at file scope. The label keys follow the help.
 *
 *     CTR_DEFINE_COUNTER_FAMILY(requests, "HTTP", "Requests", "Requests served", "method", "code");
 */
#define CTR_DEFINE_COUNTER_FAMILY(id, category, title, help, ...)                                  \
    CTR_DEFINE_FAMILY_(ctr_counter, CTR_COUNTER_, ctr_id_##id, category, title, help, __VA_ARGS__)
#define CTR_DEFINE_GAUGE_FAMILY(id, category, title, help, ...)                                    \
    CTR_DEFINE_FAMILY_(ctr_gauge, CTR_GAUGE_, ctr_id_##id, category, title, help, __VA_ARGS__)
#define CTR_DEFINE_HISTOGRAM_FAMILY(id, category, title, help, ...)                                \
    CTR_DEFINE_FAMILY_(ctr_histogram, CTR_HISTOGRAM_, ctr_id_##id, category, title, help,          \
                       __VA_ARGS__)
#define CTR_DEFINE_TIMER_FAMILY(id, category, title, help, ...)                                    \
    CTR_DEFINE_FAMILY_(ctr_timer, CTR_TIMER_, ctr_id_##id, category, title, help, __VA_ARGS__)
#define CTR_DEFINE_PROCESS_GAUGE_FAMILY(id, category, title, help, ...)                            \
    CTR_DEFINE_FAMILY_(ctr_process_gauge, CTR_PROCESS_GAUGE_, ctr_id_##id, category, title, help,  \
                       __VA_ARGS__)
#define CTR_DEFINE_VALUE_FAMILY(id, category, title, help, ...)                                    \
    CTR_DEFINE_FAMILY_(ctr_value, CTR_VALUE_, ctr_id_##id, category, title, help, __VA_ARGS__)

/*
 * The handle of a static family's series with these label values, one string for each key.
 *
 *     ctr_counter_add(CTR_WITH(requests, method, "200"), 1);
 */
#define CTR_WITH(id, ...) CTR_WITH_(ctr_id_##id, __VA_ARGS__)

/* From these two, CTR_WITH knows how many values to ask for and which type of handle to give. */
#define CTR_FAMILY_SHAPE_(type, object, ...)                                                       \
    __attribute__((__unused__)) static const char *const ctr_keys_##object[] = {__VA_ARGS__,       \
                                                                                CTR_NULL_};        \
    typedef CTR_STRUCT_ type ctr_member_##object

#define CTR_KEY_COUNT_(object) (sizeof CTR_USE_(ctr_keys_##object) / sizeof(const char *) - 1)

#ifdef CTR_DISABLE
#define CTR_DEFINE_FAMILY_(type, kind, object, category, title, help, ...)                         \
    CTR_FAMILY_SHAPE_(type, object, __VA_ARGS__);                                                  \
    __attribute__((__unused__)) static CTR_STRUCT_ ctr_family object
#else
#define CTR_DEFINE_FAMILY_(type, kind, object, category, title, help, ...)                         \
    CTR_FAMILY_SHAPE_(type, object, __VA_ARGS__);                                                  \
    static const CTR_STRUCT_ ctr_definition ctr_text_##object = {category, title, help, kind};     \
    static CTR_STRUCT_ ctr_family object = {CTR_NULL_, &ctr_text_##object, ctr_keys_##object};     \
    __attribute__((__constructor__)) static void ctr_bind_##object(void)                           \
    {                                                                                              \
        ctr_handle_bind_family(&(object));                                                         \
    }                                                                                              \
    struct ctr_semicolon_##object
#endif

#ifdef __cplusplus
extern "C++" {
template <class Member, size_t keys, size_t count>
inline Member *ctr_with_(ctr_family *family, const char *const (&values)[count])
{
    static_assert(count == keys, "CTR_WITH needs one label value for each of the family's keys");
    return static_cast<Member *>(ctr_handle_with(family, values));
}
}

#define CTR_WITH_(object, ...)                                                                     \
    (ctr_with_<ctr_member_##object, CTR_KEY_COUNT_(object)>(&(object), {__VA_ARGS__}))
#else
/* C99 has no static assertion. The compiler's message names the array whose size is negative. */
/* clang-format off */
#define CTR_CHECK_COUNT_(keys, values)                                                             \
    __extension__({                                                                                \
        __attribute__((__unused__)) typedef char                                                   \
            ctr_with_needs_one_value_for_each_key[sizeof(values) / sizeof(char *) == (keys) ? 1 : -1]; \
    })
/* clang-format on */

#define CTR_WITH_(object, ...)                                                                     \
    (CTR_CHECK_COUNT_(CTR_KEY_COUNT_(object), ((const char *const[]){__VA_ARGS__})),               \
     (ctr_member_##object *)ctr_handle_with(&CTR_USE_(object),                                     \
                                            (const char *const[]){__VA_ARGS__}))
#endif

#endif

#endif
