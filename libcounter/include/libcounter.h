/* Counters, gauges, histograms and timers that other processes can read. See libcounter(3). */
#ifndef LIBCOUNTER_H
#define LIBCOUNTER_H

#include <stddef.h>
#include <stdint.h>

#include "libcounter/handle.h"

/*
 * Each defines a static series, at file scope. The strings must be constants.
 *
 *     CTR_DEFINE_COUNTER(hits, "Cache", "Hits", "Lookups served from the cache");
 */
#define CTR_DEFINE_COUNTER(id, category, title, help)                                              \
    CTR_DEFINE_(ctr_counter, 1, ctr_id_##id, category, title, help)
#define CTR_DEFINE_GAUGE(id, category, title, help)                                                \
    CTR_DEFINE_(ctr_gauge, 2, ctr_id_##id, category, title, help)
#define CTR_DEFINE_HISTOGRAM(id, category, title, help)                                            \
    CTR_DEFINE_(ctr_histogram, 3, ctr_id_##id, category, title, help)
#define CTR_DEFINE_TIMER(id, category, title, help)                                                \
    CTR_DEFINE_(ctr_timer, 4, ctr_id_##id, category, title, help)

/* A static series' handle, for the functions below. */
#define CTR_HANDLE(id) (&ctr_id_##id)

/* Counters and gauges. */
#define CTR_INC(id) CTR_ADD_(ctr_id_##id, 1)
#define CTR_ADD(id, amount) CTR_ADD_(ctr_id_##id, amount)

/* Gauges. */
#define CTR_DEC(id) CTR_SUB_(ctr_id_##id, 1)
#define CTR_SUB(id, amount) CTR_SUB_(ctr_id_##id, amount)
#define CTR_SET(id, value) ctr_gauge_set(CTR_AS_(ctr_gauge, ctr_id_##id), value)

/* Histograms. */
#define CTR_OBSERVE(id, value) ctr_histogram_observe(CTR_AS_(ctr_histogram, ctr_id_##id), value)

/* Timers. */
#define CTR_START(id) ctr_timer_start(CTR_AS_(ctr_timer, ctr_id_##id))
#define CTR_STOP(span) ctr_span_stop(&(span))
#define CTR_STOP_AS(span, id) ctr_span_stop_as(&(span), CTR_AS_(ctr_timer, ctr_id_##id))
#define CTR_CANCEL(span) ctr_span_cancel(&(span))
#define CTR_SCOPE(id)                                                                              \
    __attribute__((__cleanup__(ctr_span_stop), __unused__)) struct ctr_span CTR_UNIQUE_(           \
        ctr_scope_) = ctr_timer_start(CTR_AS_(ctr_timer, ctr_id_##id))

/* Makes the compiler compute value, and what it points to, by this point. */
#define CTR_CONSUME(value) __asm__ __volatile__("" : : "r,m"(value) : "memory")

#define CTR_MARK(text) ctr_mark(text)

#ifdef __cplusplus
extern "C" {
#endif

/* A span that has started. Its fields are the library's. */
struct ctr_span {
    struct ctr_timer *timer;
    uint64_t start;
    uint64_t switches;
};

#ifdef CTR_DISABLE
#include "libcounter/disabled.h"
#else

/*
 * Each finds or makes the series of this name and labels. labels is NULL, or keys and values in
 * turn and then NULL. The strings are copied. The handle is never NULL, and is valid for good:
 * what cannot be published gets one that discards updates and reads as 0.
 *
 * These, and all that follow but the last two, keep errno, are safe in a signal handler, and wait
 * for nothing but another thread's ctr_detach().
 */
CTR_API_ struct ctr_counter *ctr_counter_define(const char *category, const char *title,
                                                const char *help, const char *const *labels);
CTR_API_ struct ctr_gauge *ctr_gauge_define(const char *category, const char *title,
                                            const char *help, const char *const *labels);
CTR_API_ struct ctr_histogram *ctr_histogram_define(const char *category, const char *title,
                                                    const char *help, const char *const *labels);
CTR_API_ struct ctr_timer *ctr_timer_define(const char *category, const char *title,
                                            const char *help, const char *const *labels);

/* Inline, and exported too. A counter ignores a negative amount. */
CTR_API_ void ctr_counter_add(struct ctr_counter *counter, int64_t amount);
CTR_API_ void ctr_gauge_add(struct ctr_gauge *gauge, int64_t amount);
CTR_API_ void ctr_gauge_sub(struct ctr_gauge *gauge, int64_t amount);

/* These read every stripe. A histogram's or a timer's value is its count. */
CTR_API_ void ctr_gauge_set(struct ctr_gauge *gauge, int64_t value);
CTR_API_ int64_t ctr_counter_get(struct ctr_counter *counter);
CTR_API_ int64_t ctr_gauge_get(struct ctr_gauge *gauge);
CTR_API_ int64_t ctr_histogram_get(struct ctr_histogram *histogram);
CTR_API_ int64_t ctr_timer_get(struct ctr_timer *timer);

/* A negative value is observed as 0. */
CTR_API_ void ctr_histogram_observe(struct ctr_histogram *histogram, int64_t value);
/* For a time that the caller measured: nothing is subtracted from it. */
CTR_API_ void ctr_timer_observe(struct ctr_timer *timer, int64_t nanoseconds);

/* Stopping returns the span's nanoseconds. Ending a span again does nothing, and returns 0. */
CTR_API_ struct ctr_span ctr_timer_start(struct ctr_timer *timer);
CTR_API_ int64_t ctr_span_stop(struct ctr_span *span);
CTR_API_ int64_t ctr_span_stop_as(struct ctr_span *span, struct ctr_timer *timer);
CTR_API_ void ctr_span_cancel(struct ctr_span *span);

/* Notes an event, with the time. The first 255 bytes of text are copied. */
CTR_API_ void ctr_mark(const char *text);

/* Names the program, unless $CTR_PROGRAM does. Returns 0 or a negative errno. */
CTR_API_ int ctr_set_program(const char *name);

/*
 * Moves this process to a new arena, with every series at 0. Returns 0 or a negative errno.
 * Other threads may have to wait, and their updates meanwhile may be miscounted: see ctr_detach(3).
 */
CTR_API_ int ctr_detach(void);

#include "libcounter/update.h"
#endif

#ifdef __cplusplus
}
#endif

#endif
