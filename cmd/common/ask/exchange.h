/* One HTTP request to countd. libevent's client cannot use a Unix socket. */
#ifndef COMMON_ASK_EXCHANGE_H
#define COMMON_ASK_EXCHANGE_H

#include "common/request/request.h"

#include <stdio.h>
#include <time.h>

/* It must not move while it is open. */
struct exchange {
    FILE *body; /* of the reply. It ends early, and with no error, if the connection fails */

    /* The rest is private. */
    int fd;
    FILE *reply;
    uid_t owner;          /* countd's user */
    struct timespec beat; /* countd's heartbeat, when it was last looked at */
    size_t left;          /* bytes of the body, or of its chunk */
    bool is_chunked, has_ended, is_our_release;
    int failure; /* a negative errno, once the connection has failed */
};

/*
 * Sends a request to a route of a countd that this user can trust, and reads the reply up to its
 * body. Whatever was passed over on the way goes to the notes. It fails with -ESRCH if no countd
 * runs, and with -EINVAL if that refuses the request. The errors here are ready to print.
 *
 * The request's times are resolved, unless that takes countd's marks. countd knows an arena only by
 * its name, so those of request->pids are added to request->arenas.
 */
int exchange_open(struct exchange *exchange, const char *route, struct request *request,
                  struct ctr_snapshot *notes, struct ctr_error *error);

/* The same, for a request that changes something. */
int exchange_post(struct exchange *exchange, const char *route, struct request *request,
                  struct ctr_snapshot *notes, struct ctr_error *error);

/*
 * Fails unless all of the body came, and made sense. complaint is NULL, or what its reader found
 * wrong with it.
 */
int exchange_close(struct exchange *exchange, const struct ctr_error *complaint,
                   struct ctr_error *error);

#endif
