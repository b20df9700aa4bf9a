/*
 * Reads the spans and marks that an arena records (format/trace.h), and switches recording on and
 * off. Writers may stall, die or overwrite the ring at any moment: a cursor gives only whole
 * events, waits for no writer, and counts the events that it could not give.
 */
#ifndef CTR_READ_TRACE_H
#define CTR_READ_TRACE_H

#include "format/trace.h"
#include "read/sampler.h"

/* A position in one arena's ring. The arena must stay open while the cursor is. */
struct ctr_trace_cursor;

/* Starts at the first event ever recorded if from_start, and otherwise at the next one. */
int ctr_trace_cursor_open(struct ctr_arena *arena, bool from_start,
                          struct ctr_trace_cursor **cursor, struct ctr_error *error);

/* Accepts NULL. */
void ctr_trace_cursor_close(struct ctr_trace_cursor *cursor);

/*
 * Gets an event, whose numbers are unchecked. text is a mark's, and NULL for a span. Both last only
 * for the call. A negative result stops the reading, which returns it.
 */
typedef int ctr_trace_visitor(void *context, const struct ctr_trace_event *event, const char *text);

/*
 * Visits up to limit new events, in order for each thread. Returns 1 if it reached the limit, 0 if
 * no event is left, or a negative errno.
 */
int ctr_trace_read(struct ctr_trace_cursor *cursor, size_t limit, ctr_trace_visitor *visit,
                   void *context, struct ctr_error *error);

/* How many events were overwritten or never finished. It is too low while marks are unread. */
uint64_t ctr_trace_lost(const struct ctr_trace_cursor *cursor);

/*
 * Visits the timer of a span, with index 0. record is the event's, without CTR_TRACE_PREEMPTED.
 * Ask once for each timer: a damaged arena is recognised by naming more than it has room for.
 */
int ctr_trace_timer(struct ctr_arena *arena, uint32_t record, ctr_series_visitor *visit,
                    void *context, struct ctr_error *error);

/*
 * The right to switch an arena's recording, which one process has at a time; -EBUSY for the next.
 * It needs permission to write to the arena, and may be used from another thread than the arena's.
 */
struct ctr_trace_switch;

int ctr_trace_switch_open(struct ctr_arena *arena, struct ctr_trace_switch **control,
                          struct ctr_error *error);

/* Accepts NULL. Recording goes on until the time that was last set. */
void ctr_trace_switch_close(struct ctr_trace_switch *control);

/* Has writers leave out spans shorter than this many nanoseconds. */
void ctr_trace_set_threshold(struct ctr_trace_switch *control, int64_t longer_than);

/* Records until a time on the wall clock, or stops for 0. Returns whether recording was off. */
bool ctr_trace_record_until(struct ctr_trace_switch *control, int64_t until);

#endif
