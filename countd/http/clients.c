/*
 * Serves clients in turns. A turn of the event loop makes one slice of one reply, so a sample that
 * is due waits for no more than that; and the next slice is made only once the last has been sent.
 */
#include "http/clients.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/socket.h"
#include "common/query/exchange.h"
#include "http/worker.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_CLIENTS 256
#define SLICE_TIME (2 * MILLISECOND)
#define STALL_TIME SECOND
#define REMOTE_USER ((uid_t)-1) /* all of TCP has one user's share */

static const struct timeval time_to_ask = {10, 0}, time_to_retry = {0, 50000}, at_once;

struct client {
    struct clients *clients;
    struct evhttp_connection *connection;
    struct event *timer;
    struct event *written; /* by its reply's worker; or NULL */
    struct viewer viewer;
    enum {
        ASKING,  /* its request is not whole yet */
        READY,   /* for its turn */
        WAITING, /* for room to start its reply */
        WORKING, /* until its worker has written more */
        SENDING, /* a slice, or the end */
    } state;
    int64_t since;                  /* when it entered that state */
    struct evhttp_request *request; /* until the reply's end is handed over */
    struct reply *reply;
    bool put_off; /* it has had to wait, and has not started since */
    struct client *next;
};

struct clients {
    struct event_base *base;
    const struct site *site;
    struct client *list; /* the newest first */
    size_t count, limit;
    struct event *turn;
    struct text slice;
    struct evbuffer *buffer;
};

/* To add a timer that is due would put it off, and so for as long as clients keep coming. */
static void want_turn(struct clients *clients)
{
    if (!evtimer_pending(clients->turn, NULL))
        evtimer_add(clients->turn, &at_once);
}

static void enter_state(struct client *client, int state)
{
    client->state = state;
    client->since = monotonic_clock();
    if (state == READY)
        want_turn(client->clients);
}

/* evhttp limits headers and bodies, but not the line that gives a chunk's size. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct client *client = context;

    if (client->state == ASKING && evbuffer_get_length(input) > 2 * MAX_REQUEST)
        event_active(client->timer, EV_TIMEOUT, 0);
}

static struct evbuffer *input_of(struct evhttp_connection *connection)
{
    return bufferevent_get_input(evhttp_connection_get_bufferevent(connection));
}

static void close_reply(struct client *client)
{
    if (client->written)
        event_free(client->written);
    reply_close(client->reply);
    client->written = NULL;
    client->reply = NULL;
}

static void on_close(struct evhttp_connection *connection, void *context)
{
    struct client *client = context, **link = &client->clients->list;

    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    client->clients->count--;
    evbuffer_remove_cb(input_of(connection), on_input, client);
    /* When a connection fails, evhttp leaves its unfinished request to us. */
    if (client->request && !evhttp_request_get_connection(client->request))
        evhttp_request_free(client->request);
    close_reply(client);
    event_free(client->timer);
    free((void *)client->viewer.groups);
    free(client);
}

/* Frees the client, by way of on_close(). */
static void drop(struct client *client)
{
    evhttp_connection_free(client->connection);
}

static void on_timer(int fd, short events, void *context)
{
    struct client *client = context;

    if (client->state == WAITING)
        enter_state(client, READY);
    else
        drop(client);
}

static void on_sent(struct evhttp_connection *connection, void *client)
{
    enter_state(client, READY);
}

/* Fills the clients' buffer. Returns whether there is more to come. */
static bool make_slice(struct clients *clients, struct reply *reply)
{
    struct text *slice = &clients->slice;
    int64_t deadline = monotonic_clock() + SLICE_TIME;
    bool more;

    text_clear(slice);
    do
        more = reply_add_piece(slice, reply);
    while (more && slice->length < SLICE_SIZE && (!slice->length || monotonic_clock() < deadline));
    if (slice->length)
        must_succeed(evbuffer_add(clients->buffer, slice->data, slice->length));
    return more;
}

static void end_reply(struct client *client, bool started)
{
    struct evhttp_request *request = client->request;
    struct evbuffer *buffer = client->clients->buffer;
    int status = reply_status(client->reply);

    close_reply(client);
    client->request = NULL;
    /* Either way, the client may be gone on return. */
    if (started) {
        evhttp_send_reply_chunk(request, buffer);
        evhttp_send_reply_end(request);
    } else {
        evhttp_send_reply(request, status, NULL, buffer);
    }
}

static void on_written(int fd, short events, void *client)
{
    enter_state(client, READY);
}

/* If the worker died, so does the connection, so that a part is not taken for the whole. */
static void relay_slice(struct client *client, const struct worker *worker)
{
    struct clients *clients = client->clients;
    char slice[SLICE_SIZE];
    ssize_t size = read(worker->fd, slice, sizeof(slice));

    if (!client->written) {
        client->written = must(event_new(clients->base, worker->fd, EV_READ, on_written, client));
        evhttp_send_reply_start(client->request, reply_status(client->reply), NULL);
    }
    enter_state(client, size < 0 ? WORKING : SENDING);
    if (size < 0) {
        event_add(client->written, NULL);
    } else if (size > 0) {
        must_succeed(evbuffer_add(clients->buffer, slice, size));
        evhttp_send_reply_chunk_with_cb(client->request, clients->buffer, on_sent, client);
    } else if (worker->progress->whole) {
        end_reply(client, true);
    } else {
        drop(client);
    }
}

