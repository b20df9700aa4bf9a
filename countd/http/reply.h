/*
 * The reply to one HTTP request: its status, its headers and its body. A small body is made in
 * countd itself, a slice at a time. A large one, or a scrape, comes from a worker, so that sampling
 * goes on.
 */
#ifndef COUNTD_HTTP_REPLY_H
#define COUNTD_HTTP_REPLY_H

#include "http/routes.h"
#include "http/worker.h"

struct evhttp_request;

#define MAX_HELD_SERIES 200000 /* in one user's replies, before another may start */
#define SLICE_SIZE 65536       /* about the most that is sent in one turn of the event loop */

struct reply {
    int status;
    struct worker *worker; /* the process that writes the body; NULL if reply_add_slice() does */

    /* The rest is private. */
    const struct route *route;
    struct body body;
    bool gzip;
    struct ctr_error error; /* if the status is not 200 */
};

/*
 * Starts on the answer, and sets the headers. A bad request has a reply too. viewer must last until
 * the close; NULL is a client on TCP, who may see everything, but only through /metrics.
 */
struct reply *reply_open(const struct backend *backend, struct evhttp_request *request,
                         const struct viewer *viewer);

/* Fills an empty text with the next part of the body, in about 2 ms. False if that is the last. */
bool reply_add_slice(struct reply *reply, struct text *slice);

/* The memory that it holds, in series. Accepts NULL. */
size_t reply_weight(const struct reply *reply);

/* Accepts NULL. */
void reply_close(struct reply *reply);

#endif
