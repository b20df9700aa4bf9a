/* The table of routes, the parameters that each takes, and the body that each gives. */
#include "http/routes.h"

#include "collect/sampler.h"
#include "common/base/clock.h"
#include "common/base/draft.h"
#include "common/format/json.h"
#include "common/format/prometheus.h"
#include "common/format/prometheus/protobuf.h"
#include "common/request/url.h"
#include "common/request/wire.h"
#include "snapshot/copy.h"

#include <assert.h>
#include <errno.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each selector is tried on every series, so their number bounds what one request can cost. */
#define MAX_PARAMETERS 1000

/*
 * Going through this many bytes of series takes a few milliseconds, which is all that a sample may
 * be kept waiting. Each PASS_LENGTH bytes to match count as going through them again.
 */
#define SMALL_WORK (2 << 20)
#define PASS_LENGTH 64

struct route {
    const char *path;
    enum route_audience {
        FOR_SCRAPERS, /* on TCP too */
        FOR_SCRIPTS,  /* documented in countd-http(7) */
        FOR_COMMANDS, /* of the same release, so it may change with any */
        FOR_STATUS,   /* it reads no series, and takes no parameter */
    } audience;
    enum request_type type;
    const char *content_type;
    void (*write)(struct question *question, FILE *body);
};

static void write_snapshot(struct question *question, FILE *body)
{
    print_snapshot_json(answer_values(&question->answer), body);
}

static void write_marks(struct question *question, FILE *body)
{
    print_snapshot_json(&question->answer.marks, body);
}

/* The warnings and losses of the whole range go with its first line. */
static void write_steps(struct question *question, FILE *body)
{
    struct history_writer writer = {body, question->query.request.compact};
    struct history_sample sample = {0};

    must_succeed(ctr_snapshot_copy_warnings(&sample.totals, &question->answer.increase));
    while (!ferror(body) && report_next_step(question->steps, &sample))
        history_write(&writer, &sample);
    ctr_snapshot_release(&sample.totals);
    ctr_snapshot_release(&writer.previous);
}

static void write_whole_answer(struct question *question, FILE *body)
{
    answer_write(&question->answer, body);
    if (question->store) {
        fputc('\n', body);
        copy_rest(question->store, body);
    }
    if (question->store || !question->steps)
        return;
    answer_release(&question->answer);
    question->query.request.compact = true;
    write_steps(question, body);
}

static void write_status(struct question *question, FILE *body)
{
    struct text text = {0};
    struct status status;

    live_status(question->backend->sampler, &question->query.viewer, &status);
    text_add(&text, "{\"format\": \"ctr-status\", \"version\": 1");
    json_add_time(&text, "time", wall_clock());
    json_add_text(&text, "release", PACKAGE_VERSION);
    json_add_value(&text, "pid", getpid());
    json_add_value(&text, "interval", status.interval);
    json_add_value(&text, "arenas", status.arenas);
    json_add_value(&text, "series", status.series);
    json_add_value(&text, "history", status.history);
    json_add_value(&text, "size", status.size);
    json_add_value(&text, "used", status.used);
    json_add_value(&text, "samples", status.samples);
    json_add_value(&text, "missed", status.missed);
    json_add_bool(&text, "stored", status.stored);
    json_add_value(&text, "stale", status.stale);
    json_add_value(&text, "memory", status.memory);
    json_add_value(&text, "memory_limit", status.memory_limit);
    text_add(&text, ", \"tiers\": [");
    for (size_t i = 0; i < LENGTH(status.tiers); i++) {
        text_add(&text, i ? ", {" : "{");
        json_add_value(&text, "step", status.tiers[i].step);
        json_add_value(&text, "reach", status.tiers[i].reach);
        text_add_char(&text, '}');
    }
    text_add_char(&text, ']');
    json_add_text(&text, "listen", question->backend->tcp_address);
    text_add(&text, "}\n");
    text_write(&text, body);
    text_release(&text);
}

static void write_metrics(struct question *question, FILE *body)
{
    struct exposition_options options = {.buckets = question->backend->settings.buckets,
                                         .health = true};
    struct text text = {0};

    if (!strcmp(question->content_type, PROMETHEUS_PROTOBUF_TYPE))
        options.protobuf = protobuf_add_family;
    struct exposition *exposition = prometheus_prepare(&question->answer.present, options);

    while (prometheus_add_piece(&text, exposition))
        text_write(&text, body);
    text_write(&text, body);
    text_release(&text);
}

static void write_forgotten(struct question *question, FILE *body)
{
    text_write(&question->forgotten, body);
}

