/* Serves /v1/ on a Unix socket, and /metrics on TCP, from countd's one event loop. */
#ifndef COUNTD_HTTP_SERVER_H
#define COUNTD_HTTP_SERVER_H

#include "http/settings.h"

struct event_base;
struct sampler;
struct server;

/*
 * Starts to serve on $CTR_SOCKET, or else on $CTR_DIR/countd.UID.sock, and on TCP if the settings
 * say so. A stale socket is replaced; one that a countd answers on is refused. The error names
 * the path or the address. The caller must ignore SIGPIPE, and should give the base two
 * priorities or more and sampling the first: serving takes the default one.
 */
int server_open(struct event_base *base, struct sampler *sampler,
                const struct server_settings *settings, struct server **started,
                struct ctr_error *error);

/* Makes the socket again if it was removed, and reaps workers. Call it each second. */
void server_check(struct server *server);

/* Drops every client, and removes the socket. Accepts NULL. */
void server_stop(struct server *server);

#endif
