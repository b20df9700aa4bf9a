/*
 * countd's routes: what an HTTP request asks, and the body that answers it. A question goes through
 * three steps. Reading it may change the ledger. Answering it and writing the body change nothing
 * that has to last, so they can be left to a forked worker.
 */
#ifndef COUNTD_HTTP_ROUTES_H
#define COUNTD_HTTP_ROUTES_H

#include "http/settings.h"
#include "live/live.h"

#include <stdio.h>

#define JSON_CONTENT_TYPE "application/json"

/* Bytes that a reply holds count as a series for each so many. */
#define BYTES_A_SERIES 128

/* libevent 2.1 has no name for it. */
#define HTTP_FORBIDDEN_STATUS 403

struct evhttp_request;

/* What the routes answer from. */
struct backend {
    struct sampler *sampler;
    struct server_settings settings;
    char *tcp_address; /* where /metrics is served over TCP, or NULL */
};

/* Set the backend, and leave the rest zeroed. */
struct question {
    const struct backend *backend;
    const struct route *route;
    struct query query;
    const char *content_type;
    bool wants_gzip;

    struct text forgotten; /* the body, for FORGET_ROUTE */
    struct answer answer;
    struct report_steps *steps; /* of a history */
    FILE *store;                /* or the store that was made of it */
};

/*
 * Checks a request against its route, and brings the ledger up to date for it. viewer is NULL for a
 * client on TCP, and must otherwise outlast the question. Like the next, it returns the HTTP
 * status, and with any but 200 an error for the client.
 */
int question_read(struct question *question, struct evhttp_request *request,
                  const struct viewer *viewer, struct ctr_error *error);
int question_answer(struct question *question, struct ctr_error *error);

/* Whether answering it and writing the body take only a few milliseconds. */
bool question_is_small(const struct question *question);

/* How many series are held while the body is written. */
size_t question_weight(const struct question *question);

void question_write_body(struct question *question, FILE *body);

void question_release(struct question *question);

#endif
