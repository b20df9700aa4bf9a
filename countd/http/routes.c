/* One table of routes, and the bodies that they give. */
#include "http/routes.h"

#include "collect/sampler.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/json.h"
#include "common/format/prometheus.h"
#include "http/parameters.h"
#include "http/worker.h"
#include "snapshot/merge.h"

#include <event2/http.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JSON_CONTENT_TYPE "application/json"

/*
 * Going through this many bytes of series takes a few milliseconds, which is all that a sample may
 * be kept waiting. Each PASS_LENGTH bytes of parameters count as going through them again.
 */
#define SMALL_WORK (2 << 20)
#define PASS_LENGTH 64

/* What a worker counts as, in series: for being a process, and until it knows what it holds. */
#define WORKER_WEIGHT (MAX_HELD_SERIES / 16)
#define UNKNOWN_WEIGHT (MAX_HELD_SERIES / 2)

struct reply {
    const struct site *site;
    int status;
    bool (*add_piece)(struct text *text, struct reply *reply);
    struct query query;
    struct ctr_snapshot snapshot;
    size_t position; /* in the snapshot's JSON */
    struct history *history;
    struct exposition *exposition;
    struct worker *worker;
    struct ctr_error error;
};

struct route {
    const char *path;
    enum request_type type;
    bool takes_parameters;
    const char *content_type;
    void (*open)(struct reply *reply); /* or NULL */
    bool (*add_piece)(struct text *text, struct reply *reply);
};

static void open_snapshot(struct reply *reply)
{
    answer_snapshot(reply->site->sampler, &reply->query, &reply->snapshot);
}

static bool add_snapshot(struct text *text, struct reply *reply)
{
    return json_add_snapshot_piece(text, &reply->snapshot, &reply->position);
}

static void open_history(struct reply *reply)
{
    reply->history = history_open(reply->site->sampler, &reply->query);
}

/* A sample takes one line, and a snapshot's JSON has newlines only between its tokens. */
static bool add_on_one_line(struct text *text, struct reply *reply)
{
    size_t kept = text->length;
    bool more = add_snapshot(text, reply);

    for (size_t i = kept; i < text->length; i++)
        if (text->data[i] != '\n')
            text->data[kept++] = text->data[i];
    text->length = kept;
    return more;
}

/* The sample's own two keys come first, and a comma takes the place of the snapshot's brace. */
static bool start_sample(struct text *text, struct reply *reply)
{
    int64_t elapsed;
    bool gap;

    ctr_snapshot_release(&reply->snapshot);
    if (!history_next(reply->history, &reply->snapshot, &elapsed, &gap))
        return false;
    text_printf(text, "{\"elapsed\": %" PRId64 ", \"gap\": %s,", elapsed, gap ? "true" : "false");
    size_t brace = text->length;

    add_on_one_line(text, reply);
    text->data[brace] = ' ';
    return true;
}

static bool add_history(struct text *text, struct reply *reply)
{
    if (!reply->position)
        return start_sample(text, reply);
    if (!add_on_one_line(text, reply)) {
        text_add_char(text, '\n');
        reply->position = 0;
    }
    return true;
}

static bool add_status(struct text *text, struct reply *reply)
{
    struct status status;

    answer_status(reply->site->sampler, &reply->query.viewer, &status);
    text_add(text, "{\"format\": \"ctr-status\", \"version\": 1");
    json_add_time(text, "time", wall_clock());
    json_add_text(text, "release", PACKAGE_VERSION);
    json_add_value(text, "pid", getpid());
    json_add_value(text, "interval", status.interval);
    json_add_value(text, "arenas", status.arenas);
    json_add_value(text, "series", status.series);
    json_add_value(text, "history", status.history);
    json_add_value(text, "size", status.size);
    json_add_value(text, "used", status.used);
    json_add_value(text, "samples", status.samples);
    json_add_value(text, "missed", status.missed);
    text_printf(text, ", \"stored\": %s", status.stored ? "true" : "false");
    json_add_text(text, "listen", reply->site->address);
    text_add(text, "}\n");
    return false;
}

static void open_metrics(struct reply *reply)
{
    reply->query.request.foreign = true;
    open_snapshot(reply);
    reply->exposition = prometheus_prepare(&reply->snapshot);
}

static bool add_metrics(struct text *text, struct reply *reply)
{
    return prometheus_add_piece(text, reply->exposition);
}

static bool add_error(struct text *text, struct reply *reply)
{
    text_add(text, "{\"error\": ");
    text_add_json(text, reply->error.text);
    text_add(text, "}\n");
    return false;
}

