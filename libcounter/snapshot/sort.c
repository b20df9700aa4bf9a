/* Puts a snapshot in order: a radix sort by origin, and then by eight bytes of name at a time. */
#include "snapshot/sort.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* So few keys are quicker to compare than to distribute. */
#define FEW_KEYS 32

/* A series, with the part of it that is being sorted on, so that its name need not be fetched. */
struct radix_key {
    uint64_t part;
    struct ctr_series *series;
};

int ctr_series_compare(const struct ctr_series *a, const struct ctr_series *b)
{
    /* The steps of a history share their text, which spares most of their comparisons. */
    int order = a->name == b->name ? 0 : strcmp(a->name, b->name);

    if (!order && a->labels != b->labels)
        order = ctr_labels_compare(a->labels, b->labels);
    if (!order)
        order = COMPARE(a->kind, b->kind);
    if (!order)
        order = COMPARE(a->is_derived, b->is_derived);
    return order;
}

int ctr_origin_compare(const struct ctr_origin *a, const struct ctr_origin *b)
{
    if (a == b)
        return 0;
    int order = strcmp(a->program, b->program);

    if (!order)
        order = COMPARE(a->pid, b->pid);
    if (!order)
        order = strcmp(a->arena, b->arena);
    if (!order)
        order = COMPARE(a->uid, b->uid);
    return order;
}

int ctr_row_compare(const struct ctr_series *a, const struct ctr_series *b)
{
    int order = ctr_origin_compare(a->origin, b->origin);

    return order ? order : ctr_series_compare(a, b);
}

int ctr_program_row_compare(const struct ctr_series *a, const struct ctr_series *b)
{
    int order = strcmp(a->origin->program, b->origin->program);

    return order ? order : ctr_series_compare(a, b);
}

static int compare_program_rows(const void *a, const void *b)
{
    return ctr_program_row_compare(a, b);
}

const struct ctr_series *ctr_snapshot_find(const struct ctr_snapshot *merged,
                                           const struct ctr_series *like)
{
    if (!merged->series_count)
        return NULL;
    return bsearch(like, merged->series, merged->series_count, sizeof(*like), compare_program_rows);
}

static int compare_marks(const void *left, const void *right)
{
    const struct ctr_mark_entry *a = left, *b = right;

    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return ctr_origin_compare(a->origin, b->origin);
}

/* A merge sort of the first count origins of a list, which it takes them off. */
static struct ctr_origin *sort_origins(struct ctr_origin **list, size_t count)
{
    struct ctr_origin *sorted = *list, **tail = &sorted;

    if (count == 1) {
        *list = sorted->next;
        sorted->next = NULL;
        return sorted;
    }
    struct ctr_origin *a = sort_origins(list, count / 2);
    struct ctr_origin *b = sort_origins(list, count - count / 2);

    while (a && b) {
        struct ctr_origin **lesser = ctr_origin_compare(a, b) <= 0 ? &a : &b;

        *tail = *lesser;
        tail = &(*lesser)->next;
        *lesser = *tail;
    }
    *tail = a ? a : b;
    return sorted;
}

void ctr_snapshot_sort_origins(struct ctr_snapshot *snapshot)
{
    struct ctr_origin *list = snapshot->origins;
    size_t count = 0;

    ctr_each_origin(origin, snapshot)
        count++;
    if (count > 1)
        snapshot->origins = sort_origins(&list, count);
    snapshot->last_origin = NULL;
    ctr_each_origin(origin, snapshot) {
        const struct ctr_origin *last = snapshot->last_origin;

        origin->rank = last ? last->rank : 0;
        if (last && ctr_origin_compare(last, origin) != 0)
            origin->rank++;
        snapshot->last_origin = origin;
    }
}

static int compare_rows(const void *a, const void *b)
{
    return ctr_row_compare(a, b);
}

static int compare_keys(const void *a, const void *b)
{
    return ctr_series_compare(((const struct radix_key *)a)->series,
                              ((const struct radix_key *)b)->series);
}

