/* Where ctr-put's updates go: a program's lasting arena, which is opened for the first of them. */
#ifndef CTR_PUT_TARGET_H
#define CTR_PUT_TARGET_H

#include "snapshot/error.h"
#include "write/put.h"

struct put_target {
    const char *program;
    const char *help; /* for a series that is new; or NULL */
    bool is_open;
    struct ctr_writer writer;
};

/* An error means that nothing was counted. With publishing off, these do nothing and succeed. */
int target_open(struct put_target *target, struct ctr_error *error);
int target_update(struct put_target *target, struct ctr_put *put, struct ctr_error *error);
int target_mark(struct put_target *target, const char *text, struct ctr_error *error);

#endif
