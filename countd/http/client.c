/* Takes one connection through its states, and keeps evhttp from buffering without limit. */
#include "http/client.h"

#include "common/base/clock.h"
#include "common/base/socket.h"
#include "common/request/url.h"

#include <assert.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdlib.h>

#define TCP_USER ((uid_t)-1)

static const struct timeval time_to_ask = {10, 0}, time_to_retry = {0, 50000}, at_once;

/* Adding a pending timer would postpone it, for as long as clients kept becoming ready. */
void client_list_want_turn(struct client_list *list)
{
    if (!evtimer_pending(list->turn, NULL))
        evtimer_add(list->turn, &at_once);
}

static void enter_state(struct client *client, enum client_state state)
{
    client->state = state;
    client->since = monotonic_clock();
    if (state == CLIENT_READY)
        client_list_want_turn(client->list);
}

static struct bufferevent *stream_of(const struct client *client)
{
    return evhttp_connection_get_bufferevent(client->connection);
}

/* evhttp limits headers and bodies, but not the line that gives a chunk's size. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct client *client = context;

    if (client->state == CLIENT_ASKING && evbuffer_get_length(input) > 2 * MAX_REQUEST)
        event_active(client->timer, EV_TIMEOUT, 0);
}

static void close_reply(struct client *client)
{
    if (client->worker_output)
        event_free(client->worker_output);
    reply_close(client->reply);
    client->worker_output = NULL;
    client->reply = NULL;
}

static void on_close(struct evhttp_connection *connection, void *context)
{
    struct client *client = context;
    struct client **link = &client->list->newest;

    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    client->list->count--;
    evbuffer_remove_cb(bufferevent_get_input(stream_of(client)), on_input, client);
    /* When a connection fails, evhttp leaves its unfinished request to us. */
    if (client->request && !evhttp_request_get_connection(client->request))
        evhttp_request_free(client->request);
    close_reply(client);
    event_free(client->timer);
    free((void *)client->viewer.groups);
    free(client);
}

/* evhttp calls on_close(). */
void client_drop(struct client *client)
{
    evhttp_connection_free(client->connection);
}

static void on_timer(int fd, short events, void *context)
{
    struct client *client = context;

    if (client->state == CLIENT_DEFERRED)
        enter_state(client, CLIENT_READY);
    else
        client_drop(client);
}

void client_defer(struct client *client)
{
    assert(client->state == CLIENT_READY && !client->reply);
    client->was_deferred = true;
    enter_state(client, CLIENT_DEFERRED);
    evtimer_add(client->timer, &time_to_retry);
}

static void on_sent(struct evhttp_connection *connection, void *client)
{
    enter_state(client, CLIENT_READY);
}

static void on_worker_output(int fd, short events, void *client)
{
    enter_state(client, CLIENT_READY);
}

static void wait_for_worker(struct client *client)
{
    if (!client->worker_output)
        client->worker_output =
            must(event_new(event_get_base(client->timer), reply_descriptor(client->reply), EV_READ,
                           on_worker_output, client));
    enter_state(client, CLIENT_WORKING);
    event_add(client->worker_output, NULL);
}

/* A body that is one slice goes with its length, and any other in chunks. */
static void send_slice(struct client *client, struct evbuffer *slice, bool last)
{
    struct evhttp_request *request = client->request;
    bool first = !client->has_status;
    const char *phrase = NULL;
    int status = first ? reply_set_headers(client->reply, request, &phrase) : 0;

    client->has_status = true;
    enter_state(client, CLIENT_SENDING);
    if (last) {
        /* evhttp may free the client as soon as it has the end. */
        close_reply(client);
        client->request = NULL;
    }
    if (first && last) {
        evhttp_send_reply(request, status, phrase, slice);
    } else if (last) {
        evhttp_send_reply_chunk(request, slice);
        evhttp_send_reply_end(request);
    } else {
        if (first)
            evhttp_send_reply_start(request, status, phrase);
        evhttp_send_reply_chunk_with_cb(request, slice, on_sent, client);
    }
}

void client_serve(struct client *client)
{
    struct bufferevent *stream = stream_of(client);
    struct evbuffer *slice = must(evbuffer_new());

    assert(client->state == CLIENT_READY && client->request);
    client->was_deferred = false;
    if (!client->reply)
        client->reply = reply_open(client->list->backend, client->request,
                                   client->viewer.uid == TCP_USER ? NULL : &client->viewer);
    enum slice_outcome outcome = reply_read(client->reply, slice);

    bufferevent_incref(stream);
    if (outcome == SLICE_WAITING)
        wait_for_worker(client);
    else if (outcome == SLICE_LOST)
        client_drop(client); /* with no last chunk, it will not take a part for the whole */
    else
        send_slice(client, slice, outcome == SLICE_LAST);
    /*
     * Each write makes evhttp read again, to notice the client leave. It would buffer whatever
     * came, without limit, and take a half-closed socket for a closed one.
     */
    bufferevent_disable(stream, EV_READ);
    bufferevent_decref(stream);
    evbuffer_free(slice);
}

void client_take_request(struct evhttp_request *request, void *list)
{
    struct client *client = ((struct client_list *)list)->newest;

    while (client->connection != evhttp_request_get_connection(request))
        client = client->next;
    /* A connection has one request, whatever its client would like. */
    evhttp_remove_header(evhttp_request_get_input_headers(request), "Connection");
    evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
    evtimer_del(client->timer);
    client->request = request;
    enter_state(client, CLIENT_READY);
}

/* Asks the kernel for the user and the groups at the other end of a Unix socket. */
static int identify(int fd, struct viewer *viewer)
{
    struct ucred peer;
    socklen_t size = 0;
    int result = socket_peer(fd, &peer);

    if (result)
        return result;
    viewer->uid = peer.uid;
    viewer->gid = peer.gid;
    /* With no buffer this fails and tells the size, unless there are no groups. */
    if (!getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) || errno != ERANGE)
        return 0;
    gid_t *groups = allocate(size, 1);

    viewer->groups = groups;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size))
        return -errno;
    viewer->group_count = size / sizeof(*groups);
    return 0;
}

void client_open(struct client_list *list, struct evhttp_connection *connection, bool tcp)
{
    struct client *client = allocate(1, sizeof(*client));

    *client = (struct client){
        .list = list,
        .next = list->newest,
        .viewer.uid = TCP_USER,
        .connection = connection,
        .timer = must(evtimer_new(event_get_base(list->turn), on_timer, client)),
    };
    list->newest = client;
    list->count++;
    enter_state(client, CLIENT_ASKING);
    evtimer_add(client->timer, &time_to_ask);
    evhttp_connection_set_closecb(connection, on_close, client);
    must(evbuffer_add_cb(bufferevent_get_input(stream_of(client)), on_input, client));
    bufferevent_set_max_single_write(stream_of(client), 2 * SLICE_SIZE);
    if (!tcp && identify(bufferevent_getfd(stream_of(client)), &client->viewer))
        client_drop(client);
}
