/* Decides which client is served next, which waits, and which is dropped. */
#include "http/scheduler.h"

#include "common/base/clock.h"

#include <event2/event.h>
#include <sys/param.h>
#include <sys/resource.h>

#define MAX_CLIENTS 256
#define STALL_TIME SECOND

static bool is_stalled(const struct client *client)
{
    return client->state == CLIENT_SENDING && monotonic_clock() - client->since > STALL_TIME;
}

/*
 * Of one user's deferred clients the newest goes first, so that a crowd that never reads delays a
 * new request by one stall, and not by one for each of them.
 */
static bool must_give_way(const struct client *client)
{
    for (const struct client *newer = client->list->newest; newer != client; newer = newer->next)
        if (newer->viewer.uid == client->viewer.uid && newer->was_deferred && client->was_deferred)
            return true;
    return false;
}

/* Whether a client's user may hold another reply, once the stalled ones in its way are dropped. */
static bool free_memory_for(const struct client *client)
{
    size_t held = 0;

    for (struct client *other = client->list->newest, *next; other; other = next) {
        size_t weight = other->viewer.uid == client->viewer.uid ? reply_weight(other->reply) : 0;

        next = other->next;
        if (weight && held + weight >= MAX_HELD_SERIES && is_stalled(other))
            client_drop(other);
        else
            held += weight;
    }
    return held < MAX_HELD_SERIES;
}

static struct client *longest_ready(const struct client_list *clients)
{
    struct client *found = NULL;

    for (struct client *client = clients->newest; client; client = client->next)
        if (client->state == CLIENT_READY && (!found || client->since <= found->since))
            found = client;
    return found;
}

static void on_turn(int fd, short events, void *clients)
{
    struct client *client = longest_ready(clients);

    if (!client)
        return;
    if (client->reply || (!must_give_way(client) && free_memory_for(client)))
        client_serve(client);
    else
        client_defer(client);
    if (longest_ready(clients))
        client_list_want_turn(clients);
}

static size_t count_of_user(const struct client_list *clients, uid_t uid)
{
    size_t count = 0;

    for (const struct client *client = clients->newest; client; client = client->next)
        count += client->viewer.uid == uid;
    return count;
}

/* The longest idle client of the user who has most. */
static struct client *choose_victim(const struct client_list *clients)
{
    struct client *found = clients->newest;
    size_t most = 0;

    for (struct client *client = clients->newest; client; client = client->next) {
        size_t count = count_of_user(clients, client->viewer.uid);

        if (count > most || (count == most && client->since <= found->since)) {
            most = count;
            found = client;
        }
    }
    return found;
}

void scheduler_admit(struct scheduler *scheduler, struct evhttp_connection *connection, bool tcp)
{
    client_open(&scheduler->clients, connection, tcp);
    if (scheduler->clients.count > scheduler->max_clients)
        client_drop(choose_victim(&scheduler->clients));
}

void scheduler_start(struct scheduler *scheduler, struct event_base *base,
                     const struct backend *backend)
{
    struct rlimit files = {.rlim_cur = RLIM_INFINITY};

    getrlimit(RLIMIT_NOFILE, &files);
    *scheduler = (struct scheduler){
        .clients = {backend, must(evtimer_new(base, on_turn, &scheduler->clients))},
        /* Most descriptors are left for arenas. */
        .max_clients = MIN(files.rlim_cur / 4, MAX_CLIENTS),
    };
}

void scheduler_stop(struct scheduler *scheduler)
{
    while (scheduler->clients.newest)
        client_drop(scheduler->clients.newest);
    event_free(scheduler->clients.turn);
}
