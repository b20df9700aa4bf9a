/* Decides what goes into an answer. */
#include "query/scope.h"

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
    return !query_names_arenas(query);
}

static bool wants_foreign(const struct query *query)
{
    return query->request.foreign || query_names_arenas(query);
}

/* The program is no test here: it may have changed since the arena was last read. */
bool query_concerns(const struct query *query, const struct source *source)
{
    return viewer_may_read(&query->viewer, source_access(source)) &&
           (!source->foreign || wants_foreign(query)) && names(query, source_name(source));
}

bool viewer_may_see_program(const struct viewer *viewer, const struct program *program)
{
    return viewer_may_read(
        viewer, (struct access){program->account->uid, program->key.gid, program->key.mode});
}

bool query_covers_program(const struct query *query, const struct program *program)
{
    return viewer_may_see_program(&query->viewer, program) &&
           (wants_foreign(query) || strcmp(program->key.source, CTR_OWN_SOURCE) == 0) &&
           ctr_filter_wants_program(&query->request.filter, program->key.name);
}

bool query_covers_instance(const struct query *query, const struct instance *instance)
{
    return names(query, instance->name);
}
