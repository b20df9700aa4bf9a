/* The table of routes, and the bodies that they give. */
#include "http/routes.h"

#include "common/base/clock.h"
#include "common/format/json.h"
#include "common/format/prometheus/protobuf.h"
#include "common/request/history.h"
#include "common/request/parameters.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void open_snapshot(struct body *body)
{
    answer_snapshot(body->backend->sampler, &body->query, &body->snapshot);
}

static bool add_snapshot(struct text *text, struct body *body)
{
    return json_add_snapshot_piece(text, &body->snapshot, &body->position);
}

static void open_history(struct body *body)
{
    body->history = history_open(body->backend->sampler, &body->query);
}

static bool add_compact_history(struct text *text, struct body *body)
{
    struct history_sample sample = {0};

    if (!history_next(body->history, &sample.totals, &sample.elapsed, &sample.gap))
        return false;
    history_write(text, &sample, &body->snapshot);
    return true;
}

/* Each sample is a line: a snapshot that starts with two keys of its own. */
static bool add_whole_history(struct text *text, struct body *body)
{
    int64_t elapsed;
    bool gap;

    if (!body->position) {
        ctr_snapshot_release(&body->snapshot);
        if (!history_next(body->history, &body->snapshot, &elapsed, &gap))
            return false;
        text_add_char(text, '{');
        json_add_value(text, "elapsed", elapsed);
        json_add_bool(text, "gap", gap);
    }
    if (!json_add_snapshot_line_piece(text, &body->snapshot, &body->position))
        body->position = 0;
    return true;
}

static bool add_history(struct text *text, struct body *body)
{
    if (body->query.request.compact)
        return add_compact_history(text, body);
    return add_whole_history(text, body);
}

static bool add_status(struct text *text, struct body *body)
{
    struct status status;

    answer_status(body->backend->sampler, &body->query.viewer, &status);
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
    json_add_bool(text, "stored", status.stored);
    json_add_value(text, "stale", status.stale);
    json_add_value(text, "memory", status.memory);
    json_add_value(text, "memory_limit", status.memory_limit);
    text_add(text, ", \"tiers\": [");
    for (size_t i = 0; i < LENGTH(status.tiers); i++) {
        text_add(text, i ? ", {" : "{");
        json_add_value(text, "step", status.tiers[i].step);
        json_add_value(text, "reach", status.tiers[i].reach);
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
    json_add_text(text, "listen", body->backend->tcp_address);
    text_add(text, "}\n");
    return false;
}

static void open_metrics(struct body *body)
{
    struct exposition_options options = {.buckets = body->backend->settings.buckets,
                                         .health = true,
                                         .protobuf = body->protobuf ? protobuf_add_family : NULL};

    open_snapshot(body);
    body->exposition = prometheus_prepare(&body->snapshot, options);
}

static bool add_metrics(struct text *text, struct body *body)
{
    return prometheus_add_piece(text, body->exposition);
}

static int refuse_parameter(struct request *request, const char *key, const char *value,
                            struct ctr_error *error)
{
    return ctr_fail(error, EINVAL, "%.100s: not a parameter of this route; see countd-http(7)",
                    key);
}

/* Scrapers and proxies add parameters of their own, such as module and target. */
static int take_scrape_parameter(struct request *request, const char *key, const char *value,
                                 struct ctr_error *error)
{
    bool known = !strcmp(key, "select") || !strcmp(key, "exclude") || !strcmp(key, "program");

    return known ? request_take_parameter(request, key, value, error) : 0;
}

static const struct route routes[] = {
    {"/metrics", REQUEST_TOTALS, take_scrape_parameter, PROMETHEUS_TEXT_TYPE, open_metrics,
     add_metrics, .for_scraper = true},
    {"/v1/status", REQUEST_PRESENT, refuse_parameter, JSON_CONTENT_TYPE, NULL, add_status},
    {NULL, REQUEST_PRESENT, request_take_parameter, JSON_CONTENT_TYPE, open_snapshot, add_snapshot},
    {NULL, REQUEST_INCREASE, request_take_parameter, JSON_CONTENT_TYPE, open_snapshot,
     add_snapshot},
    {NULL, REQUEST_TOTALS, request_take_parameter, JSON_CONTENT_TYPE, open_snapshot, add_snapshot},
    {NULL, REQUEST_HISTORY, request_take_parameter, "application/x-ndjson", open_history,
     add_history},
    {NULL, REQUEST_MARKS, request_take_parameter, JSON_CONTENT_TYPE, open_snapshot, add_snapshot},
};

const struct route *route_find(const char *path, bool tcp, struct ctr_error *error)
{
    const struct route *found = NULL;
    struct text served = {0};

    for (const struct route *route = routes; route < routes + LENGTH(routes); route++) {
        const char *its_path = route->path ? route->path : request_route(route->type);

        if (tcp && !route->for_scraper)
            continue;
        if (path && !strcmp(path, its_path))
            found = route;
        text_add(&served, served.length ? ", " : "");
        text_add(&served, its_path);
    }
    if (!found)
        ctr_error_format(error, "no such route; here countd serves %s", served.data);
    text_release(&served);
    return found;
}

void body_release(struct body *body)
{
    history_close(body->history);
    ctr_snapshot_release(&body->snapshot);
    request_release(&body->query.request);
}
