/* Moves readings into a track's cells, and out of them. */
#include "store/track.h"

#include "common/base/list.h"
#include "store/program.h"

#include <string.h>

static struct cells *cells_of(const struct track *track)
{
    return &track->lane->program->account->cells;
}

/* A frame tells the journal of a new value. Any other change takes the whole track. */
static void track_touch(struct track *track)
{
    if (!track->unsaved)
        APPEND(&track->lane->unsaved_tracks, track);
    track->unsaved = true;
    lane_touch(track->lane);
}

/* Where a role is among the parts, or would be. */
static size_t place_of(const struct track *track, unsigned role)
{
    size_t low = 0, high = track->parts.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (track->parts.items[middle].role < role)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct cell *find_cell(const struct track *track, unsigned role)
{
    size_t place = place_of(track, role);

    if (place == track->parts.count || track->parts.items[place].role != role)
        return NULL;
    return &cells_of(track)->items[track->parts.items[place].cell];
}

void track_place_part(struct track *track, struct part part)
{
    __typeof__(track->parts) *parts = &track->parts;
    size_t place = place_of(track, part.role);

    if (!find_cell(track, part.role)) {
        if (parts->count == parts->capacity) {
            const struct part *old = parts->items;

            parts->capacity = old ? 2 * parts->capacity : 2;
            parts->items = program_allocate(track->lane->program, parts->capacity * sizeof(part));
            if (old)
                memcpy(parts->items, old, parts->count * sizeof(part));
        }
        memmove(parts->items + place + 1, parts->items + place,
                (parts->count++ - place) * sizeof(part));
    }
    parts->items[place] = part;
}

/* NULL if there is no room. It may move the account's other cells. */
static struct cell *add_cell(struct track *track, unsigned role)
{
    struct account *account = track->lane->program->account;
    struct part part = {.role = role};

    if (!cells_take(&account->cells, account_oldest(account), &part.cell)) {
        account->refused = true;
        return NULL;
    }
    track_place_part(track, part);
    track_touch(track);
    account->ledger->generation++;
    return &account->cells.items[part.cell];
}

/* The cell to put a value in, or NULL if a zero needs none. */
static struct cell *cell_for(struct track *track, unsigned role, ctr_value value)
{
    struct cell *cell = find_cell(track, role);

    return cell || !value ? cell : add_cell(track, role);
}

static void set_level(struct track *track, unsigned role, ctr_value value)
{
    struct cell *cell = cell_for(track, role, value);

    if (cell && cell->value != value) {
        cell->value = value;
        cells_touch(cells_of(track), cell);
    }
}

static void raise_cell(struct track *track, struct cell *cell, ctr_value value)
{
    if (value <= cell->value)
        return;
    /* The past is worked out from recorded, so this raises all of it alike. */
    if (track->lane->inheriting) {
        cell->recorded = wrapping_add(cell->recorded, wrapping_subtract(value, cell->value));
        track_touch(track);
    }
    cell->value = value;
    cells_touch(cells_of(track), cell);
}

static void set_extreme(struct track *track, unsigned role, ctr_value value)
{
    struct cell *cell = cell_for(track, role, value);

    if (cell)
        raise_cell(track, cell, value);
}

static void set_count(struct track *track, unsigned role, ctr_value count)
{
    struct cell *cell = cell_for(track, role, count);

    if (cell)
        raise_cell(track, cell, ctr_value_add(cell->base, count));
}

static bool is_count(const struct track *track, unsigned role)
{
    return role == PART_VALUE
               ? !track->is_gauge
               : role == PART_BELOW_FLOOR || role == PART_PREEMPTED || role >= PART_BUCKETS;
}

void track_bind(struct track *track)
{
    track->bound = true;
    /* Cells in the order of their series make the shortest frames. */
    if (!find_cell(track, PART_VALUE))
        add_cell(track, PART_VALUE);
    if (track->is_gauge)
        set_level(track, PART_PRESENT, 1);
    track_touch(track);
    track->lane->program->account->ledger->generation++;
}

void track_end(struct track *track)
{
    set_level(track, PART_PRESENT, 0);
    set_level(track, PART_OPEN, 0);
    track_touch(track);
}

void track_unbind(struct track *track)
{
    each_item(part, track->parts) {
        struct cell *cell = &cells_of(track)->items[part.cell];

        cell->base = cell->value;
    }
    track->bound = false;
    track_touch(track);
}

void track_succeed(struct track *track, const struct track *earlier)
{
    each_item(part, earlier->parts) {
        const struct cell *old = &cells_of(earlier)->items[part.cell];
        ctr_value counted = wrapping_subtract(old->value, old->base);
        struct cell *cell = is_count(track, part.role) ? cell_for(track, part.role, counted) : NULL;

        if (cell)
            cell->base = wrapping_subtract(cell->value, counted);
    }
}

void track_set_value(struct track *track, ctr_value value)
{
    if (track->is_gauge)
        set_level(track, PART_VALUE, value);
    else
        set_count(track, PART_VALUE, value);
}

void track_set_distribution(struct track *track, const struct ctr_distribution *distribution)
{
    set_count(track, PART_VALUE, distribution->sum);
    if (distribution->bucket_count) {
        set_extreme(track, PART_MIN, ctr_value_subtract(INT64_MAX, distribution->min));
        set_extreme(track, PART_MAX, distribution->max);
        set_level(track, PART_ARENA_MIN, distribution->min);
        set_level(track, PART_ARENA_MAX, distribution->max);
    }
    if (track->series->definition.kind == CTR_KIND_TIMER) {
        if (distribution->last != CTR_UNKNOWN)
            set_level(track, PART_LAST, ctr_value_add(distribution->last, 1));
        set_level(track, PART_OPEN, distribution->open);
        set_count(track, PART_BELOW_FLOOR, distribution->below_floor);
        if (distribution->preempted != CTR_UNKNOWN) {
            set_count(track, PART_PREEMPTED, distribution->preempted);
            set_extreme(track, PART_KNOWS_PREEMPTED, 1);
        }
    }
    for (size_t i = 0; i < distribution->bucket_count; i++)
        set_count(track, PART_BUCKETS + distribution->buckets[i].index,
                  distribution->buckets[i].count);
}

ctr_value cell_now(const void *context, const struct cells *cells, uint32_t cell)
{
    return cells->items[cell].value;
}

ctr_value cell_base(const void *context, const struct cells *cells, uint32_t cell)
{
    return cells->items[cell].base;
}

static int64_t clamp(ctr_value value, int64_t min, int64_t max)
{
    return value < min ? min : value > max ? max : (int64_t)value;
}

static void set_extremes(struct ctr_distribution *distribution, ctr_value min, ctr_value max)
{
    if (!distribution->bucket_count)
        return;
    unsigned low = distribution->buckets[0].index;
    unsigned high = distribution->buckets[distribution->bucket_count - 1].index;

    distribution->min = clamp(min, ctr_bucket_min(low), ctr_bucket_max(low));
    distribution->max = clamp(max, ctr_bucket_min(high), ctr_bucket_max(high));
}

void use_arena_extremes(struct ctr_distribution *distribution, const struct track_reading *reading)
{
    set_extremes(distribution, reading->arena_min, reading->arena_max);
}

static void assemble(struct track_reading *result, const ctr_value *roles, size_t bucket_count)
{
    struct ctr_distribution *distribution = &result->distribution;

    *distribution = (struct ctr_distribution){
        .buckets = result->buckets,
        .bucket_count = bucket_count,
        .sum = roles[PART_VALUE],
        .last = clamp(ctr_value_subtract(roles[PART_LAST], 1), CTR_UNKNOWN, INT64_MAX),
        .open = clamp(roles[PART_OPEN], 0, INT64_MAX),
        .below_floor = clamp(roles[PART_BELOW_FLOOR], 0, INT64_MAX),
        .preempted =
            roles[PART_KNOWS_PREEMPTED] ? clamp(roles[PART_PREEMPTED], 0, INT64_MAX) : CTR_UNKNOWN,
    };
    set_extremes(distribution, ctr_value_subtract(INT64_MAX, roles[PART_MIN]), roles[PART_MAX]);
    result->arena_min = roles[PART_ARENA_MIN];
    result->arena_max = roles[PART_ARENA_MAX];
    result->reading = (struct ctr_reading){ctr_distribution_count(distribution), distribution};
}

void track_read(const struct track *track, cell_reader *read, const void *context,
                struct track_reading *result)
{
    ctr_value roles[PART_BUCKETS] = {0};
    size_t bucket_count = 0;

    each_item(part, track->parts) {
        ctr_value value = read(context, cells_of(track), part.cell);

        if (part.role < PART_BUCKETS)
            roles[part.role] = value;
        else if (value > 0)
            result->buckets[bucket_count++] =
                (struct ctr_bucket){part.role - PART_BUCKETS, clamp(value, 1, INT64_MAX)};
    }
    result->present = roles[PART_PRESENT] != 0;
    result->reading = (struct ctr_reading){.value = roles[PART_VALUE]};
    if (ctr_has_distribution(track->series->definition.kind))
        assemble(result, roles, bucket_count);
}
