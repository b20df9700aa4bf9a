/* The routes: what each request gets, a piece at a time. */
#ifndef COUNTD_HTTP_ROUTES_H
#define COUNTD_HTTP_ROUTES_H

#include "common/base/text.h"
#include "query/answer.h"

struct evhttp_request;
struct reply;
struct worker;

#define MAX_HELD_SERIES 200000 /* in one user's replies, before another may start */
#define SLICE_SIZE 65536

/* What the routes answer from. */
struct site {
    struct sampler *sampler;
    char *address; /* where /metrics is served over TCP, or NULL */
};

/*
 * Works out the answer to a request, and sets its headers. viewer must last until the close; NULL
 * is a client on TCP, who gets all of /metrics and nothing else. A bad request has a reply too.
 */
struct reply *reply_open(const struct site *site, struct evhttp_request *request,
                         const struct viewer *viewer);

int reply_status(const struct reply *reply);

/* The process that writes the body of a large reply. NULL if reply_add_piece() gives it. */
const struct worker *reply_worker(const struct reply *reply);

/* Adds a record or so of the body; false once there is no more. */
bool reply_add_piece(struct text *text, struct reply *reply);

/* The memory that it holds, in series. */
size_t reply_weight(const struct reply *reply);

/* Accepts NULL. */
void reply_close(struct reply *reply);

#endif
