/* Sends a request to countd, and turns the reply into snapshots. */
#include "common/ask/client.h"

#include "common/ask/exchange.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/foreign/foreign.h"
#include "common/format/input/input.h"
#include "common/request/history.h"
#include "common/request/losses.h"
#include "common/request/parameters.h"
#include "read/find.h"
#include "snapshot/copy.h"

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
        must_succeed(ctr_snapshot_add_loss(
            lookup->warnings,
            &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = path, .detail = error->text}));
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
    sent.compact = true;
    request_add_target(&target, &sent);
    result = exchange_send(exchange, target.data, error);
    text_release(&target);
    return result ? blame_countd(result, error) : 0;
}

static int receive_snapshot(struct exchange *exchange, struct ctr_snapshot *snapshot,
                            struct ctr_error *error)
{
    struct text body = {0};
    int result;

    do
        result = exchange_read(exchange, &body, error);
    while (result > 0);
    struct input input = {.path = "countd", .bytes = body.data, .size = body.length, .fd = -1};

    if (!result && !body.length)
        result = ctr_fail(error, EPROTO, "the answer is empty");
    if (!result && json_format.read(&input, snapshot, error))
        result = -EPROTO;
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
    const struct request *request;
    struct ctr_snapshot told; /* countd tells of the whole range's losses at its first step */
    struct history_reader reader;
};

static int take_line(struct history_walk *walk, const char *line, size_t length,
                     struct ctr_error *error)
{
    const struct history_sample *sample = &walk->reader.sample;
    int result = history_read_line(&walk->reader, line, length, error);
    struct answer step = {0};

    if (result <= 0)
        return result;
    must_succeed(ctr_snapshot_copy_warnings(&walk->told, &sample->totals));
    answer_between(&step, &walk->reader.previous, &sample->totals, sample->elapsed);
    step.gap = sample->gap;
    if (step.increase.window) {
        must_succeed(ctr_snapshot_copy_losses(&step.increase, &walk->told));
        settle_losses(&step.increase, walk->request);
        must_succeed(ctr_snapshot_copy_warnings(walk->warnings, &step.increase));
    }
    step.present.loss_count = 0;
    must_succeed(ctr_snapshot_copy_warnings(walk->warnings, &step.present));
    walk->visit(walk->context, &step);
    answer_release(&step);
    return 0;
}

/* Takes the whole lines out of body, whose first bytes, up to searched, hold no newline. */
static int take_lines(struct history_walk *walk, struct text *body, size_t searched,
                      struct ctr_error *error)
{
    char *line = body->data, *end = body->data + body->length;
    char *newline = memchr(line + searched, '\n', body->length - searched);
    int result = 0;

    while (newline && !result) {
        *newline = '\0';
        result = take_line(walk, line, newline - line, error);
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
        result = take_lines(walk, &body, searched, error);
    }
    text_release(&body);
    return result ? blame_countd(result, error) : 0;
}

int client_history(struct request *request, struct period period, step_visitor *visit,
                   void *context, struct ctr_snapshot *warnings, struct ctr_error *error)
{
    struct exchange exchange = {0};
    struct history_walk walk = {visit, context, warnings, request};
    int result = send_request(&exchange, request, REQUEST_HISTORY, period, warnings, error);

    if (!result)
        result = receive_history(&exchange, &walk, error);
    exchange_close(&exchange);
    ctr_snapshot_release(&walk.told);
    history_reader_release(&walk.reader);
    return result;
}
