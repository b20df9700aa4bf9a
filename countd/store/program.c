/* Keeps a program's series once, however many arenas define them, and lends out its lanes. */
#include "store/program.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "format/name.h"
#include "snapshot/merge.h"
#include "store/track.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* What each allocation brings with it: a tree's node, a place in a list, a cell. */
enum { OVERHEAD = 32 };

static void add_weight(struct program *program, size_t size)
{
    program->weight += size;
    program->account->weight += size;
}

void *program_allocate(struct program *program, size_t size)
{
    add_weight(program, size + OVERHEAD);
    return memset(must(ctr_pool_alloc(&program->pool, size)), 0, size);
}

static bool program_has_room(struct program *program)
{
    if (program->account->weight < MAX_WEIGHT)
        return true;
    program->account->refused = true;
    return false;
}

/* Series that differ only in their labels come one after another, and share their other text. */
static const char *keep_text(struct program *program, const char *text, const char *previous)
{
    const char *copy;

    if (previous && strcmp(text, previous) == 0)
        return previous;
    copy = ctr_pool_text(&program->pool, text);
    if (!copy)
        must(NULL);
    add_weight(program, strlen(text) + 1);
    return copy;
}

static void program_touch(struct program *program)
{
    program->unsaved = program->account->unsaved = true;
}

static int64_t next_sample(const struct program *program)
{
    return timeline_newest(&program->account->ledger->timeline) + 1;
}

struct program *program_new(struct account *account, const struct program_key *key)
{
    struct program *program = allocate(1, sizeof(*program));

    program->account = account;
    program->key = *key;
    program->key.name = keep_text(program, key->name, NULL);
    program->key.source = keep_text(program, key->source, NULL);
    return program;
}

bool program_has_key(const struct program *program, const struct program_key *key)
{
    return strcmp(program->key.name, key->name) == 0 && program->key.gid == key->gid &&
           program->key.mode == key->mode && strcmp(program->key.source, key->source) == 0;
}

int64_t program_end(const struct program *program)
{
    int64_t end = 0;

    each_item(lane, program->lanes) {
        if (lane->state == CTR_STATE_LIVE)
            return STILL_LIVE;
        if (lane->until > end)
            end = lane->until;
    }
    return end;
}

void program_forget(struct program *program)
{
    struct account *account = program->account;

    each_item(series, program->series)
        for (const struct track *track = series->tracks; track; track = track->next)
            each_item(part, track->parts)
                cells_give_back(&account->cells, part.cell, next_sample(program) - 1);
    account->weight -= program->weight;
    account->ledger->generation++;
    account->ledger->needs_checkpoint = true;
    program_free(program);
}

static void leave_to_pool(void *item)
{
}

void program_free(struct program *program)
{
    each_item(lane, program->lanes) {
        tdestroy(lane->tracks_by_series, leave_to_pool);
        free((char *)lane->occupant.name);
        free(lane->bound.items);
        free(lane->unsaved_tracks.items);
    }
    each_item(mark, program->marks)
        free(mark.text);
    tdestroy(program->series_by_name, leave_to_pool);
    free(program->series.items);
    free(program->lanes.items);
    free(program->marks.items);
    ctr_pool_release(&program->pool);
    free(program);
}

size_t label_words(const char *const *labels)
{
    size_t count = 0;

    while (labels[count])
        count++;
    return count;
}

static const char *const *keep_labels(struct program *program, const char *const *labels,
                                      const char *const *previous)
{
    size_t count = label_words(labels);
    const char **copy = program_allocate(program, (count + 1) * sizeof(*copy));

    for (size_t i = 0; i < count; i++)
        copy[i] = keep_text(program, labels[i], previous && *previous ? *previous++ : NULL);
    return copy;
}

static int compare_definitions(const void *a, const void *b)
{
    return ctr_series_compare(a, b);
}

struct series *program_add_series(struct program *program, const struct ctr_series *definition)
{
    static const struct ctr_series none;
    size_t count = program->series.count;
    const struct ctr_series *last = count ? &program->series.items[count - 1]->definition : &none;
    struct series *series = program_allocate(program, sizeof(*series));

    series->index = count;
    series->definition = (struct ctr_series){
        .kind = definition->kind,
        .name = keep_text(program, definition->name, last->name),
        .labels = keep_labels(program, definition->labels, last->labels),
        .category = keep_text(program, definition->category, last->category),
        .title = keep_text(program, definition->title, last->title),
        .help = keep_text(program, definition->help, last->help),
    };
    must(tsearch(series, &program->series_by_name, compare_definitions));
    APPEND(&program->series, series);
    program_touch(program);
    return series;
}

