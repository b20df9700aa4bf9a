/* Decides what goes into an answer. */
#include "question.h"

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

static bool names(const struct question *question, const char *arena)
{
    each_item(name, question->arenas)
        if (strcmp(name, arena) == 0)
            return true;
    return question->arenas.count == 0;
}

bool question_wants_ended(const struct question *question)
{
    return question->all || question->arenas.count;
}

static bool wants_foreign(const struct question *question)
{
    return question->foreign || question->arenas.count;
}

/* The program is no test here: it may have changed since the arena was last read. */
bool question_concerns(const struct question *question, const struct source *source)
{
    return viewer_may_read(&question->viewer, source->access) &&
           (!source->foreign || wants_foreign(question)) && names(question, source_name(source));
}

bool question_covers_program(const struct question *question, const struct program *program)
{
    struct access access = {program->account->uid, program->key.gid, program->key.mode};

    return viewer_may_read(&question->viewer, access) &&
           (wants_foreign(question) || strcmp(program->key.source, CTR_OWN_SOURCE) == 0) &&
           ctr_filter_wants_program(question->filter, program->key.name);
}

bool question_covers_lane(const struct question *question, const struct lane *lane)
{
    return names(question, lane->occupant.name);
}
