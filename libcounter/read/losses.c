/* Turns an arena's list of losses, and its totals of them, into a snapshot's losses. */
#include "read/opened.h"

#include <string.h>
#include <time.h>

/* Years, and yet it can be added to any true time. */
#define MOST_PATIENCE (INT64_MAX / 16)

static const enum ctr_loss_cause causes[CTR_LAYOUT_LOSS_REASONS] = {
    [CTR_LAYOUT_NO_ROOM] = CTR_LOSS_ROOM,         [CTR_LAYOUT_KIND_CLASH] = CTR_LOSS_CLASH,
    [CTR_LAYOUT_PAST_LIMIT] = CTR_LOSS_LIMIT,     [CTR_LAYOUT_INVALID] = CTR_LOSS_INVALID,
    [CTR_LAYOUT_DROPPED] = CTR_LOSS_OBSERVATIONS, [CTR_LAYOUT_NEGATIVE] = CTR_LOSS_NEGATIVE,
    [CTR_LAYOUT_TITLES] = CTR_LOSS_TITLES,        [CTR_LAYOUT_MOVED] = CTR_LOSS_MOVED,
};

/* A copy of all that the arena says, since a visitor may read it and so move the mapping. */
struct loss_list {
    /* For each reason: the total, the first name, and the times of what has no entry. */
    struct ctr_loss totals[CTR_LAYOUT_LOSS_REASONS];
    char first_names[CTR_LAYOUT_REASONS][CTR_MAX_NAME + 1];
    struct ctr_loss entries[CTR_LAYOUT_MAX_LOSSES];
    char names[CTR_LAYOUT_MAX_LOSSES][CTR_MAX_NAME + 1];
    uint64_t unnamed_start;
    char patterns[CTR_LAYOUT_LOSS_REASONS][CTR_LAYOUT_START_BYTES + sizeof("*")];
    size_t count;
    int64_t end_time;
};

static int64_t load_positive(const void *word)
{
    int64_t number = (int64_t)ctr_load64(word);

    return number > 0 ? number : 0;
}

static void load_times(struct ctr_loss *loss, const struct ctr_layout_times *times)
{
    loss->since = load_positive(&times->first);
    loss->until = load_positive(&times->last);
    /* The clock has been set back. */
    if (loss->since > loss->until)
        loss->since = loss->until;
}

static void copy_totals(const struct ctr_map *map, struct loss_list *list)
{
    const struct ctr_layout_header *header = ctr_map_header(map);
    uint32_t unnamed = ctr_load32(&header->unnamed_reasons);

    for (unsigned reason = 0; reason < CTR_LAYOUT_LOSS_REASONS; reason++) {
        struct ctr_loss *total = &list->totals[reason];

        *total = (struct ctr_loss){causes[reason], .name = "", .and_others = unnamed >> reason & 1};
        if (total->and_others)
            load_times(total, &header->unnamed_when);
        if (reason == CTR_LAYOUT_DROPPED)
            total->count = load_positive(&header->dropped);
        if (reason >= CTR_LAYOUT_REASONS)
            continue;
        total->count = ctr_load32(&header->unpublished[reason]);
        if (ctr_map_name(map, ctr_load32(&header->unpublished_name[reason]),
                         list->first_names[reason]))
            total->name = list->first_names[reason];
    }
    list->unnamed_start = ctr_load64(&header->unnamed_start);
    list->end_time = load_positive(&header->end_time);
}

static int copy_entries(struct ctr_map *map, struct loss_list *list, struct ctr_error *error)
{
    uint32_t offset = ctr_load32(&ctr_map_header(map)->first_loss);

    list->count = 0;
    for (size_t seen = 0; offset && seen < CTR_LAYOUT_MAX_LOSSES; seen++) {
        int result = ctr_map_update(map, error);

        if (result)
            return result;
        const struct ctr_layout_loss *shared = ctr_map_at(map, offset, sizeof *shared, 8);
        struct ctr_loss *entry = &list->entries[list->count];
        char *name = list->names[list->count];

        if (!shared || !ctr_map_name(map, offset + sizeof *shared, name))
            return ctr_damaged(error, "loss", offset);
        unsigned reason = __atomic_load_n(&shared->reason, __ATOMIC_RELAXED);

        if (reason >= CTR_LAYOUT_LOSS_REASONS)
            return ctr_damaged(error, "loss", offset);
        *entry =
            (struct ctr_loss){causes[reason], .name = name, .count = load_positive(&shared->count)};
        load_times(entry, &shared->when);
        list->count++;
        offset = ctr_load32(&shared->next);
    }
    return 0;
}

/* Names a total by the beginning that all of its names share, with an entry or without. */
static void name_by_start(struct ctr_loss *total, struct loss_list *list)
{
    char *pattern = list->patterns[total - list->totals];
    size_t length = 0;

    for (; length < CTR_LAYOUT_START_BYTES; length++) {
        char byte = (char)(list->unnamed_start >> 8 * length & 0x7f);
        bool is_shared = byte && byte != '*';

        for (size_t i = 0; is_shared && i < list->count; i++)
            is_shared = list->entries[i].cause != total->cause || list->names[i][length] == byte;
        if (!is_shared)
            break;
        pattern[length] = byte;
    }
    memcpy(pattern + length, "*", sizeof("*"));
    total->name = pattern;
    total->and_others = false;
}

