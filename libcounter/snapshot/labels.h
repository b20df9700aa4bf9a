/* Labels: an array of key, value, ..., NULL. */
#ifndef CTR_SNAPSHOT_LABELS_H
#define CTR_SNAPSHOT_LABELS_H

#include "snapshot/pool.h"

/* A copy in valid UTF-8, sorted by key; NULL counts as none. Gives NULL when memory runs out. */
const char *const *ctr_labels_copy(struct ctr_pool *pool, const char *const *labels);

int ctr_labels_compare(const char *const *a, const char *const *b);

/* The value for a key, or NULL. */
const char *ctr_label_value(const char *const *labels, const char *key);

#endif
