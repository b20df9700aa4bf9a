/* Part of <libcounter.h>: with CTR_DISABLE, each function does nothing. Not for direct use. */
#ifndef LIBCOUNTER_DISABLED_H
#define LIBCOUNTER_DISABLED_H

#include "handle.h"

/* The stubs are static, and a C99 inline function that counts must go on compiling cleanly. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wstatic-in-inline"
#endif

#define CTR_STUB_                                                                                  \
    static __inline__ __attribute__((__always_inline__, __unused__, __no_instrument_function__))
#define CTR_UNUSED_ __attribute__((__unused__))

#define CTR_STUB_KIND_(type)                                                                       \
    CTR_STUB_ struct type *type##_define(                                                          \
        CTR_UNUSED_ const char *category, CTR_UNUSED_ const char *title,                           \
        CTR_UNUSED_ const char *help, CTR_UNUSED_ const char *const *labels)                       \
    {                                                                                              \
        static struct type sink;                                                                   \
        return &sink;                                                                              \
    }                                                                                              \
    CTR_STUB_ struct ctr_family *type##_family_define(                                             \
        CTR_UNUSED_ const char *category, CTR_UNUSED_ const char *title,                           \
        CTR_UNUSED_ const char *help, CTR_UNUSED_ const char *const *keys)                         \
    {                                                                                              \
        static struct ctr_family sink;                                                             \
        return &sink;                                                                              \
    }                                                                                              \
    CTR_STUB_ struct type *type##_with(CTR_UNUSED_ struct ctr_family *family,                      \
                                       CTR_UNUSED_ const char *const *values)                      \
    {                                                                                              \
        static struct type sink;                                                                   \
        return &sink;                                                                              \
    }                                                                                              \
    CTR_STUB_ int64_t type##_get(CTR_UNUSED_ struct type *series)                                  \
    {                                                                                              \
        return 0;                                                                                  \
    }

#define CTR_STUB_UPDATE_(type, operation)                                                          \
    CTR_STUB_ void type##operation(CTR_UNUSED_ struct type *series, CTR_UNUSED_ int64_t value)     \
    {                                                                                              \
    }

CTR_STUB_KIND_(ctr_counter)
CTR_STUB_KIND_(ctr_gauge)
CTR_STUB_KIND_(ctr_histogram)
CTR_STUB_KIND_(ctr_timer)
CTR_STUB_KIND_(ctr_process_gauge)
CTR_STUB_KIND_(ctr_value)
CTR_STUB_UPDATE_(ctr_counter, _add)
CTR_STUB_UPDATE_(ctr_gauge, _add)
CTR_STUB_UPDATE_(ctr_gauge, _sub)
CTR_STUB_UPDATE_(ctr_gauge, _set)
CTR_STUB_UPDATE_(ctr_histogram, _observe)
CTR_STUB_UPDATE_(ctr_timer, _observe)
CTR_STUB_UPDATE_(ctr_process_gauge, _add)
CTR_STUB_UPDATE_(ctr_process_gauge, _sub)
CTR_STUB_UPDATE_(ctr_process_gauge, _set)
CTR_STUB_UPDATE_(ctr_value, _set)

CTR_STUB_ void ctr_value_set_real(CTR_UNUSED_ struct ctr_value *value, CTR_UNUSED_ double number)
{
}

CTR_STUB_ double ctr_value_get_real(CTR_UNUSED_ struct ctr_value *value)
{
    return __builtin_nan("");
}

CTR_STUB_ void *ctr_handle_with(CTR_UNUSED_ struct ctr_family *family,
                                CTR_UNUSED_ const char *const *values)
{
    static struct ctr_handle sink;

    return &sink;
}

CTR_STUB_ void ctr_family_limit(CTR_UNUSED_ struct ctr_family *family, CTR_UNUSED_ size_t limit)
{
}

CTR_STUB_ void ctr_static_add_(CTR_UNUSED_ struct ctr_handle *handle, CTR_UNUSED_ int kind,
                               CTR_UNUSED_ int64_t amount)
{
}

CTR_STUB_ struct ctr_span ctr_timer_start(CTR_UNUSED_ struct ctr_timer *timer)
{
    struct ctr_span span = {CTR_NULL_, 0, 0};

    return span;
}

CTR_STUB_ int64_t ctr_span_stop(CTR_UNUSED_ struct ctr_span *span)
{
    return 0;
}

CTR_STUB_ int64_t ctr_span_stop_as(CTR_UNUSED_ struct ctr_span *span,
                                   CTR_UNUSED_ struct ctr_timer *timer)
{
    return 0;
}

CTR_STUB_ int64_t ctr_span_stop_noted(CTR_UNUSED_ struct ctr_span *span,
                                      CTR_UNUSED_ const char *note)
{
    return 0;
}

CTR_STUB_ void ctr_span_cancel(CTR_UNUSED_ struct ctr_span *span)
{
}

CTR_STUB_ void ctr_mark(CTR_UNUSED_ const char *text)
{
}

CTR_STUB_ int ctr_set_program(CTR_UNUSED_ const char *name)
{
    return 0;
}

CTR_STUB_ int ctr_set_directory(CTR_UNUSED_ const char *path)
{
    return 0;
}

CTR_STUB_ int ctr_settle(CTR_UNUSED_ size_t spare)
{
    return 0;
}

CTR_STUB_ int ctr_detach(void)
{
    return 0;
}

#endif
