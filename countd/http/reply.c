/* Has a question's body written, here or in a worker, and hands it out in slices. */
#include "http/reply.h"

#include "common/format/json.h"
#include "common/request/url.h"
#include "http/worker.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#ifdef HAVE_ZLIB
#include <zlib.h>
#endif

/* What a worker counts as, in series: for being a process, and until it knows what it holds. */
#define WORKER_WEIGHT (MAX_HELD_SERIES / 16)
#define UNKNOWN_WEIGHT (MAX_HELD_SERIES / 2)

struct reply {
    const char *content_type; /* if the status is 200 */
    bool has_body;            /* as one to HEAD has not */
    bool gzip;

    struct worker *worker; /* or NULL, and then these have it all: */
    int status;
    char *bytes;
    size_t size, sent;
};

#ifdef HAVE_ZLIB
static ssize_t write_gzip(void *file, const char *bytes, size_t size)
{
    return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_gzip(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}
#endif

static FILE *open_stream(int fd, bool gzip)
{
#ifdef HAVE_ZLIB
    /* Metrics repeat themselves so much that the quickest level does nearly as well as any. */
    if (gzip)
        return fopencookie(must(gzdopen(fd, "w1")), "w",
                           (cookie_io_functions_t){.write = write_gzip, .close = close_gzip});
#endif
    return fdopen(fd, "w");
}

static void write_body(const struct reply *reply, int status, struct question *question,
                       const struct ctr_error *error, FILE *body)
{
    struct text text = {0};

    if (!reply->has_body)
        return;
    if (status == HTTP_OK) {
        question_write_body(question, body);
        return;
    }
    text_add_char(&text, '{');
    json_add_text(&text, "error", error->text);
    text_add(&text, "}\n");
    text_write(&text, body);
    text_release(&text);
}

/* All of a worker's life. */
static _Noreturn void work(const struct reply *reply, struct question *question)
{
    static char buffer[SLICE_SIZE];
    struct worker_progress *progress = reply->worker->progress;
    struct ctr_error error;
    int status = question_answer(question, &error);
    bool gzip = reply->gzip && reply->has_body && status == HTTP_OK;
    /* The pipe itself stays open, so that the parent sees its end only after progress is final. */
    FILE *body = must(open_stream(dup(reply->worker->fd), gzip));

    setvbuf(body, buffer, _IOFBF, sizeof(buffer));
    progress->series = question_weight(question) + WORKER_WEIGHT;
    progress->status = status;
    write_body(reply, status, question, &error, body);
    progress->complete = !ferror(body) && !fclose(body);
    _exit(0);
}

/* Returns the status so far. */
static int start_worker(struct reply *reply, struct question *question, struct ctr_error *error)
{
#ifdef HAVE_ZLIB
    reply->gzip = question->wants_gzip;
#endif
    reply->worker = worker_start(question->backend->sampler);
    if (!reply->worker) {
        ctr_error_format(error, "cannot start a process for so large an answer: %s",
                         strerror(errno));
        return HTTP_SERVUNAVAIL;
    }
    if (reply->worker->pid == 0)
        work(reply, question);
    return HTTP_OK;
}

struct reply *reply_open(const struct backend *backend, struct evhttp_request *request,
                         const struct viewer *viewer)
{
    struct reply *reply = allocate(1, sizeof(*reply));
    struct question question = {backend};
    struct ctr_error error;

    reply->has_body = evhttp_request_get_command(request) != EVHTTP_REQ_HEAD;
    reply->status = question_read(&question, request, viewer, &error);
    reply->content_type = question.content_type;
    if (reply->status == HTTP_OK && question_is_small(&question))
        reply->status = question_answer(&question, &error);
    else if (reply->status == HTTP_OK)
        reply->status = start_worker(reply, &question, &error);
    if (!reply->worker) {
        FILE *body = must(open_memstream(&reply->bytes, &reply->size));

        write_body(reply, reply->status, &question, &error, body);
        must_succeed(fclose(body));
    }
    question_release(&question);
    return reply;
}

static enum slice_outcome read_worker(const struct worker *worker, struct evbuffer *slice)
{
    char bytes[SLICE_SIZE];
    ssize_t size = read(worker->fd, bytes, sizeof(bytes));

    if (size < 0)
        return SLICE_WAITING;
    if (size == 0)
        return worker->progress->complete ? SLICE_LAST : SLICE_LOST;
    must_succeed(evbuffer_add(slice, bytes, size));
    return SLICE_MORE;
}

enum slice_outcome reply_read(struct reply *reply, struct evbuffer *slice)
{
    if (reply->worker)
        return read_worker(reply->worker, slice);
    size_t size = MIN(reply->size - reply->sent, SLICE_SIZE);

    must_succeed(evbuffer_add(slice, reply->bytes + reply->sent, size));
    reply->sent += size;
    return reply->sent < reply->size ? SLICE_MORE : SLICE_LAST;
}

int reply_descriptor(const struct reply *reply)
{
    return reply->worker->fd;
}

int reply_set_headers(const struct reply *reply, struct evhttp_request *request,
                      const char **phrase)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    int status = reply->worker ? reply->worker->progress->status : reply->status;

    /* Prometheus shows the status line of a scrape that failed, and not the body. */
    *phrase = status == HTTP_FORBIDDEN_STATUS ? EXPOSE_ADVICE : NULL;
    evhttp_add_header(headers, "Server", SERVER_NAME);
    evhttp_add_header(headers, "Content-Type",
                      status == HTTP_OK ? reply->content_type : JSON_CONTENT_TYPE);
    if (status == HTTP_OK && reply->gzip)
        evhttp_add_header(headers, "Content-Encoding", "gzip");
    return status;
}

size_t reply_weight(const struct reply *reply)
{
    if (!reply)
        return 0;
    if (!reply->worker)
        return reply->size / BYTES_A_SERIES;
    size_t series = reply->worker->progress->series;

    return series ? series : UNKNOWN_WEIGHT;
}

void reply_close(struct reply *reply)
{
    if (!reply)
        return;
    worker_stop(reply->worker);
    free(reply->bytes);
    free(reply);
}
