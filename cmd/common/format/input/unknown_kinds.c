/* Counts the series of unknown kinds in a file, and warns of them. */
#include "common/format/input/unknown_kinds.h"

#include "common/base/memory.h"

#include <stdio.h>

void unknown_kinds_add(struct unknown_kinds *unknown, const char *name, const char *kind)
{
    if (!unknown->count)
        snprintf(unknown->example, sizeof(unknown->example), "%.255s, a '%.100s'", name, kind);
    unknown->count++;
}

void unknown_kinds_warn(const struct unknown_kinds *unknown, const char *path,
                        struct ctr_snapshot *snapshot)
{
    if (unknown->count)
        must_succeed(
            ctr_snapshot_add_loss(snapshot, &(struct ctr_loss){CTR_LOSS_UNKNOWN_KIND, .arena = path,
                                                               .count = (int64_t)unknown->count,
                                                               .detail = unknown->example}));
}