static void sort_by_byte(struct radix_key *keys, struct radix_key *spare, size_t count,
                         unsigned shift)
{
    size_t places[256 + 1] = {0};

    for (size_t i = 0; i < count; i++)
        places[(uint8_t)(keys[i].part >> shift) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        places[byte] += places[byte - 1];
    for (size_t i = 0; i < count; i++)
        spare[places[(uint8_t)(keys[i].part >> shift)]++] = keys[i];
    memcpy(keys, spare, count * sizeof(*keys));
}

static void sort_by_part(struct radix_key *keys, struct radix_key *spare, size_t count)
{
    uint64_t differing = 0;

    for (size_t i = 0; i < count; i++)
        differing |= keys[i].part ^ keys[0].part;
    for (unsigned shift = 0; shift < 64; shift += 8)
        if ((uint8_t)(differing >> shift))
            sort_by_byte(keys, spare, count, shift);
}

/* The first eight bytes as a number in the same order. Its last byte is 0 if the text has ended. */
static uint64_t part_of(const char *text)
{
    uint64_t part = 0;

    for (int shift = 56; shift >= 0 && *text; shift -= 8)
        part |= (uint64_t)(unsigned char)*text++ << shift;
    return part;
}

static void take_parts(struct radix_key *keys, size_t count, size_t depth)
{
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * CTR_FETCH_AHEAD < count) {
            __builtin_prefetch(&keys[i + 2 * CTR_FETCH_AHEAD].series->name);
            __builtin_prefetch(keys[i + CTR_FETCH_AHEAD].series->name + depth);
        }
        keys[i].part = part_of(keys[i].series->name + depth);
    }
}

/* Sorts by the parts, and then each run of equal ones by what their names have from depth on. */
static void sort_keys(struct radix_key *keys, struct radix_key *spare, size_t count, size_t depth)
{
    sort_by_part(keys, spare, count);
    for (size_t run; count; keys += run, count -= run) {
        for (run = 1; run < count && keys[run].part == keys->part;)
            run++;
        if (run > FEW_KEYS && (!depth || (uint8_t)keys->part)) {
            take_parts(keys, run, depth);
            sort_keys(keys, spare, run, depth + sizeof(keys->part));
        } else if (run > 1) {
            qsort(keys, run, sizeof(*keys), compare_keys);
        }
    }
}

/* Moves each series to the place of its key, a cycle at a time, so as to need no second array. */
static void follow_keys(struct ctr_series *all, struct radix_key *keys, size_t count)
{
    for (size_t first = 0; first < count; first++) {
        if (!keys[first].series)
            continue;
        struct ctr_series displaced = all[first];

        for (size_t to = first, from; keys[to].series; to = from) {
            from = keys[to].series - all;
            all[to] = from == first ? displaced : all[from];
            keys[to].series = NULL;
        }
    }
}

static bool is_sorted(const struct ctr_series *all, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (ctr_row_compare(&all[i - 1], &all[i]) > 0)
            return false;
    return true;
}

/*
 * from is NULL, or has a number for each row, which is moved as the row is. With no memory for the
 * keys this falls back on qsort(), so that sorting cannot fail.
 */
static void sort_series(struct ctr_series *all, size_t count, size_t *from)
{
    struct radix_key *keys = calloc(count, 2 * sizeof(*keys));

    if (!keys) {
        qsort(all, count, sizeof(*all), compare_rows);
        return;
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = (struct radix_key){all[i].origin->rank, &all[i]};
    sort_keys(keys, keys + count, count, 0);
    for (size_t i = 0; from && i < count; i++)
        keys[i].part = from[keys[i].series - all];
    for (size_t i = 0; from && i < count; i++)
        from[i] = (size_t)keys[i].part;
    follow_keys(all, keys, count);
    free(keys);
}

static void sort_all(struct ctr_snapshot *snapshot, size_t *from)
{
    ctr_snapshot_sort_origins(snapshot);
    if (!is_sorted(snapshot->series, snapshot->series_count))
        sort_series(snapshot->series, snapshot->series_count, from);
    if (snapshot->mark_count > 1)
        qsort(snapshot->marks, snapshot->mark_count, sizeof(*snapshot->marks), compare_marks);
}

void ctr_snapshot_sort(struct ctr_snapshot *snapshot)
{
    sort_all(snapshot, NULL);
}

void ctr_snapshot_sort_again(struct ctr_snapshot *snapshot, struct ctr_row_order *order)
{
    size_t count = snapshot->series_count;
    struct ctr_series *moved = count ? malloc(count * sizeof(*moved)) : NULL;

    if (order->count != count) {
        free(order->items);
        order->items = count ? malloc(count * sizeof(*order->items)) : NULL;
        order->count = order->items ? count : 0;
        for (size_t i = 0; i < order->count; i++)
            order->items[i] = i;
    }
    if (!moved || !order->items) {
        free(moved);
        ctr_snapshot_sort(snapshot);
        return;
    }
    for (size_t i = 0; i < count; i++)
        moved[i] = snapshot->series[order->items[i]];
    free(snapshot->series);
    snapshot->series = moved;
    snapshot->series_capacity = count;
    sort_all(snapshot, order->items);
}
