/* Builds a snapshot from drafts. */
#include "snapshot/snapshot.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LONGEST_WARNING 2048

static const char *const kinds[] = {"", "counter", "gauge", "histogram", "timer", NULL};
static const char *const states[] = {"", "live", "exited", "dead", NULL};

/*
 * Each own_ function replaces a draft's pointers by copies in the pool. False if memory runs out.
 */
static bool own_text(struct ctr_pool *pool, const char **text)
{
    *text = ctr_pool_text(pool, *text);
    return *text != NULL;
}

/* Neighbours often have the same category and help, and can share them. */
static bool own_or_share(struct ctr_pool *pool, const char **text, const char *neighbour)
{
    if (!*text || !neighbour || strcmp(*text, neighbour) != 0)
        return own_text(pool, text);
    *text = neighbour;
    return true;
}

static bool own_reading(struct ctr_pool *pool, struct ctr_reading *reading)
{
    if (reading->level) {
        reading->level = ctr_pool_copy(pool, reading->level, sizeof(*reading->level));
        if (!reading->level)
            return false;
    }
    if (reading->distribution) {
        reading->distribution = ctr_distribution_copy(pool, reading->distribution);
        if (!reading->distribution)
            return false;
    }
    return true;
}

static bool own_runs(struct ctr_pool *pool, struct ctr_series *series)
{
    if (!series->run_count)
        return true;
    struct ctr_reading *runs = ctr_pool_copy(pool, series->runs, series->run_count * sizeof(*runs));

    series->runs = runs;
    for (unsigned i = 0; runs && i < series->run_count; i++)
        if (!own_reading(pool, &runs[i]))
            return false;
    return runs != NULL;
}

struct ctr_origin *ctr_snapshot_add_origin(struct ctr_snapshot *snapshot,
                                           const struct ctr_origin *draft)
{
    struct ctr_pool *pool = &snapshot->pool;
    struct ctr_origin *origin = ctr_pool_copy(pool, draft, sizeof(*draft));

    if (!origin || !own_text(pool, &origin->arena) || !own_text(pool, &origin->path) ||
        !own_text(pool, &origin->source) || !own_text(pool, &origin->program))
        return NULL;
    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        if (!own_text(pool, &origin->unpublished_name[refusal]))
            return NULL;
    origin->next = NULL;
    if (snapshot->last_origin)
        snapshot->last_origin->next = origin;
    else
        snapshot->origins = origin;
    snapshot->last_origin = origin;
    return origin;
}

struct ctr_series *ctr_snapshot_add_series(struct ctr_snapshot *snapshot,
                                           const struct ctr_series *draft)
{
    struct ctr_pool *pool = &snapshot->pool;
    struct ctr_series series = *draft;
    size_t count = snapshot->series_count;
    struct ctr_series *all =
        ctr_grow(snapshot->series, count, &snapshot->series_capacity, sizeof(*all));

    if (!all)
        return NULL;
    snapshot->series = all;
    series.labels = ctr_labels_copy(pool, series.labels);
    if (!series.labels || !own_text(pool, &series.name) || !own_text(pool, &series.title) ||
        !own_or_share(pool, &series.category, count ? all[count - 1].category : NULL) ||
        !own_or_share(pool, &series.help, count ? all[count - 1].help : NULL) ||
        !own_reading(pool, &series.reading) || !own_runs(pool, &series))
        return NULL;
    all[count] = series;
    return &all[snapshot->series_count++];
}

struct ctr_mark_entry *ctr_snapshot_add_mark(struct ctr_snapshot *snapshot,
                                             const struct ctr_mark_entry *draft)
{
    struct ctr_mark_entry mark = *draft;
    struct ctr_mark_entry *all =
        ctr_grow(snapshot->marks, snapshot->mark_count, &snapshot->mark_capacity, sizeof(*all));

    if (!all)
        return NULL;
    snapshot->marks = all;
    if (!own_text(&snapshot->pool, &mark.text))
        return NULL;
    all[snapshot->mark_count] = mark;
    return &all[snapshot->mark_count++];
}

int ctr_snapshot_warn(struct ctr_snapshot *snapshot, const char *format, ...)
{
    char text[LONGEST_WARNING];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    for (const struct ctr_warning *each = snapshot->warnings; each; each = each->next)
        if (!strcmp(each->text, text))
            return 0;
    struct ctr_warning *warning = ctr_pool_alloc(&snapshot->pool, sizeof(*warning));

    if (!warning)
        return -ENOMEM;
    *warning = (struct ctr_warning){ctr_pool_text(&snapshot->pool, text)};
    if (!warning->text)
        return -ENOMEM;
    if (snapshot->last_warning)
        snapshot->last_warning->next = warning;
    else
        snapshot->warnings = warning;
    snapshot->last_warning = warning;
    return 0;
}

void ctr_origin_keep_identity(struct ctr_origin *origin)
{
    *origin = (struct ctr_origin){
        .arena = origin->arena,
        .path = origin->path,
        .source = origin->source,
        .program = origin->program,
        .uid = origin->uid,
        .unpublished_name = {"", "", "", ""},
        .started = origin->started,
        .state = CTR_STATE_DEAD,
        .next = origin->next,
    };
}

void ctr_snapshot_drop(struct ctr_snapshot *snapshot)
{
    size_t kept = 0;

    ctr_each_series(series, snapshot) {
        if (!series->origin || series->origin->dropped)
            continue;
        if (series != &snapshot->series[kept])
            snapshot->series[kept] = *series;
        kept++;
    }
    snapshot->series_count = kept;

    kept = 0;
    for (size_t i = 0; i < snapshot->mark_count; i++)
        if (!snapshot->marks[i].origin->dropped)
            snapshot->marks[kept++] = snapshot->marks[i];
    snapshot->mark_count = kept;

    kept = 0;
    ctr_each_loss(loss, snapshot)
        if (!loss->origin || !loss->origin->dropped)
            snapshot->losses[kept++] = *loss;
    snapshot->loss_count = kept;

    snapshot->last_origin = NULL;
    for (struct ctr_origin **link = &snapshot->origins; *link;) {
        if ((*link)->dropped) {
            *link = (*link)->next;
        } else {
            snapshot->last_origin = *link;
            link = &(*link)->next;
        }
    }
}

void ctr_snapshot_retract(struct ctr_snapshot *snapshot, const struct ctr_origin *origin)
{
    bool reached = false;

    ctr_each_origin(each, snapshot) {
        if (each == origin)
            reached = true;
        if (reached)
            each->dropped = true;
    }
    ctr_snapshot_drop(snapshot);
}

void ctr_snapshot_release(struct ctr_snapshot *snapshot)
{
    free(snapshot->series);
    free(snapshot->marks);
    free(snapshot->losses);
    ctr_pool_release(&snapshot->pool);
    *snapshot = (struct ctr_snapshot){0};
}

const char *ctr_kind_name(enum ctr_kind kind)
{
    return kinds[kind];
}

const char *ctr_state_name(enum ctr_state state)
{
    return states[state];
}

const char *ctr_refusal_name(enum ctr_refusal refusal)
{
    return (const char *const[]){"room", "clash", "limit", "invalid"}[refusal];
}

static unsigned find_word(const char *const *words, const char *word)
{
    for (unsigned i = 0; words[i]; i++)
        if (!strcasecmp(words[i], word))
            return i;
    return 0;
}

enum ctr_kind ctr_kind_named(const char *word)
{
    return find_word(kinds, word);
}

enum ctr_state ctr_state_named(const char *word)
{
    return find_word(states, word);
}
