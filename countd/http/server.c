/* Puts evhttp on the listening sockets, and hands each connection to the clients' keeper. */
#include "http/server.h"

#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/socket.h"
#include "common/query/exchange.h"
#include "http/clients.h"
#include "http/listen.h"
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

struct door {
    struct server *server;
    struct evhttp *http;
    struct evhttp_bound_socket *socket; /* or NULL */
    struct bufferevent *arriving;       /* accepted, and not yet admitted */
    struct event *resume;
    bool failing;
};

struct server {
    struct event_base *base;
    struct site site;
    struct clients *clients;
    struct door local, remote;
    char *path;
    struct stat file; /* the socket that we made there */
    bool lost;        /* it is gone, and we have said that it cannot be made again */
};

/* A listener's error callback gets evhttp's argument, and none of ours. */
static struct server *running;

static struct evconnlistener *listener_of(const struct door *door)
{
    return evhttp_bound_socket_get_listener(door->socket);
}

/*
 * evhttp 2.1 tells of a connection only once a request is whole, too late to limit it. But it asks
 * here for the bufferevent, whose callbacks' argument it then sets to the connection. Accepting
 * pauses until on_resume() has read that, which also keeps a flood from holding the loop.
 */
static struct bufferevent *on_accept(struct event_base *base, void *context)
{
    struct door *door = context;

    door->arriving = must(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    door->failing = false;
    bufferevent_incref(door->arriving);
    evconnlistener_disable(listener_of(door));
    event_active(door->resume, EV_TIMEOUT, 0);
    return door->arriving;
}

static void admit(struct door *door)
{
    void *connection;

    if (!door->arriving)
        return;
    bufferevent_getcb(door->arriving, NULL, NULL, NULL, &connection);
    if (connection)
        clients_admit(door->server->clients, connection, door == &door->server->local);
    bufferevent_decref(door->arriving);
    door->arriving = NULL;
}

static void on_resume(int fd, short events, void *door)
{
    admit(door);
    evconnlistener_enable(listener_of(door));
}

/* With no descriptor to spare, the listener stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *http)
{
    struct door *door = http == running->local.http ? &running->local : &running->remote;

    if (!door->failing)
        warning("cannot accept clients for now: %s", strerror(errno));
    door->failing = true;
    evconnlistener_disable(listener);
    evtimer_add(door->resume, &time_to_rest);
}

static void make_door(struct server *server, struct door *door)
{
    door->server = server;
    door->resume = must(evtimer_new(server->base, on_resume, door));
    door->http = must(evhttp_new(server->base));
    evhttp_set_max_headers_size(door->http, MAX_REQUEST);
    evhttp_set_max_body_size(door->http, MAX_BODY);
    evhttp_set_allowed_methods(door->http, UINT16_MAX);
    evhttp_set_bevcb(door->http, on_accept, door);
    evhttp_set_gencb(door->http, clients_take_request, server->clients);
}

/* Takes the place of the door's socket, if it has one. Clients stay. */
static void open_door(struct door *door, int fd)
{
    struct evconnlistener *listener = must(evconnlistener_new(
        door->server->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd));

    admit(door);
    if (door->socket)
        evhttp_del_accept_socket(door->http, door->socket);
    door->socket = must(evhttp_bind_listener(door->http, listener));
    evconnlistener_set_error_cb(listener, on_accept_error);
}

static int open_local(struct server *server, struct ctr_error *error)
{
    int fd = listen_local(server->path, error);

    if (fd < 0)
        return fd;
    lstat(server->path, &server->file);
    open_door(&server->local, fd);
    return 0;
}

static int open_remote(struct server *server, const char *address, struct ctr_error *error)
{
    int fd = listen_remote(address, &server->site.address, error);

    if (fd < 0)
        return fd;
    open_door(&server->remote, fd);
    return 0;
}

int server_start(struct event_base *base, struct sampler *sampler, const char *address,
                 struct server **started, struct ctr_error *error)
{
    struct server *server = allocate(1, sizeof(*server));

    *server = (struct server){.base = base, .site = {sampler}, .path = socket_path(geteuid())};
    server->clients = clients_open(base, &server->site);
    make_door(server, &server->local);
    make_door(server, &server->remote);
    int result = address ? open_remote(server, address, error) : 0;

    if (result || (result = open_local(server, error))) {
        server_stop(server);
        return result;
    }
    *started = running = server;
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

static void close_door(struct door *door)
{
    evhttp_free(door->http);
    event_free(door->resume);
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    if (socket_is_ours(server))
        unlink(server->path);
    admit(&server->local);
    admit(&server->remote);
    clients_close(server->clients);
    workers_reap(true);
    close_door(&server->local);
    close_door(&server->remote);
    free(server->site.address);
    free(server->path);
    free(server);
    running = NULL;
}
