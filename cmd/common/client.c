/* Turns a query into one of countd's routes, and the answer into snapshots. */
#include "common/client.h"

#include "common/exchange.h"
#include "common/foreign/foreign.h"
#include "common/input/input.h"
#include "common/message.h"
#include "read/find.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct route {
    const char *path;
    const char *duration_key; /* the parameter that takes duration, unless that is 0 */
    int64_t duration;
};

static void add_parameter(struct text *target, const char *key, const char *value)
{
    text_add_char(target, strchr(target->data, '?') ? '&' : '?');
    text_add(target, key);
    text_add_char(target, '=');
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
        if ((*byte >= 'a' && *byte <= 'z') || strchr("0123456789._*", *byte))
            text_add_char(target, (char)*byte);
        else
            text_printf(target, "%%%02X", *byte);
    }
}

static void add_words(struct text *target, const char *key, const struct ctr_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        add_parameter(target, key, words->items[i]);
}

static void add_selectors(struct text *target, const char *key, const struct ctr_selectors *list)
{
    for (size_t i = 0; i < list->count; i++)
        add_parameter(target, key, list->items[i].text);
}

static void add_arena(void *target, const char *path, struct ctr_arena *arena,
                      const struct ctr_error *error)
{
    struct ctr_origin origin;
    struct ctr_error cause;

    if (arena && !ctr_arena_describe(arena, &origin, &cause))
        add_parameter(target, "arena", origin.arena);
    else
        warning("%s: %s", path, arena ? cause.text : error->text);
    if (arena)
        ctr_arena_close(arena);
}

static void add_foreign(void *target, const char *path)
{
    const char *slash = strrchr(path, '/');

    add_parameter(target, "arena", slash ? slash + 1 : path);
}

/* countd knows an arena's creator alone, so a worker's pid is looked up here. */
static void add_pid(struct text *target, pid_t pid, bool must_exist)
{
    size_t length = target->length;
    struct ctr_error error;
    int result = ctr_find_by_pid(pid, ctr_directory(), add_arena, target, &error);

    foreign_find(pid, add_foreign, target);
    if (target->length > length)
        return;
    if (result && must_exist)
        die("-p %d: %s", (int)pid, error.text);
    /* No arena has the empty name, whereas naming none would ask for all. */
    add_parameter(target, "arena", "");
}

static void write_target(struct text *target, const struct query *query, struct route route)
{
    /* A process that a command has found once may go on to exit. */
    static bool repeated;

    text_add(target, route.path);
    if (route.duration)
        text_printf(target, "?%s=%" PRId64 "ns", route.duration_key, route.duration);
    add_selectors(target, "select", &query->filter.selectors);
    add_selectors(target, "exclude", &query->filter.excluded);
    add_words(target, "program", &query->filter.programs);
    add_words(target, "label", &query->filter.labels);
    if (query->all)
        add_parameter(target, "all", "true");
    if (query->foreign)
        add_parameter(target, "foreign", "true");
    if (query->pids.count)
        ctr_arena_guard();
    for (size_t i = 0; i < query->pids.count; i++)
        add_pid(target, query->pids.items[i], !repeated);
    repeated = true;
}

static int ask(struct exchange *exchange, const struct query *query, struct route route,
               struct ctr_error *error)
{
    struct text target = {0};
    int result = exchange_connect(exchange, error);

    if (result)
        return result;
    write_target(&target, query, route);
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

static int fetch(const struct query *query, struct route route, struct ctr_snapshot *snapshot,
                 struct ctr_error *error)
{
    struct exchange exchange = {0};
    struct text body = {0};
    int result = ask(&exchange, query, route, error);

    if (!result)
        while ((result = exchange_read(&exchange, &body, error)) > 0)
            continue;
    exchange_close(&exchange);
    if (!result)
        result = read_snapshot(body.data, body.length, snapshot, error);
    text_release(&body);
    return blame_countd(result, error);
}

int client_present(const struct query *query, struct ctr_snapshot *snapshot,
                   struct ctr_error *error)
{
    return fetch(query, (struct route){"/v1/snapshot"}, snapshot, error);
}

int client_window(const struct query *query, int64_t window, struct ctr_snapshot *snapshot,
                  struct ctr_error *error)
{
    return fetch(query, (struct route){"/v1/increase", "window", window}, snapshot, error);
}

int client_totals(const struct query *query, int64_t ago, struct ctr_snapshot *snapshot,
                  struct ctr_error *error)
{
    return fetch(query, (struct route){"/v1/totals", "ago", ago}, snapshot, error);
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

int client_history(const struct query *query, int64_t window, history_visitor *visit, void *context,
                   struct ctr_error *error)
{
    struct exchange exchange = {0};
    struct text body = {0};
    int result = ask(&exchange, query, (struct route){"/v1/history", "window", window}, error);

    for (size_t searched = 0; !result && (result = exchange_read(&exchange, &body, error)) > 0;
         searched = body.length)
        result = visit_samples(&body, searched, visit, context, error);
    exchange_close(&exchange);
    text_release(&body);
    return blame_countd(result, error);
}
