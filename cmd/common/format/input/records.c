/* Keeps a file's origins in a tree, and counts its series of unknown kinds. */
#include "common/format/input/records.h"

#include "common/base/memory.h"

#include <search.h>
#include <stdio.h>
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

struct ctr_origin *records_origin(struct file_records *records, const struct ctr_origin *draft)
{
    struct ctr_origin **found = tfind(draft, &records->origins, compare_origins);

    if (found)
        return *found;
    struct ctr_origin *added = must(ctr_snapshot_add_origin(records->snapshot, draft));

    must(tsearch(added, &records->origins, compare_origins));
    return added;
}

struct ctr_origin *records_origin_of_any_pid(struct file_records *records,
                                             const struct ctr_origin *draft)
{
    struct ctr_origin **found = tfind(draft, &records->origins, compare_but_for_pid);

    return found ? *found : records_origin(records, draft);
}

void records_leave_out(struct file_records *records, const char *name, const char *kind)
{
    if (!records->left_out)
        snprintf(records->example, sizeof(records->example), "%.255s, a '%.100s'", name, kind);
    records->left_out++;
}

void records_end(struct file_records *records, const char *path)
{
    struct ctr_loss loss = {CTR_LOSS_UNKNOWN_KIND, .arena = path, .count = records->left_out,
                            .detail = records->example};

    if (loss.count)
        must_succeed(ctr_snapshot_add_loss(records->snapshot, &loss));
    tdestroy(records->origins, leave_to_pool);
}
