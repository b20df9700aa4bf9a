/* Finds the origin of a record that names it, however a file's records have been ordered. */
#include "common/format/input/origins.h"

#include "common/base/memory.h"

#include <search.h>
#include <string.h>

static int compare_but_for_pid(const void *left, const void *right)
{
    const struct ctr_origin *a = left, *b = right;
    int order = strcmp(a->arena, b->arena);

    if (!order)
        order = strcmp(a->program, b->program);
    return order ? order : (a->uid > b->uid) - (a->uid < b->uid);
}

static int compare_origins(const void *left, const void *right)
{
    const struct ctr_origin *a = left, *b = right;
    int order = compare_but_for_pid(a, b);

    return order ? order : (a->pid > b->pid) - (a->pid < b->pid);
}

struct ctr_origin *origins_find(struct origins *origins, const struct ctr_origin *draft)
{
    struct ctr_origin **found = tfind(draft, &origins->tree, compare_origins);

    if (found)
        return *found;
    struct ctr_origin *added = must(ctr_snapshot_add_origin(origins->snapshot, draft));

    must(tsearch(added, &origins->tree, compare_origins));
    return added;
}

struct ctr_origin *origins_find_any_pid(struct origins *origins, const struct ctr_origin *draft)
{
    struct ctr_origin **found = tfind(draft, &origins->tree, compare_but_for_pid);

    return found ? *found : origins_find(origins, draft);
}

static void leave_to_snapshot(void *origin)
{
}

void origins_release(struct origins *origins)
{
    tdestroy(origins->tree, leave_to_snapshot);
    origins->tree = NULL;
}
