/* Reads the gauges calls.blocks_uncounted{file} and calls.blocks_built{with}. */
#include "ctr-diff/builds.h"

#include "snapshot/sort.h"

#include <string.h>

#define BUILT "calls.blocks_built"

/* The first of a program's series of this name that the other side, if any is given, lacks. */
static const struct ctr_series *find_named(const struct ctr_snapshot *side, const char *program,
                                           const char *name, const struct ctr_snapshot *other)
{
    ctr_each_series(series, side)
        if (strcmp(series->name, name) == 0 && strcmp(series->origin->program, program) == 0 &&
            series->labels[0] && !(other && ctr_snapshot_find(other, series)))
            return series;
    return NULL;
}

char *fault_in_builds(const struct sides *sides, const char *program, bool on_change)
{
    const struct ctr_snapshot *before = &sides->before, *after = &sides->after;
    const struct ctr_series *found = find_named(after, program, "calls.blocks_uncounted", NULL);
    const char *side = "AFTER";

    if (found)
        return format_text("%s was not built with libcounter-blocks: rebuild it so, or use "
                           "--instructions",
                           found->labels[1]);
    /* A side may have been saved without these series. */
    if (!on_change || !find_named(before, program, BUILT, NULL) ||
        !find_named(after, program, BUILT, NULL))
        return NULL;
    found = find_named(after, program, BUILT, before);
    if (!found) {
        found = find_named(before, program, BUILT, after);
        side = "BEFORE";
    }
    if (!found)
        return NULL;
    return format_text("only %s was built with %s: build both alike", side, found->labels[1]);
}
