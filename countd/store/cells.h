/* One user's numbers, side by side. The ring knows them by their index alone. */
#ifndef COUNTD_STORE_CELLS_H
#define COUNTD_STORE_CELLS_H

#include "store/bytes.h"

#define MAX_CELLS (1 << 22)
#define CELL_GROUP 64

struct cell {
    ctr_value value;    /* as last read */
    ctr_value recorded; /* at the newest sample; the past is this, less the frames since */
    ctr_value base;     /* when the lane's latest arena came */
};

struct cells {
    struct cell *items;
    size_t count, capacity;
    uint8_t *changed; /* for each group: whether some value may differ from its recorded */
    struct {
        struct spare {
            uint32_t cell;
            int64_t since; /* the last sample whose frames may name it */
        } * items;
        size_t count, capacity, taken;
    } spares;
};

static inline void cells_touch(struct cells *cells, const struct cell *cell)
{
    cells->changed[(cell - cells->items) / CELL_GROUP] = 1;
}

/* Adds cells of zero until there are that many. */
void cells_extend(struct cells *cells, size_t count);

/* A cell of zero that no frame after the horizon names. False if there are too many. */
bool cells_take(struct cells *cells, int64_t horizon, uint32_t *cell);
void cells_give_back(struct cells *cells, uint32_t cell, int64_t newest);

/* Adds a frame of what changed since the last one. Returns whether any cell had been touched. */
bool cells_record(struct cells *cells, struct buffer *frame);

/* Does to a copy of the cells what cells_record() did when it made this frame. */
void cells_replay(struct cells *cells, struct cursor *frame);

void cells_release(struct cells *cells);

#endif