/*
 * Makes a total the one loss of its reason if some of that has no entry. Writers that keep no list
 * show only in a total that is more than its entries.
 */
static bool stands_for_entries(struct ctr_loss *total, struct loss_list *list)
{
    int64_t unlisted = total->count, listed = 0;
    bool has_times = total->until;

    for (const struct ctr_loss *each = list->entries; each < list->entries + list->count; each++) {
        if (each->cause != total->cause)
            continue;
        listed++;
        unlisted -= each->count < unlisted ? each->count : unlisted;
        if (!*total->name)
            total->name = each->name;
        if (has_times && each->since < total->since)
            total->since = each->since;
        if (has_times && each->until > total->until)
            total->until = each->until;
    }
    if (!total->and_others && !unlisted)
        return false;
    if (total->and_others && list->unnamed_start)
        name_by_start(total, list);
    else
        total->and_others = *total->name && (listed || total->count != 1);
    return true;
}

/* A handle that discards updates, or adds them to another's series, does so for good. */
static bool goes_on(enum ctr_loss_cause cause)
{
    return cause < CTR_LOSS_OBSERVATIONS || cause == CTR_LOSS_TITLES;
}

struct loss_walk {
    struct loss_list list;
    bool is_lasting, has_ended;
    ctr_loss_visitor *visit;
    void *context;
};

/* The writers of a lasting arena come and go, and each that is refused notes the time anew. */
static int offer(const struct loss_walk *walk, struct ctr_loss loss)
{
    if (goes_on(loss.cause) && !walk->is_lasting)
        loss.until = walk->has_ended ? walk->list.end_time : 0;
    return walk->visit(walk->context, &loss);
}

/* Not inlined: its large frame would cost page faults to a reading that has no loss. */
__attribute__((noinline)) static int list_losses(struct ctr_arena *arena, enum ctr_state state,
                                                 ctr_loss_visitor *visit, void *context,
                                                 struct ctr_error *error)
{
    struct loss_walk walk = {.is_lasting = ctr_arena_is_lasting(arena),
                             .has_ended = state != CTR_STATE_LIVE,
                             .visit = visit,
                             .context = context};
    struct loss_list *list = &walk.list;
    int result = ctr_map_update(&arena->map, error);

    /* In this order, since a writer counts a loss in its entry before it does in the total. */
    copy_totals(&arena->map, list);
    if (!result)
        result = copy_entries(&arena->map, list, error);
    for (unsigned reason = 0; !result && reason < CTR_LAYOUT_LOSS_REASONS; reason++) {
        if (stands_for_entries(&list->totals[reason], list)) {
            result = offer(&walk, list->totals[reason]);
            continue;
        }
        for (size_t i = 0; !result && i < list->count; i++)
            if (list->entries[i].cause == causes[reason])
                result = offer(&walk, list->entries[i]);
    }
    return result;
}

static bool has_losses(const struct ctr_layout_header *header)
{
    for (unsigned reason = 0; reason < CTR_LAYOUT_REASONS; reason++)
        if (ctr_load32(&header->unpublished[reason]))
            return true;
    return ctr_load32(&header->first_loss) || ctr_load32(&header->unnamed_reasons) ||
           ctr_load64(&header->dropped);
}

int64_t ctr_arena_patience(const struct ctr_arena *arena)
{
    int64_t patience = arena->map.fixed.relay_patience;

    if (!(arena->map.fixed.flags & CTR_LAYOUT_RELAY) || patience < 0)
        return 0;
    return patience < MOST_PATIENCE ? patience : MOST_PATIENCE;
}

static bool is_past(int64_t due)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (int64_t)CTR_BILLION + now.tv_nsec > due;
}

/* The stall of a relay that has ended begins when its successor is overdue, which may lie ahead. */
static int offer_stall(const struct ctr_arena *arena, enum ctr_state state, ctr_loss_visitor *visit,
                       void *context)
{
    const struct ctr_layout_header *header = ctr_map_header(&arena->map);
    bool is_down = ctr_load32(&header->flags) & CTR_LAYOUT_SOURCE_DOWN;
    struct ctr_loss stall = {.name = "", .since = load_positive(&header->relay_time)};

    if (state != CTR_STATE_LIVE) {
        stall.cause = CTR_LOSS_RELAY_STOPPED;
        if (!is_down && stall.since < INT64_MAX - MOST_PATIENCE)
            stall.since += ctr_arena_patience(arena);
    } else if (is_past(load_positive(&header->relay_due))) {
        stall.cause = CTR_LOSS_RELAY_BLOCKED;
    } else if (is_down) {
        stall.cause = CTR_LOSS_SOURCE_DOWN;
    } else {
        return 0;
    }
    return visit(context, &stall);
}

int ctr_arena_losses(struct ctr_arena *arena, enum ctr_state state, ctr_loss_visitor *visit,
                     void *context, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&arena->map);
    int result = 0;

    if (has_losses(ctr_map_header(&arena->map)))
        result = list_losses(arena, state, visit, context, error);
    if (!result && ctr_arena_patience(arena))
        result = offer_stall(arena, state, visit, context);
    return ctr_map_leave(outer, result, error);
}
