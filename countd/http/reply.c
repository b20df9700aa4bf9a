/* Checks a request against its route, and has the body made here or in a worker. */
#include "http/reply.h"

#include "common/base/clock.h"
#include "common/format/json.h"
#include "http/accept.h"
#include "http/gzip.h"

#include <assert.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SLICE_TIME (2 * MILLISECOND)

/*
 * Going through this many bytes of series takes a few milliseconds, which is all that a sample may
 * be kept waiting. Each PASS_LENGTH bytes of parameters count as going through them again.
 */
#define SMALL_WORK (2 << 20)
#define PASS_LENGTH 64

/* What a worker counts as, in series: for being a process, and until it knows what it holds. */
#define WORKER_WEIGHT (MAX_HELD_SERIES / 16)
#define UNKNOWN_WEIGHT (MAX_HELD_SERIES / 2)

static void add_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

/* All of a worker's life. */
static _Noreturn void write_body(struct reply *reply)
{
    /* The pipe itself stays open, so that the parent sees its end only after progress is final. */
    int fd = dup(reply->worker->fd);
    FILE *output = must(reply->gzip ? gzip_open(fd) : fdopen(fd, "w"));
    struct worker_progress *progress = reply->worker->progress;
    struct text slice = {0};

    reply->route->open(&reply->body);
    for (bool more = true; more && !ferror(output);) {
        more = reply_add_slice(reply, &slice);
        progress->series = reply->body.snapshot.series_count + WORKER_WEIGHT;
        text_write(&slice, output);
    }
    progress->complete = !ferror(output) && !fclose(output);
    _exit(0);
}

/* A scrape is never small: it may compress, and looks up users' names, perhaps over a network. */
static bool needs_worker(const struct reply *reply, struct evhttp_request *request, size_t work)
{
    const char *parameters = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    size_t passes = 1 + (parameters ? strlen(parameters) : 0) / PASS_LENGTH;

    return reply->route->for_scraper || work > SMALL_WORK / passes;
}

static void start_body(struct reply *reply, struct evhttp_request *request, size_t work)
{
    if (needs_worker(reply, request, work))
        reply->worker = worker_start(reply->body.backend->sampler);
    if (!reply->worker) {
        /* If no process can be had, a late sample is better than no answer. */
        reply->gzip = false;
        reply->route->open(&reply->body);
    } else if (reply->worker->pid == 0) {
        write_body(reply);
    }
}

static void choose_scrape_format(struct reply *reply, struct evhttp_request *request)
{
    double protobuf = accept_quality(request, "Accept", "application/vnd.google.protobuf");

    reply->body.protobuf = reply->body.backend->settings.native_histograms && protobuf > 0 &&
                           protobuf >= accept_quality(request, "Accept", "text/plain");
    reply->gzip = have_gzip && accept_quality(request, "Accept-Encoding", "gzip") > 0;
    add_header(request, "Vary", "Accept, Accept-Encoding");
}

/* Returns the status. With any but 200, the reply's error says why. */
static int check_request(struct reply *reply, struct evhttp_request *request, bool tcp,
                         size_t *work)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    const char *parameters = evhttp_uri_get_query(uri);
    enum evhttp_cmd_type method = evhttp_request_get_command(request);
    struct query *query = &reply->body.query;

    reply->route = route_find(evhttp_uri_get_path(uri), tcp, &reply->error);
    if (!reply->route)
        return HTTP_NOTFOUND;
    if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD) {
        add_header(request, "Allow", "GET, HEAD");
        ctr_error_format(&reply->error, "the method must be GET or HEAD");
        return HTTP_BADMETHOD;
    }
    query->request.type = reply->route->type;
    query->for_scraper = reply->route->for_scraper;
    query->request.foreign = reply->route->for_scraper;
    if (query_string_parse(parameters, reply->route->take_parameter, &query->request,
                           &reply->error))
        return HTTP_BADREQUEST;
    if (reply->route->open &&
        answer_prepare(reply->body.backend->sampler, query, work, &reply->error))
        return HTTP_BADREQUEST;
    return HTTP_OK;
}

struct reply *reply_open(const struct backend *backend, struct evhttp_request *request,
                         const struct viewer *viewer)
{
    struct reply *reply = allocate(1, sizeof(*reply));
    size_t work = 0;

    reply->body.backend = backend;
    reply->body.query.viewer = viewer ? *viewer : (struct viewer){.uid = 0};
    reply->status = check_request(reply, request, !viewer, &work);
    if (reply->status != HTTP_OK) {
        add_header(request, "Content-Type", JSON_CONTENT_TYPE);
        return reply;
    }
    if (reply->route->for_scraper)
        choose_scrape_format(reply, request);
    if (reply->route->open && evhttp_request_get_command(request) == EVHTTP_REQ_GET)
        start_body(reply, request, work);
    add_header(request, "Content-Type",
               reply->body.protobuf ? PROMETHEUS_PROTOBUF_TYPE : reply->route->content_type);
    if (reply->gzip)
        add_header(request, "Content-Encoding", "gzip");
    return reply;
}

bool reply_add_slice(struct reply *reply, struct text *slice)
{
    int64_t deadline = monotonic_clock() + SLICE_TIME;

    assert(!slice->length);
    if (reply->status != HTTP_OK) {
        text_add_char(slice, '{');
        json_add_text(slice, "error", reply->error.text);
        text_add(slice, "}\n");
        return false;
    }
    while (reply->route->add_piece(slice, &reply->body))
        /* An empty slice is never sent, so the client would get no further turn. */
        if (slice->length >= SLICE_SIZE || (slice->length && monotonic_clock() >= deadline))
            return true;
    return false;
}

size_t reply_weight(const struct reply *reply)
{
    if (!reply)
        return 0;
    if (!reply->worker)
        return reply->body.snapshot.series_count;
    size_t series = reply->worker->progress->series;

    return series ? series : UNKNOWN_WEIGHT;
}

void reply_close(struct reply *reply)
{
    if (!reply)
        return;
    worker_stop(reply->worker);
    body_release(&reply->body);
    free(reply);
}
