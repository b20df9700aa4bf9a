/*
 * The reply to one HTTP request. One function writes every body. A small one goes to memory at
 * once, since a fork would take longer than the work. Any other comes through a pipe from a worker,
 * so that sampling goes on. Either way it is read from here a slice at a time.
 */
#ifndef COUNTD_HTTP_REPLY_H
#define COUNTD_HTTP_REPLY_H

#include "http/routes.h"

#define MAX_HELD_SERIES 200000 /* in one user's replies, before another may start */
#define SLICE_SIZE 65536       /* the most that is sent in one turn of the event loop */

struct evbuffer;
struct reply;

/* Starts on the answer. A bad request has a reply too. viewer is as for question_read(). */
struct reply *reply_open(const struct backend *backend, struct evhttp_request *request,
                         const struct viewer *viewer);

enum slice_outcome {
    SLICE_MORE,    /* a slice was added, and others follow */
    SLICE_LAST,    /* the body has ended, perhaps with a slice */
    SLICE_WAITING, /* there is nothing until reply_descriptor() is readable */
    SLICE_LOST,    /* the worker died, so the body will never be whole */
};

enum slice_outcome reply_read(struct reply *reply, struct evbuffer *slice);
int reply_descriptor(const struct reply *reply);

/*
 * Sets the request's headers, and returns the status. Both are known once there has been a slice,
 * or the end. *phrase gets the words for the status line, or NULL for the usual ones.
 */
int reply_set_headers(const struct reply *reply, struct evhttp_request *request,
                      const char **phrase);

/* The memory that it holds, in series. Accepts NULL. */
size_t reply_weight(const struct reply *reply);

/* Accepts NULL. */
void reply_close(struct reply *reply);

#endif