/* The first is the only one that TCP has. */
static const struct route routes[] = {
    {"/metrics", REQUEST_TOTALS, false, PROMETHEUS_CONTENT_TYPE, open_metrics, add_metrics},
    {"/v1/status", REQUEST_PRESENT, false, JSON_CONTENT_TYPE, NULL, add_status},
    {"/v1/snapshot", REQUEST_PRESENT, true, JSON_CONTENT_TYPE, open_snapshot, add_snapshot},
    {"/v1/increase", REQUEST_INCREASE, true, JSON_CONTENT_TYPE, open_snapshot, add_snapshot},
    {"/v1/totals", REQUEST_TOTALS, true, JSON_CONTENT_TYPE, open_snapshot, add_snapshot},
    {"/v1/history", REQUEST_HISTORY, true, "application/x-ndjson", open_history, add_history},
};

static const struct route failure = {.content_type = JSON_CONTENT_TYPE, .add_piece = add_error};

static const struct route *find_route(const char *path, size_t count, struct ctr_error *error)
{
    struct text paths = {0};

    for (size_t i = 0; i < count; i++)
        if (path && !strcmp(path, routes[i].path))
            return &routes[i];
    for (size_t i = 0; i < count; i++)
        text_printf(&paths, "%s%s", i ? ", " : "", routes[i].path);
    ctr_error_format(error, "no such route; here countd serves %s", paths.data);
    text_release(&paths);
    return NULL;
}

static const char *parameters_of(struct evhttp_request *request)
{
    return evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
}

/* All of a worker's life. */
static _Noreturn void write_body(struct reply *reply, const struct route *route)
{
    FILE *output = must(fdopen(reply->worker->fd, "w"));
    struct progress *progress = reply->worker->progress;
    struct text text = {0};

    route->open(reply);
    for (bool more = true; more && !ferror(output);) {
        more = route->add_piece(&text, reply);
        progress->series = reply->snapshot.series_count + WORKER_WEIGHT;
        if (text.length >= SLICE_SIZE || !more)
            text_write(&text, output);
    }
    progress->whole = !fflush(output) && !ferror(output);
    _exit(0);
}

/* If no process can be had, a late sample is better than no answer. */
static void start_body(struct reply *reply, const struct route *route, const char *parameters,
                       size_t bytes)
{
    struct sampler *sampler = reply->site->sampler;

    if (bytes > SMALL_WORK / (1 + (parameters ? strlen(parameters) : 0) / PASS_LENGTH))
        reply->worker = worker_start(&sampler->discovery);
    if (!reply->worker)
        route->open(reply);
    else if (reply->worker->pid == 0)
        write_body(reply, route);
}

/* Returns the status. */
static int check_request(struct reply *reply, struct evhttp_request *request,
                         const struct route *route, size_t *work)
{
    if (!route)
        return HTTP_NOTFOUND;
    if (!(evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD))) {
        evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", "GET, HEAD");
        ctr_error_format(&reply->error, "the method must be GET or HEAD");
        return HTTP_BADMETHOD;
    }
    reply->query.request.type = route->type;
    if (parameters_parse(route->takes_parameters ? &reply->query.request : NULL,
                         parameters_of(request), &reply->error))
        return HTTP_BADREQUEST;
    if (route->open && answer_prepare(reply->site->sampler, &reply->query, work, &reply->error))
        return HTTP_BADREQUEST;
    return HTTP_OK;
}

struct reply *reply_open(const struct site *site, struct evhttp_request *request,
                         const struct viewer *viewer)
{
    struct reply *reply = allocate(1, sizeof(*reply));
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const struct route *route = find_route(path, viewer ? LENGTH(routes) : 1, &reply->error);

    size_t work = 0;

    reply->site = site;
    reply->query.viewer = viewer ? *viewer : (struct viewer){.uid = 0};
    reply->status = check_request(reply, request, route, &work);
    if (reply->status != HTTP_OK)
        route = &failure;
    if (route->open && evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        start_body(reply, route, parameters_of(request), work);
    reply->add_piece = route->add_piece;
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      route->content_type);
    return reply;
}

int reply_status(const struct reply *reply)
{
    return reply->status;
}

const struct worker *reply_worker(const struct reply *reply)
{
    return reply->worker;
}

bool reply_add_piece(struct text *text, struct reply *reply)
{
    return reply->add_piece(text, reply);
}

size_t reply_weight(const struct reply *reply)
{
    if (reply->worker)
        return reply->worker->progress->series ?: UNKNOWN_WEIGHT;
    return reply->snapshot.series_count;
}

void reply_close(struct reply *reply)
{
    if (!reply)
        return;
    worker_stop(reply->worker);
    history_close(reply->history);
    ctr_snapshot_release(&reply->snapshot);
    request_release(&reply->query.request);
    free(reply);
}
