/* A frame: what ctr-watch shows at one moment, with each program's processes added up. */
#ifndef WATCH_FRAME_H
#define WATCH_FRAME_H

#include "common/print/table.h"
#include "snapshot/filter.h"

/* One number of one series. */
struct row {
    const struct frame *frame;
    const struct ctr_series *series;
    struct ctr_statistic statistic;
    const struct ctr_reading *present;  /* NULL once its processes have ended */
    const struct ctr_reading *increase; /* NULL if not known */
    struct cell movement;               /* a gauge's, since the frame's start */
    struct track *track;                /* its history, on the screen */
};

struct rows {
    struct row *items;
    size_t count, capacity;
};

struct frame {
    int64_t time, monotonic;
    int64_t covered; /* the nanoseconds that the increases took; 0 if there are none yet */
    bool windowed;   /* values are those of the increases */
    struct ctr_snapshot present, increases;
    struct ctr_snapshot start; /* the gauges as they were when the increases began */
    struct rows rows;
};

extern const struct column watch_columns[];

/* Merges the snapshots by program, and makes the rows. */
void frame_make_rows(struct frame *frame, const struct ctr_selectors *selectors);

/* Accepts NULL. */
void frame_free(struct frame *frame);

/* The reading that a row's value comes from, or NULL. */
const struct ctr_reading *row_reading(const struct row *row);

struct cell row_value(const struct row *row);
struct cell row_rate(const struct row *row);
struct cell row_delta(const struct row *row);

#endif
