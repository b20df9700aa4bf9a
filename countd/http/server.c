/* Puts evhttp on the listening sockets, and hands each connection to the scheduler. */
#include "http/server.h"

#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/socket.h"
#include "common/request/url.h"
#include "http/listen.h"
#include "http/scheduler.h"
#include "http/worker.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* No route takes a body, but a small one still gets its JSON error. */
#define MAX_BODY 4096

static const struct timeval time_to_rest = {0, 250000};

/* A listening socket, with the evhttp that parses its clients' requests. */
struct listener {
    struct server *server;
    struct evhttp *http;
    struct evhttp_bound_socket *socket; /* or NULL */
    struct bufferevent *arriving;       /* accepted, and not yet admitted */
    struct event *resume;               /* admits that, and starts accepting again */
    bool failing;                       /* accept() fails, and a warning has said so */
};

struct server {
    struct event_base *base;
    struct backend backend;
    struct scheduler scheduler;
    struct listener local, tcp;
    char *path;       /* of the Unix socket */
    struct stat file; /* the socket that we made there */
    bool lost;        /* that file is gone, and a warning has said that it cannot be made again */
};

/* For on_accept_error(), which libevent gives evhttp's argument and none of ours. */
static struct server *running;

static struct evconnlistener *accepter_of(const struct listener *listener)
{
    return evhttp_bound_socket_get_listener(listener->socket);
}

/*
 * evhttp 2.1 tells of a connection only once a request is whole, too late to limit it. But it asks
 * here for the bufferevent, whose callbacks' argument it then sets to the connection. Accepting
 * pauses until on_resume() has read that, which also keeps a flood from holding the loop.
 */
static struct bufferevent *on_accept(struct event_base *base, void *context)
{
    struct listener *listener = context;

    listener->arriving = must(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    listener->failing = false;
    bufferevent_incref(listener->arriving);
    evconnlistener_disable(accepter_of(listener));
    event_active(listener->resume, EV_TIMEOUT, 0);
    return listener->arriving;
}

static void admit(struct listener *listener)
{
    void *connection;

    if (!listener->arriving)
        return;
    bufferevent_getcb(listener->arriving, NULL, NULL, NULL, &connection);
    if (connection)
        scheduler_admit(&listener->server->scheduler, connection,
                        listener == &listener->server->tcp);
    bufferevent_decref(listener->arriving);
    listener->arriving = NULL;
}

static void on_resume(int fd, short events, void *listener)
{
    admit(listener);
    evconnlistener_enable(accepter_of(listener));
}

/* With no descriptor to spare, the socket stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *accepter, void *http)
{
    struct listener *listener = http == running->local.http ? &running->local : &running->tcp;

    if (!listener->failing)
        warning("cannot accept clients for now: %s", strerror(errno));
    listener->failing = true;
    evconnlistener_disable(accepter);
    evtimer_add(listener->resume, &time_to_rest);
}

static void init_listener(struct server *server, struct listener *listener)
{
    listener->server = server;
    listener->resume = must(evtimer_new(server->base, on_resume, listener));
    listener->http = must(evhttp_new(server->base));
    evhttp_set_max_headers_size(listener->http, MAX_REQUEST);
    evhttp_set_max_body_size(listener->http, MAX_BODY);
    evhttp_set_allowed_methods(listener->http, UINT16_MAX);
    evhttp_set_bevcb(listener->http, on_accept, listener);
    evhttp_set_gencb(listener->http, client_take_request, &server->scheduler.clients);
}

/* Takes the place of the listener's socket, if it has one. Clients stay. */
static void set_socket(struct listener *listener, int fd)
{
    struct evconnlistener *accepter = must(evconnlistener_new(
        listener->server->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd));

    admit(listener);
    if (listener->socket)
        evhttp_del_accept_socket(listener->http, listener->socket);
    listener->socket = must(evhttp_bind_listener(listener->http, accepter));
    evconnlistener_set_error_cb(accepter, on_accept_error);
}

static int open_local(struct server *server, struct ctr_error *error)
{
    int fd = listen_local(server->path, error);

    if (fd < 0)
        return fd;
    lstat(server->path, &server->file);
    set_socket(&server->local, fd);
    return 0;
}

static int open_tcp(struct server *server, const char *address, struct ctr_error *error)
{
    int fd = listen_tcp(address, &server->backend.tcp_address, error);

    if (fd < 0)
        return fd;
    set_socket(&server->tcp, fd);
    if (!find_tcp_viewer(&server->backend.settings, &(struct viewer){0}))
        warning("scrapes of %s will fail: " EXPOSE_ADVICE, server->backend.tcp_address);
    return 0;
}

int server_open(struct event_base *base, struct sampler *sampler,
                const struct server_settings *settings, struct server **started,
                struct ctr_error *error)
{
    struct server *server = allocate(1, sizeof(*server));

    *server = (struct server){
        .base = base, .backend = {sampler, *settings}, .path = socket_path(geteuid())};
    scheduler_start(&server->scheduler, base, &server->backend);
    init_listener(server, &server->local);
    init_listener(server, &server->tcp);
    int result = settings->listen ? open_tcp(server, settings->listen, error) : 0;

    if (!result)
        result = open_local(server, error);
    if (result) {
        server_stop(server);
        return result;
    }
    running = server;
    *started = server;
    return 0;
}

static bool socket_is_ours(const struct server *server)
{
    struct stat file;

    return server->local.socket && !lstat(server->path, &file) &&
           file.st_dev == server->file.st_dev && file.st_ino == server->file.st_ino;
}

void server_check(struct server *server)
{
    struct ctr_error error;
    bool lost = !socket_is_ours(server) && open_local(server, &error);

    if (lost && !server->lost)
        warning("%s", error.text);
    server->lost = lost;
    workers_reap(false);
}

static void release_listener(struct listener *listener)
{
    evhttp_free(listener->http);
    event_free(listener->resume);
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    if (socket_is_ours(server))
        unlink(server->path);
    admit(&server->local);
    admit(&server->tcp);
    scheduler_stop(&server->scheduler);
    workers_reap(true);
    release_listener(&server->local);
    release_listener(&server->tcp);
    free(server->backend.tcp_address);
    free(server->path);
    free(server);
    running = NULL;
}
