/* What an open arena holds. Only the files of this folder look inside. */
#ifndef CTR_READ_OPENED_H
#define CTR_READ_OPENED_H

#include "read/catalog.h"

struct ctr_arena {
    struct ctr_map map;
    struct ctr_catalog catalog; /* the sampler's */
    char program[CTR_MAX_NAME + 1];
    char unpublished[CTR_REFUSALS][CTR_MAX_NAME + 1];
    char path[];
};

/* ctr_arena_describe(), but for series_count and with the file's status as it was. */
int ctr_arena_facts(struct ctr_arena *arena, struct ctr_origin *origin, struct ctr_error *error);

#endif
