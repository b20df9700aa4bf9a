/*
 * countd's routes, and the body that each gives. A body is made a piece at a time, a record or so,
 * so that one of any size can be sent in little memory and between samples.
 */
#ifndef COUNTD_HTTP_ROUTES_H
#define COUNTD_HTTP_ROUTES_H

#include "common/base/text.h"
#include "common/format/prometheus.h"
#include "http/query_string.h"
#include "http/settings.h"
#include "query/answer.h"

#define JSON_CONTENT_TYPE "application/json"

/* What the routes answer from. */
struct backend {
    struct sampler *sampler;
    struct server_settings settings;
    char *tcp_address; /* where /metrics is served over TCP, or NULL */
};

/* A body that is being made. It starts with its first two members, and zeros. */
struct body {
    const struct backend *backend;
    struct query query;
    struct ctr_snapshot snapshot; /* the answer; for a history, the latest sample */
    size_t position;              /* in the snapshot's JSON */
    struct history *history;
    struct exposition *exposition;
    bool protobuf; /* of /metrics, in place of text */
};

struct route {
    const char *path; /* NULL if request_route() gives it */
    enum request_type type;
    parameter_taker *take_parameter;
    const char *content_type;
    /* Works out the answer, after answer_prepare(). NULL for a route that reads no series. */
    void (*open)(struct body *body);
    /* Returns false once there is no more. */
    bool (*add_piece)(struct text *text, struct body *body);
    bool for_scraper; /* see struct query. Such a route is on TCP too, and its format is negotiated.
                       */
};

/* NULL, with an error that lists the routes, if a client of that kind has none at that path. */
const struct route *route_find(const char *path, bool tcp, struct ctr_error *error);

void body_release(struct body *body);

#endif
