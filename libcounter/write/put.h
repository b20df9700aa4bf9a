/*
 * Writes to a lasting arena for ctr-put. There are no handles and no sinks: each call says if it
 * could not count, and one that succeeds has made its whole update.
 */
#ifndef CTR_WRITE_PUT_H
#define CTR_WRITE_PUT_H

#include "write/trie.h"

/* Opens a program's lasting arena, where and as the environment says. 0 or a negative errno. */
int ctr_put_open(struct ctr_writer *writer, const char *program);

/* Finds or adds a counter, a histogram, a timer or a value; or returns false and sets reason. */
bool ctr_put_define(struct ctr_writer *writer, const struct ctr_definition *definition,
                    const char *const *labels, struct ctr_series_parts *series,
                    enum ctr_layout_reason *reason);

/*
 * Adds or observes an amount that is not negative, or sets a value to amount / 10^scale. Returns
 * false if the arena is full.
 */
bool ctr_put_update(struct ctr_writer *writer, const struct ctr_series_parts *series,
                    int64_t amount, unsigned scale);

/* Returns false if the arena is full. */
bool ctr_put_mark(struct ctr_writer *writer, const char *text);

#endif