static const struct route routes[] = {
    {"/metrics", FOR_SCRAPERS, REQUEST_TOTALS, PROMETHEUS_TEXT_TYPE, write_metrics},
    {"/v1/status", FOR_STATUS, REQUEST_PRESENT, JSON_CONTENT_TYPE, write_status},
    {"/v1/snapshot", FOR_SCRIPTS, REQUEST_PRESENT, JSON_CONTENT_TYPE, write_snapshot},
    {"/v1/increase", FOR_SCRIPTS, REQUEST_INCREASE, JSON_CONTENT_TYPE, write_snapshot},
    {"/v1/totals", FOR_SCRIPTS, REQUEST_TOTALS, JSON_CONTENT_TYPE, write_snapshot},
    {"/v1/history", FOR_SCRIPTS, REQUEST_HISTORY, "application/x-ndjson", write_steps},
    {"/v1/marks", FOR_SCRIPTS, REQUEST_MARKS, JSON_CONTENT_TYPE, write_marks},
    {FORGET_ROUTE, FOR_COMMANDS, REQUEST_TOTALS, "text/plain", write_forgotten},
    {ANSWER_ROUTE, FOR_COMMANDS, REQUEST_PRESENT, "text/plain", write_whole_answer},
};

/* NULL, with an error that lists the routes, if a client of that kind has none at that path. */
static const struct route *find_route(const char *path, bool tcp, struct ctr_error *error)
{
    const struct route *found = NULL;
    struct text served = {0};

    for (const struct route *route = routes; route < routes + LENGTH(routes); route++) {
        if (tcp && route->audience != FOR_SCRAPERS)
            continue;
        if (path && !strcmp(path, route->path))
            found = route;
        if (route->audience != FOR_COMMANDS)
            text_printf(&served, "%s%s", served.length ? ", " : "", route->path);
    }
    if (!found)
        ctr_error_format(error, "no such route; here countd serves %s", served.data);
    text_release(&served);
    return found;
}

static bool forgets(const struct route *route)
{
    return route->write == write_forgotten;
}

/* Whether question_read() leaves nothing to work out. */
static bool needs_no_answer(const struct route *route)
{
    return route->audience == FOR_STATUS || forgets(route);
}

/* Scrapers and proxies add parameters of their own, such as module and target. */
static bool filters_a_scrape(const char *key)
{
    return !strcmp(key, "select") || !strcmp(key, "exclude") || !strcmp(key, "program");
}

static int take_pair(struct question *question, char *pair, struct ctr_error *error)
{
    enum route_audience audience = question->route->audience;
    const char *key = strsep(&pair, "=");

    if (audience == FOR_SCRAPERS && !filters_a_scrape(key))
        return 0;
    if (audience == FOR_STATUS)
        return url_refuse_parameter(key, error);
    char *value = must(evhttp_uridecode(pair ? pair : "", true, NULL));
    int result =
        url_take_parameter(&question->query.request, audience == FOR_COMMANDS, key, value, error);

    free(value);
    return result;
}

/* evhttp_parse_query_str() would refuse the whole string for a bare key, which /metrics ignores. */
static int take_parameters(struct question *question, const char *parameters,
                           struct ctr_error *error)
{
    size_t count = 0;
    int result = 0;

    if (strstr(parameters, "%00"))
        return ctr_fail(error, EINVAL, "a parameter holds a NUL");
    char *copy = must(strdup(parameters)), *rest;

    for (char *pair = strtok_r(copy, "&", &rest); pair && !result;
         pair = strtok_r(NULL, "&", &rest)) {
        count++;
        if (count > MAX_PARAMETERS)
            result = ctr_fail(error, E2BIG, "more than %d parameters", MAX_PARAMETERS);
        else
            result = take_pair(question, pair, error);
    }
    free(copy);
    return result;
}

/* Reads one choice of a list such as "text/plain;version=0.0.4;q=0.5, gzip". */
static double quality_of_choice(char *choice, const char *name)
{
    const char *parting = "; \t";
    char *rest;
    const char *word = strtok_r(choice, parting, &rest);

    if (!word || strcasecmp(word, name) != 0)
        return 0;
    while ((word = strtok_r(NULL, parting, &rest)))
        if (!strncasecmp(word, "q=", 2))
            return strtod(word + 2, NULL);
    return 1;
}

/*
 * How much the client wants a media type or a coding: the highest q that the header gives it, from
 * 0 to 1. It is 0 unless the header has that very name, so a wildcard asks for nothing special.
 */
