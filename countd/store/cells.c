/* Hands out cells, and turns their changes into frames. */
#include "store/cells.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/pool.h"
#include "store/frames.h"

#include <stdlib.h>
#include <string.h>

static size_t groups_of(size_t count)
{
    return (count + CELL_GROUP - 1) / CELL_GROUP;
}

void cells_extend(struct cells *cells, size_t count)
{
    size_t had = groups_of(cells->count), groups = groups_of(count);

    if (count <= cells->count)
        return;
    if (count > cells->capacity) {
        size_t roomy = (groups + groups / 2) * CELL_GROUP;

        cells->capacity = roomy < MAX_CELLS ? roomy : MAX_CELLS;
        cells->items = must(realloc(cells->items, cells->capacity * sizeof(*cells->items)));
        cells->changed = must(realloc(cells->changed, groups_of(cells->capacity)));
    }
    memset(cells->items + had * CELL_GROUP, 0, (groups - had) * CELL_GROUP * sizeof(*cells->items));
    memset(cells->changed + had, 0, groups - had);
    cells->count = count;
}

bool cells_take(struct cells *cells, int64_t horizon, uint32_t *cell)
{
    __typeof__(cells->spares) *spares = &cells->spares;

    if (spares->taken < spares->count && spares->items[spares->taken].since <= horizon) {
        *cell = spares->items[spares->taken++].cell;
        return true;
    }
    if (cells->count == MAX_CELLS)
        return false;
    *cell = cells->count;
    cells_extend(cells, cells->count + 1);
    return true;
}

void cells_give_back(struct cells *cells, uint32_t cell, int64_t newest)
{
    __typeof__(cells->spares) *spares = &cells->spares;

    if (spares->taken > spares->count / 2) {
        spares->count -= spares->taken;
        memmove(spares->items, spares->items + spares->taken, spares->count * sizeof(struct spare));
        spares->taken = 0;
    }
    cells->items[cell] = (struct cell){0};
    APPEND(spares, (struct spare){cell, newest});
}

/* Moves to the first cell of the next group that was touched, and clears its flag. */
static bool next_changed(struct cells *cells, size_t *first)
{
    size_t group = *first / CELL_GROUP, groups = groups_of(cells->count);
    uint8_t *flag = group < groups ? memchr(cells->changed + group, 1, groups - group) : NULL;

    if (!flag)
        return false;
    *flag = 0;
    *first = (flag - cells->changed) * CELL_GROUP;
    return true;
}

bool cells_record(struct cells *cells, struct buffer *frame)
{
    struct encoder encoder = {.frame = frame};
    bool touched = false;

    for (size_t first = 0; next_changed(cells, &first); touched = true) {
        for (size_t i = first; i < first + CELL_GROUP; i++) {
            struct cell *cell = &cells->items[i];

            if (cell->value != cell->recorded) {
                encoder_add(&encoder, i, wrapping_subtract(cell->value, cell->recorded));
                cell->recorded = cell->value;
            }
        }
    }
    encoder_finish(&encoder);
    return touched;
}

void cells_replay(struct cells *cells, struct cursor *frame)
{
    while (has_more(frame)) {
        struct piece piece = get_piece(frame);
        uint32_t index;
        ctr_value change;

        while (piece_next(&piece, &index, &change) && index < cells->count) {
            struct cell *cell = &cells->items[index];

            cell->value = cell->recorded = wrapping_add(cell->recorded, change);
        }
    }
    for (size_t first = 0; next_changed(cells, &first);)
        for (size_t i = first; i < first + CELL_GROUP; i++)
            cells->items[i].value = cells->items[i].recorded;
}

void cells_release(struct cells *cells)
{
    free(cells->items);
    free(cells->changed);
    free(cells->spares.items);
}
