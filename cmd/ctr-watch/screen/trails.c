/* Keeps each row's points in a ring. */
#include "ctr-watch/screen/trails.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/names.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A series is idle after this many points with no change: fewer would make the list flicker. */
#define IDLE_POINTS 10

static int compare_trails(const void *a, const void *b)
{
    const struct trail *first = a, *second = b;
    int order = strcmp(first->name, second->name);

    if (!order)
        order = strcmp(first->program, second->program);
    return order ? order : (int)first->kind - (int)second->kind;
}

static struct trail *add_trail(struct trails *trails, const struct trail *key)
{
    struct trail *trail = allocate(1, sizeof(*trail));

    trail->program = must(strdup(key->program));
    trail->name = must(strdup(key->name));
    trail->kind = key->kind;
    trail->seen = trails->newest - TRAIL_POINTS;
    trail->active = trails->newest - IDLE_POINTS;
    trail->next = trails->list;
    trails->list = trail;
    must(tsearch(trail, &trails->index, compare_trails));
    return trail;
}

struct trail *trail_of(struct trails *trails, const struct row *row)
{
    struct text program = {0}, name = {0};

    text_add(&program, "");
    text_add_printable(&program, row->series->origin->program);
    text_add_name(&name, row->series, row->statistic);
    struct trail key = {program.data, name.data, row->series->kind};
    struct trail **found = tfind(&key, &trails->index, compare_trails);
    struct trail *trail = found ? *found : add_trail(trails, &key);

    text_release(&program);
    text_release(&name);
    return trail;
}

/* Frees the trails that were last seen before the point of that number. */
static void forget_trails(struct trails *trails, int64_t before)
{
    for (struct trail **link = &trails->list, *trail; (trail = *link);) {
        if (trail->seen >= before) {
            link = &trail->next;
            continue;
        }
        *link = trail->next;
        tdelete(trail, &trails->index, compare_trails);
        free(trail->program);
        free(trail->name);
        free(trail);
    }
}

static size_t slot(int64_t point)
{
    return (size_t)((point % TRAIL_POINTS + TRAIL_POINTS) % TRAIL_POINTS);
}

/* A statistic such as p99 is that of the increase: over a whole life it would hardly move. */
static float point_of(const struct row *row)
{
    if (is_gauge(row->series) && row->statistic.type == CTR_STAT_VALUE)
        return (float)number_as_real(row_value(row));
    if (has_rate(row->statistic, row->series))
        return (float)number_as_real(row_rate(row));
    return (float)number_as_real(row_during(row));
}

static bool is_active(const struct row *row)
{
    if (is_gauge(row->series))
        return row_change(row).integer != 0;
    return row->increase && row->increase->value;
}

void trails_add_point(struct trails *trails, int64_t time, const struct rows *rows)
{
    trails->newest++;
    trails->times[slot(trails->newest)] = time;
    each_pointer(row, *rows) {
        struct trail *trail = trail_of(trails, row);

        while (trail->seen < trails->newest) {
            trail->seen++;
            trail->points[slot(trail->seen)] = NAN;
        }
        trail->points[slot(trail->seen)] = point_of(row);
        if (is_active(row))
            trail->active = trail->seen;
    }
    forget_trails(trails, trails->newest - TRAIL_POINTS);
}

void trail_points(const struct trails *trails, const struct trail *trail, float *points, int count)
{
    for (int i = 0; i < count; i++) {
        int64_t point = trails->newest - count + 1 + i;

        points[i] = point <= trail->seen ? trail->points[slot(point)] : NAN;
    }
}

int64_t trails_time(const struct trails *trails, int back)
{
    return trails->times[slot(MAX(1, trails->newest - back))];
}

bool trail_is_idle(const struct trails *trails, const struct trail *trail)
{
    return trails->newest - trail->active >= IDLE_POINTS;
}

void trails_release(struct trails *trails)
{
    forget_trails(trails, INT64_MAX);
    *trails = (struct trails){0};
}
