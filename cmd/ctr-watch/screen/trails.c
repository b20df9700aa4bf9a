/* Keeps each row's points in a ring, and starts the rings off with what countd has seen. */
#include "ctr-watch/screen/trails.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/names.h"
#include "common/print/report.h"
#include "common/query/client.h"

#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A series is idle after this many points with no change: fewer would make the list flicker. */
#define IDLE_POINTS 10

/* At most this many values are asked of countd, at one a second, so that start-up stays quick. */
#define RECALLED_VALUES 20000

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
    if (is_gauge(row->series))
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

static void add_point(struct trails *trails, int64_t time, const struct rows *rows)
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

void trails_extend(struct trails *trails, const struct answer *answer, const struct rows *rows)
{
    if (answer->increase.window)
        add_point(trails, answer->present.time, rows);
}

void trail_points(const struct trails *trails, const struct trail *trail, float *points, int count)
{
    for (int i = 0; i < count; i++) {
        int64_t point = trails->newest - count + 1 + i;

        points[i] = point <= trail->seen ? trail->points[slot(point)] : NAN;
    }
}

int64_t trails_reach(const struct trails *trails, int count)
{
    int64_t first = MAX(1, trails->newest - count + 1);

    return MAX(0, trails->times[slot(trails->newest)] - trails->times[slot(first)]);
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

struct recall {
    struct trails *trails;
    const struct watch *watch;
    int64_t unspent; /* the time that steps have covered, and points have not */
};

/* countd's interval need not be ours: a step is passed over, or gives several points, to fit. */
static void recall_step(void *context, struct answer *step)
{
    struct recall *recall = context;
    const struct request *request = &recall->watch->request;
    int64_t interval = recall->watch->interval;
    struct rows rows = {0};

    recall->unspent += step->increase.window;
    int64_t count = (recall->unspent + interval / 2) / interval;

    recall->unspent -= count * interval;
    answer_group(step, request);
    /* A gap of several intervals is left blank. */
    if (!step->gap || count < 2)
        rows_of_answer(&rows, step, &request->filter.selectors);
    for (int64_t back = MIN(count, TRAIL_POINTS) - 1; back >= 0; back--)
        add_point(recall->trails, step->present.time - back * interval, &rows);
    free(rows.items);
}

void trails_recall(struct trails *trails, struct watch *watch)
{
    int64_t affordable = RECALLED_VALUES / (int64_t)(watch->rows.count + 1) * SECOND;
    struct period period = {.window = MIN(affordable, TRAIL_POINTS * watch->interval)};
    struct recall recall = {trails, watch};
    struct ctr_snapshot warnings = {0};
    struct ctr_error error;

    /* countd's history is by program, which is more than one process's. */
    if (!request_allows_countd(&watch->request) || watch->request.pids.count ||
        affordable < watch->interval)
        return;
    int result = client_history(&watch->request, period, recall_step, &recall, &warnings, &error);

    report_warnings(&warnings);
    if (result && result != -ENOENT)
        warning("%s", error.text);
    ctr_snapshot_release(&warnings);
}
