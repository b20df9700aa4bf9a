/* Turns a request into one of countd's routes, and the answer into snapshots. */
#include "common/query/client.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/foreign/foreign.h"
#include "common/format/input/input.h"
#include "common/query/exchange.h"
#include "common/query/parameters.h"
#include "read/find.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_name(struct request *sent, const char *name)
{
    APPEND(&sent->arenas, must(strdup(name)));
}

static void add_arena(void *sent, const char *path, struct ctr_arena *arena,
                      const struct ctr_error *error)
{
    struct ctr_origin origin;
    struct ctr_error cause;

    if (arena && !ctr_arena_describe(arena, &origin, &cause))
        add_name(sent, origin.arena);
    else
        warning("%s: %s", path, arena ? cause.text : error->text);
    ctr_arena_close(arena);
}

static void add_foreign(void *sent, const char *path)
{
    add_name(sent, basename(path));
}

/* countd knows an arena's creator alone, so a worker's pid is looked up here. */
static void add_pid(struct request *sent, pid_t pid, bool must_exist)
{
    size_t count = sent->arenas.count;
    struct ctr_error error;
    int result = ctr_find_by_pid(pid, ctr_directory(), add_arena, sent, &error);

    foreign_find(pid, add_foreign, sent);
    if (sent->arenas.count > count)
        return;
    if (result && must_exist)
        die("-p %d: %s", (int)pid, error.text);
    /* No arena has the empty name, whereas naming none would ask for all. */
    add_name(sent, "");
}

struct client_route {
    enum request_type type;
    struct period period;
};

static void write_target(struct text *target, const struct request *request,
                         struct client_route route)
{
    /* A process that a command has found once may go on to exit. */
    static bool repeated;
    struct request sent = *request;

    sent.type = route.type;
    sent.period = route.period;
    if (request->pids.count)
        ctr_arena_guard();
    each_item(pid, request->pids)
        add_pid(&sent, pid, !repeated);
    repeated = true;
    request_add_target(target, &sent);
    each_item(name, sent.arenas)
        free((char *)name);
    free(sent.arenas.items);
}

static int ask(struct exchange *exchange, const struct request *request, struct client_route route,
               struct ctr_error *error)
{
    struct text target = {0};
    int result = exchange_connect(exchange, error);

    if (result)
        return result;
    write_target(&target, request, route);
    result = exchange_send(exchange, target.data, error);
    text_release(&target);
    return result;
}

static int read_snapshot(const char *json, size_t size, struct ctr_snapshot *snapshot,
                         struct ctr_error *error)
{
    struct input input = {.path = "countd", .bytes = json, .size = size, .fd = -1};

    if (!size)
        return ctr_fail(error, EPROTO, "the answer is empty");
    return json_format.read(&input, snapshot, error) ? -EPROTO : 0;
}

/* Callers print an error as it is, so it must say where it came from. */
static int blame_countd(int result, struct ctr_error *error)
{
    if (result) {
        struct ctr_error cause = *error;

        ctr_error_format(error, "countd: %s", cause.text);
    }
    return result;
}

static int fetch(const struct request *request, struct client_route route,
                 struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    struct exchange exchange = {0};
    struct text body = {0};
    int result = ask(&exchange, request, route, error);

    if (!result)
        while ((result = exchange_read(&exchange, &body, error)) > 0)
            continue;
    exchange_close(&exchange);
    if (!result)
        result = read_snapshot(body.data, body.length, snapshot, error);
    text_release(&body);
    return blame_countd(result, error);
}

int client_present(const struct request *request, struct ctr_snapshot *snapshot,
                   struct ctr_error *error)
{
    return fetch(request, (struct client_route){REQUEST_PRESENT}, snapshot, error);
}

int client_window(const struct request *request, int64_t window, struct ctr_snapshot *snapshot,
                  struct ctr_error *error)
{
    return fetch(request, (struct client_route){REQUEST_INCREASE, {.window = window}}, snapshot,
                 error);
}

int client_totals(const struct request *request, int64_t ago, struct ctr_snapshot *snapshot,
                  struct ctr_error *error)
{
    return fetch(request, (struct client_route){REQUEST_TOTALS, {.ago = ago}}, snapshot, error);
}

/* A sample is a snapshot that starts with two keys of its own. */
static int visit_sample(const char *line, size_t length, history_visitor *visit, void *context,
                        struct ctr_error *error)
{
    static const char elapsed_key[] = "{\"elapsed\": ", gap_key[] = ", \"gap\": true";
    struct ctr_snapshot sample = {0};
    char *rest;

    if (strncmp(line, elapsed_key, strlen(elapsed_key)) != 0)
        return ctr_fail(error, EPROTO, "the answer is not a history");
    int64_t elapsed = strtoll(line + strlen(elapsed_key), &rest, 10);
    int result = read_snapshot(line, length, &sample, error);

    if (!result)
        visit(context, &sample, elapsed, !strncmp(rest, gap_key, strlen(gap_key)));
    ctr_snapshot_release(&sample);
    return result;
}

/* Takes the whole lines out of body, whose first bytes, up to searched, hold no newline. */
static int visit_samples(struct text *body, size_t searched, history_visitor *visit, void *context,
                         struct ctr_error *error)
{
    char *line = body->data, *end = body->data + body->length;
    int result = 0;

    for (char *next = line + searched; !result && (next = memchr(next, '\n', end - next));
         line = ++next) {
        *next = '\0';
        result = visit_sample(line, next - line, visit, context, error);
    }
    body->length = end - line;
    if (line != body->data)
        memmove(body->data, line, body->length + 1);
    return result;
}

int client_history(const struct request *request, int64_t window, history_visitor *visit,
                   void *context, struct ctr_error *error)
{
    struct exchange exchange = {0};
    struct text body = {0};
    int result =
        ask(&exchange, request, (struct client_route){REQUEST_HISTORY, {.window = window}}, error);

    for (size_t searched = 0; !result && (result = exchange_read(&exchange, &body, error)) > 0;
         searched = body.length)
        result = visit_samples(&body, searched, visit, context, error);
    exchange_close(&exchange);
    text_release(&body);
    return blame_countd(result, error);
}
