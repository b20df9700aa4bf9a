/* Counters, gauges, histograms and timers that other processes can read. See libcounter(3). */
#ifndef LIBCOUNTER_H
#define LIBCOUNTER_H

/* gcc's warning of a static handle in a C99 inline function has no other switch. */
#if !defined(__clang__) && !defined(__cplusplus) && __INCLUDE_LEVEL__
#pragma GCC system_header
#endif

#include <stddef.h>
#include <stdint.h>

#include "libcounter/handle.h"

/*
 * Each defines a static series, at file scope. The strings must be constants.
 *
 *     CTR_DEFINE_COUNTER(hits, "Cache", "Hits", "Lookups served from the cache");
 */
#define CTR_DEFINE_COUNTER(id, category, title, help)                                              \
    CTR_DEFINE_(ctr_counter, CTR_COUNTER_, ctr_id_##id, category, title, help)
#define CTR_DEFINE_GAUGE(id, category, title, help)                                                \
    CTR_DEFINE_(ctr_gauge, CTR_GAUGE_, ctr_id_##id, category, title, help)
#define CTR_DEFINE_HISTOGRAM(id, category, title, help)                                            \
    CTR_DEFINE_(ctr_histogram, CTR_HISTOGRAM_, ctr_id_##id, category, title, help)
#define CTR_DEFINE_TIMER(id, category, title, help)                                                \
    CTR_DEFINE_(ctr_timer, CTR_TIMER_, ctr_id_##id, category, title, help)
#define CTR_DEFINE_PROCESS_GAUGE(id, category, title, help)                                        \
    CTR_DEFINE_(ctr_process_gauge, CTR_PROCESS_GAUGE_, ctr_id_##id, category, title, help)
#define CTR_DEFINE_VALUE(id, category, title, help)                                                \
    CTR_DEFINE_(ctr_value, CTR_VALUE_, ctr_id_##id, category, title, help)

/*
 * CTR_DEFINE_COUNTER_FAMILY, its likes for the other kinds, and CTR_WITH: see libcounter/family.h.
 */

/* A static series' or family's handle, for the functions below. */
#define CTR_HANDLE(id) (&CTR_USE_(ctr_id_##id))

/* Counters, gauges and process gauges. Here and below, only a value takes a fraction. */
#define CTR_INC(id) CTR_ADD_(ctr_id_##id, 1)
#define CTR_ADD(id, amount) CTR_ADD_(ctr_id_##id, CTR_WHOLE_(amount))

/* Gauges and process gauges. */
#define CTR_DEC(id) CTR_SUB_(ctr_id_##id, 1)
#define CTR_SUB(id, amount) CTR_SUB_(ctr_id_##id, CTR_WHOLE_(amount))

/* Gauges, process gauges and values; and values alone. */
#define CTR_SET(id, number) CTR_SET_(ctr_id_##id, number)
#define CTR_SET_REAL(id, number) ctr_value_set_real(CTR_AS_(ctr_value, ctr_id_##id), number)

/* Histograms. */
#define CTR_OBSERVE(id, value)                                                                     \
    ctr_histogram_observe(CTR_AS_(ctr_histogram, ctr_id_##id), CTR_WHOLE_(value))

/* Timers. */
#define CTR_START(id) ctr_timer_start(CTR_AS_(ctr_timer, ctr_id_##id))
#define CTR_STOP(span) ctr_span_stop(&(span))
#define CTR_STOP_AS(span, id) ctr_span_stop_as(&(span), CTR_AS_(ctr_timer, ctr_id_##id))
#define CTR_STOP_NOTED(span, note) ctr_span_stop_noted(&(span), note)
#define CTR_CANCEL(span) ctr_span_cancel(&(span))
#define CTR_SCOPE(id) CTR_SCOPE_HANDLE(CTR_AS_(ctr_timer, ctr_id_##id))
#define CTR_SCOPE_HANDLE(timer)                                                                    \
    __attribute__((__cleanup__(ctr_span_stop), __unused__)) CTR_STRUCT_ ctr_span CTR_UNIQUE_(      \
        ctr_scope_) = ctr_timer_start(timer)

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
 * These, and all that follow but the last four, keep errno, are safe in a signal handler, and wait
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
CTR_API_ struct ctr_process_gauge *ctr_process_gauge_define(const char *category, const char *title,
                                                            const char *help,
                                                            const char *const *labels);
CTR_API_ struct ctr_value *ctr_value_define(const char *category, const char *title,
                                            const char *help, const char *const *labels);

/* Each finds or makes the family of this name and label keys, which end with NULL. */
CTR_API_ struct ctr_family *ctr_counter_family_define(const char *category, const char *title,
                                                      const char *help, const char *const *keys);
CTR_API_ struct ctr_family *ctr_gauge_family_define(const char *category, const char *title,
                                                    const char *help, const char *const *keys);
CTR_API_ struct ctr_family *ctr_histogram_family_define(const char *category, const char *title,
                                                        const char *help, const char *const *keys);
CTR_API_ struct ctr_family *ctr_timer_family_define(const char *category, const char *title,
                                                    const char *help, const char *const *keys);
CTR_API_ struct ctr_family *ctr_process_gauge_family_define(const char *category, const char *title,
                                                            const char *help,
                                                            const char *const *keys);
CTR_API_ struct ctr_family *ctr_value_family_define(const char *category, const char *title,
                                                    const char *help, const char *const *keys);

/*
 * Each gives the handle of a family's series. values has one string for each key, in their order.
 */
CTR_API_ struct ctr_counter *ctr_counter_with(struct ctr_family *family, const char *const *values);
CTR_API_ struct ctr_gauge *ctr_gauge_with(struct ctr_family *family, const char *const *values);
CTR_API_ struct ctr_histogram *ctr_histogram_with(struct ctr_family *family,
                                                  const char *const *values);
CTR_API_ struct ctr_timer *ctr_timer_with(struct ctr_family *family, const char *const *values);
CTR_API_ struct ctr_process_gauge *ctr_process_gauge_with(struct ctr_family *family,
                                                          const char *const *values);
CTR_API_ struct ctr_value *ctr_value_with(struct ctr_family *family, const char *const *values);

/* Past this many series, a family counts the rest in one, whose label values are "_other". */
CTR_API_ void ctr_family_limit(struct ctr_family *family, size_t limit);

/* Inline, and exported too. A counter ignores a negative amount, and readers are told. */
CTR_API_ void ctr_counter_add(struct ctr_counter *counter, int64_t amount);
CTR_API_ void ctr_gauge_add(struct ctr_gauge *gauge, int64_t amount);
CTR_API_ void ctr_gauge_sub(struct ctr_gauge *gauge, int64_t amount);
CTR_API_ void ctr_process_gauge_add(struct ctr_process_gauge *gauge, int64_t amount);
CTR_API_ void ctr_process_gauge_sub(struct ctr_process_gauge *gauge, int64_t amount);

/* These read every stripe. A histogram's or a timer's value is its count. */
CTR_API_ void ctr_gauge_set(struct ctr_gauge *gauge, int64_t value);
CTR_API_ int64_t ctr_counter_get(struct ctr_counter *counter);
CTR_API_ int64_t ctr_gauge_get(struct ctr_gauge *gauge);
CTR_API_ int64_t ctr_histogram_get(struct ctr_histogram *histogram);
CTR_API_ int64_t ctr_timer_get(struct ctr_timer *timer);

/* The same, for what the calling process holds. */
CTR_API_ void ctr_process_gauge_set(struct ctr_process_gauge *gauge, int64_t value);
CTR_API_ int64_t ctr_process_gauge_get(struct ctr_process_gauge *gauge);

/* A value keeps up to nine decimals, and ignores a NaN. Until it is set it reads as 0, or NaN. */
CTR_API_ void ctr_value_set(struct ctr_value *value, int64_t number);
CTR_API_ void ctr_value_set_real(struct ctr_value *value, double number);
CTR_API_ int64_t ctr_value_get(struct ctr_value *value);
CTR_API_ double ctr_value_get_real(struct ctr_value *value);

/* A negative value is observed as 0, and readers are told. */
CTR_API_ void ctr_histogram_observe(struct ctr_histogram *histogram, int64_t value);
/* For a time that the caller measured: nothing is subtracted from it. */
CTR_API_ void ctr_timer_observe(struct ctr_timer *timer, int64_t nanoseconds);

/* Stopping returns the span's nanoseconds. Ending a span again does nothing, and returns 0. */
CTR_API_ struct ctr_span ctr_timer_start(struct ctr_timer *timer);
CTR_API_ int64_t ctr_span_stop(struct ctr_span *span);
CTR_API_ int64_t ctr_span_stop_as(struct ctr_span *span, struct ctr_timer *timer);
CTR_API_ void ctr_span_cancel(struct ctr_span *span);

/* Stops it too. If it is among the timer's slowest, the first 95 bytes of note are kept with it. */
CTR_API_ int64_t ctr_span_stop_noted(struct ctr_span *span, const char *note);

/* Notes an event, with the time. The first 255 bytes of text are copied. */
CTR_API_ void ctr_mark(const char *text);

/* Names the program, unless $CTR_PROGRAM does. Returns 0 or a negative errno. */
CTR_API_ int ctr_set_program(const char *name);

/*
 * Moves this process to a new arena, with every series at 0. Returns 0 or a negative errno.
 * Other threads may have to wait: see ctr_detach(3).
 */
CTR_API_ int ctr_detach(void);

/* The same, into another directory; unless $CTR_DIR is set, or the arena is there already. */
CTR_API_ int ctr_set_directory(const char *path);

/*
 * For a process about to enter a sandbox: after this the library makes no system call. spare is the
 * room, in bytes, to set aside for what is defined later. Returns 0 or a negative errno.
 */
CTR_API_ int ctr_settle(size_t spare);

#include "libcounter/update.h"
#endif

#ifdef __cplusplus
}
#endif

#include "libcounter/dispatch.h"
#include "libcounter/family.h"

#endif
