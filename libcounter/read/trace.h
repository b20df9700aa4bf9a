/*
 * Switches an arena's recording of spans and marks on and off, and reads what it records. These are
 * the only writes that a reader ever makes to an arena. One tracer at a time can have an arena.
 */
#ifndef CTR_READ_TRACE_H
#define CTR_READ_TRACE_H

#include "format/trace.h"
#include "read/sampler.h"

struct ctr_tracer;

/* A copy of an event, whose fields may hold anything. */
struct ctr_trace_entry {
    struct ctr_trace_event event;
    char text[CTR_MAX_NAME + CTR_TRACE_TEXT + 1]; /* a mark's */
};

struct ctr_trace_options {
    int64_t longer_than; /* nanoseconds; writers leave out spans that are shorter */
    bool from_start;     /* the arena has been recording since it was made, and all is wanted */
};

/* Takes the tracer's lock, or gives -EBUSY. The arena must stay open until the tracer is closed. */
int ctr_tracer_open(struct ctr_arena *arena, const struct ctr_trace_options *options,
                    struct ctr_tracer **tracer, struct ctr_error *error);
void ctr_tracer_close(struct ctr_tracer *tracer);

/*
 * Has writers record until a time on the wall clock; 0 stops them. Returns whether recording was
 * off. One thread may call this while another reads.
 */
bool ctr_tracer_record_until(struct ctr_tracer *tracer, int64_t until);

/* Anything but 0 stops the reading, which returns it. */
typedef int ctr_trace_visitor(void *context, const struct ctr_trace_entry *entry,
                              struct ctr_error *error);

/* Visits up to most new events, in order for each thread. Returns how many, or a negative errno. */
int ctr_tracer_read(struct ctr_tracer *tracer, int most, ctr_trace_visitor *visit, void *context,
                    struct ctr_error *error);

/* Visits the timer that a span's record links to, giving the link as its index. Once for each. */
int ctr_tracer_timer(struct ctr_tracer *tracer, uint32_t link, ctr_series_visitor *visit,
                     void *context, struct ctr_error *error);

/* How many events were overwritten before they were read, or have not been finished. */
uint64_t ctr_tracer_lost(const struct ctr_tracer *tracer);

#endif
