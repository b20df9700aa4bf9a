/*
 * Writes to a lasting arena for ctr-put. There are no handles and no sinks: each call finds its
 * series, and says if it could not count. A call that succeeds has made its whole update.
 */
#ifndef CTR_WRITE_PUT_H
#define CTR_WRITE_PUT_H

#include <libcounter.h>

#include "write/writer.h"

struct ctr_put {
    struct ctr_definition definition; /* of a counter, a histogram, a timer or a value */
    const char *const *labels;
    int64_t amount; /* what to add, observe or set; only a value's may be negative */
    unsigned scale; /* a value is amount / 10^scale */
};

/* Opens a program's lasting arena, where and as the environment says. 0 or a negative errno. */
int ctr_put_open(struct ctr_writer *writer, const char *program);

/* Returns false, and sets reason, if nothing was counted. */
bool ctr_put_update(struct ctr_writer *writer, const struct ctr_put *put,
                    enum ctr_layout_reason *reason);

/* Returns false if the arena is full. */
bool ctr_put_mark(struct ctr_writer *writer, const char *text);

#endif
