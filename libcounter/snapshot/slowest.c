/* Keeps lists of slow spans in order, and copies them. */
#include "snapshot/slowest.h"

#include <string.h>

/* JSON has times only to the microsecond, and a span is the same one after it has been there. */
static bool is_same_span(const struct ctr_slow_span *a, const struct ctr_slow_span *b)
{
    return a->duration == b->duration && a->time / 1000 == b->time / 1000 && a->pid == b->pid &&
           a->tid == b->tid && !strcmp(a->note, b->note);
}

static bool comes_before(const struct ctr_slow_span *a, const struct ctr_slow_span *b)
{
    return a->duration > b->duration || (a->duration == b->duration && a->time < b->time);
}

bool ctr_slowest_has(struct ctr_slowest list, const struct ctr_slow_span *span)
{
    for (size_t i = 0; i < list.count; i++)
        if (is_same_span(&list.spans[i], span))
            return true;
    return false;
}

struct ctr_slow_span *ctr_slowest_insert(struct ctr_slowest *list, size_t room,
                                         const struct ctr_slow_span *span)
{
    size_t place = list->count;

    while (place > 0 && comes_before(span, &list->spans[place - 1]))
        place--;
    if (place == room || ctr_slowest_has(*list, span))
        return NULL;
    if (list->count < room)
        list->count++;
    memmove(list->spans + place + 1, list->spans + place, (list->count - place - 1) * sizeof *span);
    list->spans[place] = *span;
    return &list->spans[place];
}

void ctr_slowest_keep_after(struct ctr_slowest *list, int64_t time)
{
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++)
        if (list->spans[i].time > time)
            list->spans[kept++] = list->spans[i];
    list->count = kept;
}

bool ctr_slowest_copy(struct ctr_pool *pool, struct ctr_slowest *list)
{
    if (!list->count) {
        list->spans = NULL;
        return true;
    }
    list->spans = ctr_pool_copy(pool, list->spans, list->count * sizeof *list->spans);
    if (!list->spans)
        return false;
    for (size_t i = 0; i < list->count; i++) {
        list->spans[i].note = ctr_pool_text(pool, list->spans[i].note);
        if (!list->spans[i].note)
            return false;
    }
    return true;
}
