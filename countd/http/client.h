/*
 * One connection, from its accepting to the end of its one reply. The reply is sent a slice at a
 * time, and the next slice is taken only once the last has gone, so a client that does not read
 * holds no more than that. Whose turn it is, and who may stay, is decided in scheduler.c.
 */
#ifndef COUNTD_HTTP_CLIENT_H
#define COUNTD_HTTP_CLIENT_H

#include "http/reply.h"

struct evhttp_connection;

/* All of a server's clients. Each links and unlinks itself. */
struct client_list {
    const struct backend *backend;
    struct event *turn;    /* a timer, which a client starts when it becomes ready */
    struct client *newest; /* and the others by their next */
    size_t count;
};

enum client_state {
    CLIENT_ASKING,   /* its request is not whole yet */
    CLIENT_READY,    /* for its turn */
    CLIENT_DEFERRED, /* its user's other replies hold too much memory */
    CLIENT_WORKING,  /* until its worker has written more */
    CLIENT_SENDING,  /* a slice, or the end */
};

struct client {
    struct client_list *list;
    struct client *next;
    struct viewer viewer; /* all clients on TCP have one uid, which is no real user's */
    enum client_state state;
    int64_t since;     /* when it entered that state, by the monotonic clock */
    bool was_deferred; /* and its reply has not started since */
    bool has_status;   /* it has been sent the reply's status and headers */
    struct evhttp_connection *connection;
    struct evhttp_request *request; /* until the reply's end is handed to evhttp */
    struct reply *reply;            /* from its first turn until then */
    struct event *timer;            /* for a request that is too slow, or the end of a deferral */
    struct event *worker_output;    /* or NULL */
};

/* Adds a client, unless it is on the Unix socket and the kernel will not say who it is. */
void client_open(struct client_list *list, struct evhttp_connection *connection, bool tcp);

/* evhttp's callback for a whole request. */
void client_take_request(struct evhttp_request *request, void *list);

/* Sends a ready client the next slice of its reply. The client may be freed on return. */
void client_serve(struct client *client);

/* Takes a ready client's turn away. It is ready again a little later. */
void client_defer(struct client *client);

/* Closes the connection, and frees the client. */
void client_drop(struct client *client);

/* Starts the list's timer, unless it is running. */
void client_list_want_turn(struct client_list *list);

#endif
