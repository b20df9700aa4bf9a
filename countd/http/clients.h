/* The connected clients: their limits, and their turns. */
#ifndef COUNTD_HTTP_CLIENTS_H
#define COUNTD_HTTP_CLIENTS_H

#include "http/routes.h"

struct clients;
struct event_base;
struct evhttp_connection;

struct clients *clients_open(struct event_base *base, const struct site *site);

/* Takes charge of a new connection, which may cost another its place. */
void clients_admit(struct clients *clients, struct evhttp_connection *connection, bool local);

/* evhttp's callback for a whole request. */
void clients_take_request(struct evhttp_request *request, void *clients);

/* Drops them all. */
void clients_close(struct clients *clients);

#endif