static double accept_quality(struct evhttp_request *request, const char *header, const char *name)
{
    const char *list = evhttp_find_header(evhttp_request_get_input_headers(request), header);
    char *copy = must(strdup(list ? list : ""));
    double best = 0;

    for (char *rest = copy; rest;) {
        double quality = quality_of_choice(strsep(&rest, ","), name);

        if (quality > best)
            best = quality;
    }
    free(copy);
    return best;
}

static void prepare_scrape(struct question *question, struct evhttp_request *request)
{
    double protobuf = accept_quality(request, "Accept", "application/vnd.google.protobuf");

    question->query.for_scraper = true;
    question->query.request.foreign = true;
    if (question->backend->settings.native_histograms && protobuf > 0 &&
        protobuf >= accept_quality(request, "Accept", "text/plain"))
        question->content_type = PROMETHEUS_PROTOBUF_TYPE;
    question->wants_gzip = accept_quality(request, "Accept-Encoding", "gzip") > 0;
    evhttp_add_header(evhttp_request_get_output_headers(request), "Vary",
                      "Accept, Accept-Encoding");
}

int question_read(struct question *question, struct evhttp_request *request,
                  const struct viewer *viewer, struct ctr_error *error)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    const char *parameters = evhttp_uri_get_query(uri);
    enum evhttp_cmd_type method = evhttp_request_get_command(request);
    const struct route *route = find_route(evhttp_uri_get_path(uri), !viewer, error);

    if (!route)
        return HTTP_NOTFOUND;
    if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD &&
        !(method == EVHTTP_REQ_POST && forgets(route))) {
        evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", "GET, HEAD");
        ctr_error_format(error, "the method must be GET or HEAD");
        return HTTP_BADMETHOD;
    }
    if (viewer) {
        question->query.viewer = *viewer;
    } else if (!find_tcp_viewer(&question->backend->settings, &question->query.viewer)) {
        ctr_error_format(error, "%s", EXPOSE_ADVICE);
        return HTTP_FORBIDDEN_STATUS;
    }
    question->route = route;
    question->content_type = route->content_type;
    question->query.request.type = route->type;
    if (route->audience == FOR_SCRAPERS)
        prepare_scrape(question, request);
    if (parameters && take_parameters(question, parameters, error))
        return HTTP_BADREQUEST;
    if (route->audience != FOR_STATUS)
        live_refresh(question->backend->sampler, &question->query);
    if (forgets(route) && live_forget(question->backend->sampler, &question->query,
                                      method != EVHTTP_REQ_POST, &question->forgotten, error))
        return HTTP_BADREQUEST;
    return HTTP_OK;
}

bool question_is_small(const struct question *question)
{
    const struct query *query = &question->query;
    size_t passes = 1 + request_bytes_to_match(&query->request) / PASS_LENGTH;

    if (needs_no_answer(question->route))
        return true;
    /* A scrape may compress, and looks up users' names, perhaps over a network. */
    if (query->for_scraper)
        return false;
    /* A history has no bound on its length, and a zone would become that of all of countd. */
    if (query->request.type == REQUEST_HISTORY || query->request.zone)
        return false;
    return live_fits(question->backend->sampler, query, SMALL_WORK / passes);
}

int question_answer(struct question *question, struct ctr_error *error)
{
    struct sampler *sampler = question->backend->sampler;
    const struct request *request = &question->query.request;
    bool saves = request->type == REQUEST_HISTORY && request->as_store;

    assert(question->route);
    if (question->route->audience == FOR_STATUS)
        return HTTP_OK;
    if (request->zone)
        url_enter_zone(request->zone);
    if (saves)
        live_sample_pending(sampler);
    if (live_answer(sampler, &question->query, &question->answer, &question->steps, error))
        return HTTP_BADREQUEST;
    if (!saves)
        return HTTP_OK;
    question->store = live_make_store(sampler, &question->query, error);
    return question->store ? HTTP_OK : HTTP_SERVUNAVAIL;
}

size_t question_weight(const struct question *question)
{
    size_t series = report_step_width(question->steps);

    if (question->store)
        series += question->backend->sampler->ledger.store.archive.size / BYTES_A_SERIES;
    for (enum answer_part part = 0; part < ANSWER_PARTS; part++)
        series += answer_part(&question->answer, part)->series_count;
    return series * (1 + question->answer.earlier.count);
}

void question_write_body(struct question *question, FILE *body)
{
    question->route->write(question, body);
}

void question_release(struct question *question)
{
    if (question->store)
        fclose(question->store);
    report_steps_close(question->steps);
    text_release(&question->forgotten);
    answer_release(&question->answer);
    request_release(&question->query.request);
}
