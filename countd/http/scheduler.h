/*
 * Shares countd's time, memory and descriptors among its clients. One turn of the event loop serves
 * one slice to one client, so a sample that is due waits for no more than that. Limits fall on the
 * user who takes most, so that nobody can crowd out another.
 */
#ifndef COUNTD_HTTP_SCHEDULER_H
#define COUNTD_HTTP_SCHEDULER_H

#include "http/client.h"

struct event_base;

struct scheduler {
    struct client_list clients;
    size_t max_clients;
};

/* The scheduler must not move until it is stopped. */
void scheduler_start(struct scheduler *scheduler, struct event_base *base,
                     const struct backend *backend);

/* Takes charge of a new connection, which may cost another its place. */
void scheduler_admit(struct scheduler *scheduler, struct evhttp_connection *connection, bool tcp);

/* Drops every client. */
void scheduler_stop(struct scheduler *scheduler);

#endif
