/* Where ctr-put's updates go: a program's lasting arena, which is opened for the first of them. */
#ifndef CTR_PUT_TARGET_H
#define CTR_PUT_TARGET_H

#include "ctr-put/update.h"
#include "write/put.h"

/* A series that has been updated before, under the text by which it was named. */
struct known_series {
    char *text; /* NULL in an empty entry */
    struct ctr_series_parts parts;
};

#define KNOWN_SERIES 65536

struct put_target {
    const char *program;
    const char *help; /* for a series that is new; or NULL */
    bool is_open;
    struct ctr_writer writer;
    /* By the hash of their text. Parsing a name and finding it are most of an update's work. */
    struct known_series known[KNOWN_SERIES];
};

/* On an error nothing was counted. If CTR_DIR is empty, these count nothing and succeed. */
int target_open(struct put_target *target, struct ctr_error *error);
int target_update(struct put_target *target, const char *series, const struct put_amount *amount,
                  struct ctr_error *error);
int target_mark(struct put_target *target, const char *text, struct ctr_error *error);

#endif
