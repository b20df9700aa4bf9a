/* One HTTP request to countd. libevent's client cannot use a Unix socket. */
#ifndef COMMON_ASK_EXCHANGE_H
#define COMMON_ASK_EXCHANGE_H

#include "common/base/text.h"
#include "snapshot/error.h"
#include "snapshot/snapshot.h"

/* The most that a request's line and headers may take. */
#define MAX_REQUEST 65536

/* A zeroed one is ready to connect. It must not move until it is closed. */
struct exchange {
    int fd;
    FILE *reply;
    size_t length; /* of a body that is not in chunks, until it is read */
    bool chunked;
};

/* Finds a countd that this user can trust: -ENOENT if there is none. Others are warnings. */
int exchange_connect(struct exchange *exchange, struct ctr_snapshot *warnings,
                     struct ctr_error *error);

/* Asks for target, and reads the reply up to its body. Any status but 200 is a failure. */
int exchange_send(struct exchange *exchange, const char *target, struct ctr_error *error);

/* Adds the next part of the body. Returns 1, 0 at its end, or a negative errno. */
int exchange_read(struct exchange *exchange, struct text *body, struct ctr_error *error);

void exchange_close(struct exchange *exchange);

#endif
