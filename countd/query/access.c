/* Decides what goes into an answer. */
#include "query/access.h"

#include "common/base/list.h"

#include <string.h>
#include <sys/stat.h>

static bool is_in_group(const struct viewer *viewer, gid_t gid)
{
    for (size_t i = 0; i < viewer->group_count; i++)
        if (viewer->groups[i] == gid)
            return true;
    return viewer->gid == gid;
}

bool viewer_may_read(const struct viewer *viewer, struct access access)
{
    return viewer->uid == 0 || viewer->uid == access.uid ||
           (access.mode & (is_in_group(viewer, access.gid) ? S_IRGRP : S_IROTH));
}

static bool names(const struct query *query, const char *arena)
{
    each_item(name, query->request.arenas)
        if (strcmp(name, arena) == 0)
            return true;
    return query->request.arenas.count == 0;
}

static bool wants_foreign(const struct query *query)
{
    return query->request.foreign || query->request.arenas.count;
}

/* The program is no test here: it may have changed since the arena was last read. */
bool query_concerns(const struct query *query, const struct source *source)
{
    return viewer_may_read(&query->viewer, source->access) &&
           (!source->foreign || wants_foreign(query)) && names(query, source_name(source));
}

bool query_covers_program(const struct query *query, const struct program *program)
{
    struct access access = {program->account->uid, program->key.gid, program->key.mode};

    return viewer_may_read(&query->viewer, access) &&
           (wants_foreign(query) || strcmp(program->key.source, CTR_OWN_SOURCE) == 0) &&
           ctr_filter_wants_program(&query->request.filter, program->key.name);
}

bool query_covers_lane(const struct query *query, const struct lane *lane)
{
    return names(query, lane->occupant.name);
}
