/* A series' record, copied out of the arena so that it cannot change once it is checked. */
#ifndef CTR_READ_RECORD_H
#define CTR_READ_RECORD_H

#include "read/map.h"
#include "snapshot/snapshot.h"

struct ctr_record {
    struct ctr_series series; /* points into the rest */
    unsigned kind;            /* an enum ctr_layout_kind, or 0 for one from a later release */
    uint32_t part;            /* a checked link, or 0 */
    uint32_t size;            /* of the record in the file */
    const char *labels[2 * CTR_MAX_LABELS + 1];
    char escaped[2 * CTR_MAX_LABELS * (2 * CTR_MAX_LABEL + 1)]; /* for labels that need it */
    char text[3 * (CTR_MAX_NAME + 1) + 2 * CTR_MAX_LABELS * (CTR_MAX_LABEL + 1) + CTR_MAX_HELP + 1];
};

/* The map must have been entered. */
int ctr_record_read(const struct ctr_map *map, uint32_t offset, struct ctr_record *record,
                    struct ctr_error *error);

#endif