static struct series *program_series(struct program *program, const struct ctr_series *definition)
{
    struct series **found = tfind(definition, &program->series_by_name, compare_definitions);

    if (found)
        return *found;
    if (label_words(definition->labels) > 2 * CTR_MAX_LABELS || !program_has_room(program))
        return NULL;
    return program_add_series(program, definition);
}

void program_add_mark(struct program *program, struct mark mark, const char *text)
{
    __typeof__(program->marks) *marks = &program->marks;

    if (marks->count == MAX_MARKS) {
        free(marks->items[0].text);
        memmove(marks->items, marks->items + 1, --marks->count * sizeof(mark));
    } else {
        add_weight(program, sizeof(mark) + CTR_MAX_NAME);
    }
    mark.text = must(strdup(text));
    APPEND(marks, mark);
    if (program->unsaved_marks < marks->count)
        program->unsaved_marks++;
    program_touch(program);
}

struct lane *program_add_lane(struct program *program)
{
    struct lane *lane = program_allocate(program, sizeof(*lane));

    lane->program = program;
    lane->index = program->lanes.count;
    APPEND(&program->lanes, lane);
    return lane;
}

void lane_touch(struct lane *lane)
{
    lane->unsaved = true;
    program_touch(lane->program);
}

void lane_set_occupant(struct lane *lane, const struct occupant *occupant)
{
    free((char *)lane->occupant.name);
    lane->occupant = *occupant;
    lane->occupant.name = must(strdup(occupant->name));
}

struct lane *program_occupy(struct program *program, const struct occupant *occupant)
{
    struct lane *chosen = NULL;

    each_item(lane, program->lanes)
        if (lane->state != CTR_STATE_LIVE && (!chosen || lane->until < chosen->until))
            chosen = lane;
    if (!chosen)
        chosen = program_add_lane(program);
    each_item(track, chosen->bound)
        track_unbind(track);
    chosen->bound.count = 0;
    lane_set_occupant(chosen, occupant);
    chosen->state = CTR_STATE_LIVE;
    chosen->since = next_sample(program);
    chosen->marks_seen = 0;
    lane_touch(chosen);
    program->account->ledger->generation++;
    return chosen;
}

struct lane *program_resume(struct program *program, const struct occupant *occupant)
{
    each_item(lane, program->lanes) {
        if (lane->state == CTR_STATE_LIVE || lane->occupant.file != occupant->file ||
            lane->occupant.started != occupant->started || lane->occupant.pid != occupant->pid)
            continue;
        each_item(track, lane->bound)
            track_bind(track);
        lane->state = CTR_STATE_LIVE;
        lane_touch(lane);
        return lane;
    }
    return NULL;
}

void lane_vacate(struct lane *lane, enum ctr_state state)
{
    each_item(track, lane->bound)
        track_end(track);
    lane->state = state;
    lane->inheriting = false;
    lane->until = next_sample(lane->program);
    lane_touch(lane);
}

struct lane *lane_move(struct lane *lane, struct program *program)
{
    struct lane *moved = program_occupy(program, &lane->occupant);

    moved->since = 0;
    moved->marks_seen = lane->marks_seen;
    each_item(track, lane->bound) {
        struct track *successor = lane_bind(moved, &track->series->definition);

        if (successor)
            track_succeed(successor, track);
    }
    lane_vacate(lane, CTR_STATE_EXITED);
    lane_set_occupant(lane, &(struct occupant){.name = ""});
    return moved;
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left, *b = right;

    return (a->series->index > b->series->index) - (a->series->index < b->series->index);
}

static struct track *find_track(struct lane *lane, struct series *series)
{
    struct track key = {.series = series};
    struct track **found = tfind(&key, &lane->tracks_by_series, compare_tracks);

    return found ? *found : NULL;
}

struct track *lane_track(struct lane *lane, struct series *series)
{
    struct track *track = series->tracks ? find_track(lane, series) : NULL;

    if (track)
        return track;
    track = program_allocate(lane->program, sizeof(*track));
    track->series = series;
    track->lane = lane;
    track->born = next_sample(lane->program);
    track->is_gauge = series->definition.kind == CTR_KIND_GAUGE;
    track->next = series->tracks;
    series->tracks = track;
    must(tsearch(track, &lane->tracks_by_series, compare_tracks));
    return track;
}

struct track *lane_bind(struct lane *lane, const struct ctr_series *definition)
{
    struct series *series = program_series(lane->program, definition);
    struct track *track = series && series->tracks ? find_track(lane, series) : NULL;

    if (!track && series && program_has_room(lane->program))
        track = lane_track(lane, series);
    if (track && !track->bound) {
        APPEND(&lane->bound, track);
        track_bind(track);
    }
    return track;
}
