/* Sends a request to countd, and turns the reply into snapshots. */
#include "common/query/client.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/foreign/foreign.h"
#include "common/format/input/input.h"
#include "common/query/exchange.h"
#include "common/query/parameters.h"
#include "read/find.h"
#include "snapshot/copy.h"
#include "snapshot/sort.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The search for one process's arenas. */
struct arena_lookup {
    struct request *request;
    struct ctr_snapshot *warnings;
    bool found;
};

static void add_arena_name(void *context, const char *path)
{
    struct arena_lookup *lookup = context;

    lookup->found = true;
    request_add_arena(lookup->request, basename(path));
}

static void add_arena(void *context, const char *path, struct ctr_arena *arena,
                      const struct ctr_error *error)
{
    struct arena_lookup *lookup = context;

    if (arena)
        add_arena_name(lookup, path);
    else
        must_succeed(ctr_snapshot_warn(lookup->warnings, true, "%s: %s", path, error->text));
    ctr_arena_close(arena);
}

static int look_up_pids(struct request *request, struct ctr_snapshot *warnings,
                        struct ctr_error *error)
{
    bool first_time = !request->arenas.count;

    each_item(pid, request->pids) {
        struct arena_lookup lookup = {request, warnings};
        struct ctr_error cause;

        ctr_arena_guard();
        int result = ctr_find_by_pid(pid, ctr_directory(), add_arena, &lookup, &cause);

        foreign_find(pid, add_arena_name, &lookup);
        if (result && !lookup.found && first_time)
            return ctr_fail(error, EINVAL, "-p %d: %s", (int)pid, cause.text);
        /* No arena has the empty name, whereas naming none would ask for all. */
        if (!lookup.found)
            request_add_arena(request, "");
    }
    return 0;
}

static int blame_countd(int result, struct ctr_error *error)
{
    struct ctr_error cause = *error;

    return ctr_fail(error, -result, "countd: %s", cause.text);
}

/* Sends the request, and reads the reply up to its body. Close the exchange whatever the result. */
static int send_request(struct exchange *exchange, struct request *request, enum request_type type,
                        struct period period, struct ctr_snapshot *warnings,
                        struct ctr_error *error)
{
    int result = exchange_connect(exchange, warnings, error);

    if (result)
        return blame_countd(result, error);
    result = look_up_pids(request, warnings, error);
    if (result)
        return result;
    struct request sent = *request;
    struct text target = {0};

    sent.type = type;
    sent.period = period;
    request_add_target(&target, &sent);
    result = exchange_send(exchange, target.data, error);
    text_release(&target);
    return result ? blame_countd(result, error) : 0;
}

static int read_snapshot(const char *json, size_t size, struct ctr_snapshot *snapshot,
                         struct ctr_error *error)
{
    struct input input = {.path = "countd", .bytes = json, .size = size, .fd = -1};

    if (!size)
        return ctr_fail(error, EPROTO, "the answer is empty");
    return json_format.read(&input, snapshot, error) ? -EPROTO : 0;
}

static int receive_snapshot(struct exchange *exchange, struct ctr_snapshot *snapshot,
                            struct ctr_error *error)
{
    struct text body = {0};
    int result;

    do
        result = exchange_read(exchange, &body, error);
    while (result > 0);
    if (!result)
        result = read_snapshot(body.data, body.length, snapshot, error);
    text_release(&body);
    return result ? blame_countd(result, error) : 0;
}

int client_snapshot(struct request *request, enum request_type type, struct period period,
                    struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    struct exchange exchange = {0};
    int result = send_request(&exchange, request, type, period, snapshot, error);

    if (!result)
        result = receive_snapshot(&exchange, snapshot, error);
    exchange_close(&exchange);
    return result;
}

struct history_walk {
    step_visitor *visit;
    void *context;
    struct ctr_snapshot *warnings;
    struct ctr_snapshot previous;
};

/* A sample is a snapshot that starts with two keys of its own. */
static int visit_sample(struct history_walk *walk, const char *line, size_t length,
                        struct ctr_error *error)
{
    static const char elapsed_key[] = "{\"elapsed\": ", gap_key[] = ", \"gap\": true";
    struct ctr_snapshot sample = {0};
    struct answer step = {0};
    char *rest;

    if (strncmp(line, elapsed_key, strlen(elapsed_key)) != 0)
        return ctr_fail(error, EPROTO, "the answer is not a history");
    int64_t elapsed = strtoll(line + strlen(elapsed_key), &rest, 10);
    int result = read_snapshot(line, length, &sample, error);

    if (!result) {
        ctr_snapshot_sort(&sample);
        must_succeed(ctr_snapshot_copy_warnings(walk->warnings, &sample));
        answer_between(&step, &walk->previous, &sample, elapsed);
        step.gap = !strncmp(rest, gap_key, strlen(gap_key));
        walk->visit(walk->context, &step);
        answer_release(&step);
    }
    ctr_snapshot_release(&walk->previous);
    walk->previous = sample;
    return result;
}

/* Takes the whole lines out of body, whose first bytes, up to searched, hold no newline. */
static int visit_samples(struct history_walk *walk, struct text *body, size_t searched,
                         struct ctr_error *error)
{
    char *line = body->data, *end = body->data + body->length;
    char *newline = memchr(line + searched, '\n', body->length - searched);
    int result = 0;

    while (newline && !result) {
        *newline = '\0';
        result = visit_sample(walk, line, newline - line, error);
        line = newline + 1;
        newline = memchr(line, '\n', end - line);
    }
    body->length = end - line;
    if (line != body->data)
        memmove(body->data, line, body->length + 1);
    return result;
}

static int receive_history(struct exchange *exchange, struct history_walk *walk,
                           struct ctr_error *error)
{
    struct text body = {0};
    int result = 0;

    while (!result) {
        size_t searched = body.length;

        result = exchange_read(exchange, &body, error);
        if (result <= 0)
            break;
        result = visit_samples(walk, &body, searched, error);
    }
    text_release(&body);
    return result ? blame_countd(result, error) : 0;
}

int client_history(struct request *request, struct period period, step_visitor *visit,
                   void *context, struct ctr_snapshot *warnings, struct ctr_error *error)
{
    struct exchange exchange = {0};
    struct history_walk walk = {visit, context, warnings};
    int result = send_request(&exchange, request, REQUEST_HISTORY, period, warnings, error);

    if (!result)
        result = receive_history(&exchange, &walk, error);
    exchange_close(&exchange);
    ctr_snapshot_release(&walk.previous);
    return result;
}