static void send_slice(struct client *client)
{
    struct clients *clients = client->clients;
    struct evhttp_request *request = client->request;
    bool started = client->reply;

    if (!started)
        client->reply = reply_open(clients->site, request,
                                   client->viewer.uid == REMOTE_USER ? NULL : &client->viewer);
    if (reply_worker(client->reply)) {
        relay_slice(client, reply_worker(client->reply));
        return;
    }
    bool more = evhttp_request_get_command(request) != EVHTTP_REQ_HEAD &&
                make_slice(clients, client->reply);

    enter_state(client, SENDING);
    if (!more) {
        end_reply(client, started);
        return;
    }
    if (!started)
        evhttp_send_reply_start(request, reply_status(client->reply), NULL);
    evhttp_send_reply_chunk_with_cb(request, clients->buffer, on_sent, client);
}

/*
 * Whether a client's user has room for another reply, once the stalled ones are gone. The newest
 * request goes first, so that a crowd that never reads delays it by one stall, not by all.
 */
static bool make_room(const struct client *client)
{
    int64_t stalled = monotonic_clock() - STALL_TIME;
    size_t held = 0;
    bool newer = true;

    for (struct client *other = client->clients->list, *next; other; other = next) {
        next = other->next;
        newer &= other != client;
        if (other->viewer.uid != client->viewer.uid)
            continue;
        if (newer && other->put_off && client->put_off)
            return false;
        size_t weight = other->reply ? reply_weight(other->reply) : 0;

        if (held + weight >= MAX_HELD_SERIES && weight && other->state == SENDING &&
            other->since < stalled)
            drop(other);
        else
            held += weight;
    }
    return held < MAX_HELD_SERIES;
}

static struct client *longest_ready(const struct clients *clients)
{
    struct client *found = NULL;

    for (struct client *client = clients->list; client; client = client->next)
        if (client->state == READY && (!found || client->since <= found->since))
            found = client;
    return found;
}

/*
 * Each write makes evhttp read again, to see the client go. It would buffer whatever came, without
 * limit, and take a half-closed socket for gone.
 */
static void serve(struct client *client)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(client->connection);

    bufferevent_incref(stream);
    send_slice(client);
    bufferevent_disable(stream, EV_READ);
    bufferevent_decref(stream);
}

static void on_turn(int fd, short events, void *context)
{
    struct clients *clients = context;
    struct client *client = longest_ready(clients);

    if (!client)
        return;
    client->put_off = !client->reply && !make_room(client);
    if (client->put_off) {
        enter_state(client, WAITING);
        evtimer_add(client->timer, &time_to_retry);
    } else {
        serve(client);
    }
    if (longest_ready(clients))
        want_turn(clients);
}

void clients_take_request(struct evhttp_request *request, void *context)
{
    struct clients *clients = context;
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    struct client *client = clients->list;

    while (client->connection != connection)
        client = client->next;
    /* A connection has one request, whatever its client would like. */
    evhttp_remove_header(evhttp_request_get_input_headers(request), "Connection");
    evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
    evtimer_del(client->timer);
    client->request = request;
    enter_state(client, READY);
}

static size_t count_of_user(const struct clients *clients, uid_t uid)
{
    size_t count = 0;

    for (const struct client *client = clients->list; client; client = client->next)
        count += client->viewer.uid == uid;
    return count;
}

/* The longest idle client of the user who has most, so that nobody can crowd out another. */
static struct client *least_deserving(const struct clients *clients)
{
    struct client *found = clients->list;
    size_t most = 0;

    for (struct client *client = clients->list; client; client = client->next) {
        size_t count = count_of_user(clients, client->viewer.uid);

        if (count > most || (count == most && client->since <= found->since)) {
            most = count;
            found = client;
        }
    }
    return found;
}

static int identify(int fd, struct viewer *viewer)
{
    struct ucred peer;
    socklen_t size = 0;
    int result = socket_peer(fd, &peer);

    if (result)
        return result;
    viewer->uid = peer.uid;
    viewer->gid = peer.gid;
    /* With no room given, this fails and tells the size, unless there are no groups. */
    if (!getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) || errno != ERANGE)
        return 0;
    gid_t *groups = allocate(size, 1);

    viewer->groups = groups;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size))
        return -errno;
    viewer->group_count = size / sizeof(*groups);
    return 0;
}

void clients_admit(struct clients *clients, struct evhttp_connection *connection, bool local)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(connection);
    struct client *client = allocate(1, sizeof(*client));

    *client = (struct client){.clients = clients,
                              .connection = connection,
                              .timer = must(evtimer_new(clients->base, on_timer, client)),
                              .viewer.uid = REMOTE_USER,
                              .next = clients->list};
    clients->list = client;
    clients->count++;
    enter_state(client, ASKING);
    evtimer_add(client->timer, &time_to_ask);
    evhttp_connection_set_closecb(connection, on_close, client);
    must(evbuffer_add_cb(input_of(connection), on_input, client));
    bufferevent_set_max_single_write(stream, 2 * SLICE_SIZE);
    if (local && identify(bufferevent_getfd(stream), &client->viewer))
        drop(client);
    else if (clients->count > clients->limit)
        drop(least_deserving(clients));
}

/* Most descriptors are left for arenas. */
static size_t client_limit(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) || files.rlim_cur / 4 > MAX_CLIENTS)
        return MAX_CLIENTS;
    return files.rlim_cur / 4;
}

struct clients *clients_open(struct event_base *base, const struct site *site)
{
    struct clients *clients = allocate(1, sizeof(*clients));

    *clients = (struct clients){.base = base,
                                .site = site,
                                .limit = client_limit(),
                                .turn = must(evtimer_new(base, on_turn, clients)),
                                .buffer = must(evbuffer_new())};
    return clients;
}

void clients_close(struct clients *clients)
{
    for (struct client *client = clients->list, *next; client; client = next) {
        next = client->next;
        drop(client);
    }
    event_free(clients->turn);
    evbuffer_free(clients->buffer);
    text_release(&clients->slice);
    free(clients);
}
