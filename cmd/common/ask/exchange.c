/* Finds countd, and speaks as much HTTP as its replies need. */
#include "common/ask/exchange.h"

#include "common/base/socket.h"
#include "common/format/foreign/foreign.h"
#include "common/request/url.h"
#include "format/lifetime.h"
#include "read/find.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long countd may be silent, with no sign of life. */
#define PATIENCE_SECONDS 5
#define LINE_SIZE 256

/*
 * Anyone can put a socket in /dev/shm. Another user's counts as absent, so that it cannot break a
 * script.
 */
static bool is_trusted(const char *path, uid_t uid, struct ctr_snapshot *notes)
{
    if (uid == 0 || uid == geteuid())
        return true;
    must_succeed(ctr_snapshot_warn(
        notes, "%s: ignored, as it belongs to user %u, not to you or root", path, (unsigned)uid));
    return false;
}

static int connect_if_trusted(struct exchange *exchange, const char *path,
                              struct ctr_snapshot *notes)
{
    struct stat status;
    struct ucred peer;

    /* The file's owner comes first, because another user's socket could keep us waiting. */
    if (lstat(path, &status) || !is_trusted(path, status.st_uid, notes))
        return -ESRCH;
    int fd = socket_connect(path, PATIENCE_SECONDS * SECOND);

    if (fd < 0)
        return fd == -ECONNREFUSED || fd == -ENOENT ? -ESRCH : fd;
    if (socket_peer(fd, &peer) || !is_trusted(path, peer.uid, notes)) {
        close(fd);
        return -ESRCH;
    }
    exchange->fd = fd;
    exchange->owner = peer.uid;
    return 0;
}

static int explain_failure(int failure, struct ctr_error *error)
{
    if (failure == -EAGAIN)
        return ctr_fail(error, ETIMEDOUT, "countd: no answer in %d seconds; is it stopped?",
                        PATIENCE_SECONDS);
    if (failure == -EPIPE || failure == -ECONNRESET)
        return ctr_fail(error, ECONNRESET,
                        "countd: the connection closed before the answer was whole");
    if (failure == -EPROTO)
        return ctr_fail(error, EPROTO, "countd: the answer is not HTTP");
    return ctr_fail(error, EIO, "countd: %s", strerror(-failure));
}

static int connect_to(struct exchange *exchange, uid_t uid, struct ctr_snapshot *notes,
                      struct ctr_error *error)
{
    char *path = socket_path(uid);
    int result = connect_if_trusted(exchange, path, notes);

    if (result == -EAGAIN)
        result = explain_failure(result, error);
    else if (result)
        ctr_error_format(error, "countd: %s: %s", path,
                         result == -ESRCH ? "not running" : strerror(-result));
    free(path);
    return result;
}

/* A user's own countd comes before root's. */
static int connect_to_countd(struct exchange *exchange, struct ctr_snapshot *notes,
                             struct ctr_error *error)
{
    if (!chosen_socket() && !*ctr_directory())
        return ctr_fail(error, ESRCH, "countd: CTR_DIR is empty");
    int result = connect_to(exchange, geteuid(), notes, error);

    if (result == -ESRCH && geteuid() != 0 && !chosen_socket())
        return connect_to(exchange, 0, notes, error);
    return result;
}

/* Whether countd has touched its heartbeat since the last call. It does so each second. */
static bool has_beaten(struct exchange *exchange)
{
    char *path = allocate(strlen(ctr_directory()) + CTR_HEARTBEAT_NAME_SIZE, 1);
    struct timespec last = exchange->beat;
    struct stat status;

    ctr_heartbeat_path(path, ctr_directory(), exchange->owner);
    if (!lstat(path, &status) && ctr_heartbeat_is_genuine(&status, exchange->owner))
        exchange->beat = status.st_mtim;
    free(path);
    return exchange->beat.tv_sec != last.tv_sec || exchange->beat.tv_nsec != last.tv_nsec;
}

/* A question may wait long for its turn behind others. That is no failure while countd is well. */
static ssize_t read_socket(void *cookie, char *bytes, size_t size)
{
    struct exchange *exchange = cookie;

    while (!exchange->failure) {
        ssize_t got = read(exchange->fd, bytes, size);
        int code = errno;

        if (got > 0)
            return got;
        if (got == 0)
            exchange->failure = -ECONNRESET;
        else if (code != EINTR && (code != EAGAIN || !has_beaten(exchange)))
            exchange->failure = -code;
    }
    return 0;
}

/* Gives an empty line once the connection has failed. */
static void read_line(struct exchange *exchange, char line[LINE_SIZE])
{
    if (!fgets(line, LINE_SIZE, exchange->reply) || !strchr(line, '\n')) {
        if (!exchange->failure)
            exchange->failure = -EPROTO;
        *line = '\0';
    }
    line[strcspn(line, "\r\n")] = '\0';
}

/* The line that gives a chunk's size comes after the empty one that ends the chunk before. */
static void start_chunk(struct exchange *exchange)
{
    char line[LINE_SIZE], *end;

    read_line(exchange, line);
    if (!*line)
        read_line(exchange, line);
    exchange->left = strtoul(line, &end, 16);
    if (end == line && !exchange->failure)
        exchange->failure = -EPROTO;
}

static ssize_t read_body(void *cookie, char *bytes, size_t size)
{
    struct exchange *exchange = cookie;

    if (!exchange->left && exchange->is_chunked && !exchange->has_ended)
        start_chunk(exchange);
    exchange->has_ended = !exchange->left;
    size_t got = fread(bytes, 1, MIN(size, exchange->left), exchange->reply);

    exchange->left -= got;
    return (ssize_t)got;
}

/* Returns the status, if the connection has not failed. */
static int read_head(struct exchange *exchange)
{
    char line[LINE_SIZE];

    read_line(exchange, line);
    if (strncmp(line, "HTTP/1.1 ", 9) != 0) {
        if (!exchange->failure)
            exchange->failure = -EPROTO;
        return 0;
    }
    int status = (int)strtol(line + 9, NULL, 10);

    for (read_line(exchange, line); *line; read_line(exchange, line)) {
        if (!strcasecmp(line, "Transfer-Encoding: chunked"))
            exchange->is_chunked = true;
        else if (!strncasecmp(line, "Content-Length:", 15))
            exchange->left = strtoul(line + 15, NULL, 10);
        else if (!strcmp(line, "Server: " SERVER_NAME))
            exchange->is_our_release = true;
    }
    return status;
}

static int explain_refusal(struct exchange *exchange, int status, struct ctr_error *error)
{
    json_t *object = json_loadf(exchange->body, 0, NULL);
    const char *cause = json_string_value(json_object_get(object, "error"));

    if (cause)
        ctr_error_format(error, "countd: %s", cause);
    else
        ctr_error_format(error, "countd: the answer has HTTP status %d", status);
    json_decref(object);
    return status == 400 ? -EINVAL : -EPROTO;
}

/* The search for one process's arenas. */
struct arena_lookup {
    struct request *request;
    struct ctr_snapshot *notes;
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
            lookup->notes,
            &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = path, .detail = error->text}));
    ctr_arena_close(arena);
}

static int look_up_pids(struct request *request, struct ctr_snapshot *notes,
                        struct ctr_error *error)
{
    bool first_time = !request->arenas.count;

    each_item(pid, request->pids) {
        struct arena_lookup lookup = {request, notes};
        struct ctr_error cause;

        ctr_arena_guard();
        int result = ctr_find_by_pid(pid, ctr_directory(), add_arena, &lookup, &cause);

        foreign_find(pid, add_arena_name, &lookup);
        /* countd has removed the arena of a process that exited, but may have its past. */
        if (result == -ESRCH && !lookup.found && first_time && request->type != REQUEST_PRESENT) {
            char *name = format_text(ARENA_OF_PID "%d", (int)pid);

            request_add_arena(request, name);
            free(name);
            continue;
        }
        if (result && !lookup.found && first_time)
            return ctr_fail(error, EINVAL, "-p %d: %s", (int)pid, cause.text);
        /* No arena has the empty name, whereas naming none would ask for all. */
        if (!lookup.found)
            request_add_arena(request, "");
    }
    return 0;
}

static int send_request(struct exchange *exchange, const char *method, const char *route,
                        const struct request *request, struct ctr_error *error)
{
    struct text url = {0};

    url_add_request(&url, route, request);
    char *head = format_text("%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n",
                             method, url.data);
    size_t size = strlen(head);

    for (size_t done = 0; size <= MAX_REQUEST && done < size && !exchange->failure;) {
        ssize_t sent = send(exchange->fd, head + done, size - done, MSG_NOSIGNAL);

        if (sent >= 0)
            done += sent;
        else if (errno != EINTR)
            exchange->failure = -errno;
    }
    free(head);
    text_release(&url);
    if (size > MAX_REQUEST)
        return ctr_fail(error, E2BIG, "countd: a request may take %d bytes; use fewer selectors",
                        MAX_REQUEST);
    return 0;
}

static int start_reply(struct exchange *exchange, struct ctr_error *error)
{
    has_beaten(exchange);
    int status = read_head(exchange);

    if (exchange->failure)
        return explain_failure(exchange->failure, error);
    if (!exchange->is_our_release)
        return ctr_fail(error, EPROTO,
                        "the countd that is running is not of this release, " PACKAGE_VERSION
                        ": restart countd");
    return status == 200 ? 0 : explain_refusal(exchange, status, error);
}

static void disconnect(struct exchange *exchange)
{
    fclose(exchange->body);
    fclose(exchange->reply);
    close(exchange->fd);
}

static int open_by(const char *method, struct exchange *exchange, const char *route,
                   struct request *request, struct ctr_snapshot *notes, struct ctr_error *error)
{
    int result = 0;

    *exchange = (struct exchange){0};
    if (!period_needs_marks(&request->period))
        result = period_resolve(&request->period, wall_clock(), NULL, error);
    if (!result)
        result = connect_to_countd(exchange, notes, error);
    if (result)
        return result;
    exchange->reply = must(fopencookie(exchange, "r", (cookie_io_functions_t){read_socket}));
    exchange->body = must(fopencookie(exchange, "r", (cookie_io_functions_t){read_body}));
    result = look_up_pids(request, notes, error);
    if (!result)
        result = send_request(exchange, method, route, request, error);
    if (!result)
        result = start_reply(exchange, error);
    if (result)
        disconnect(exchange);
    return result;
}

int exchange_open(struct exchange *exchange, const char *route, struct request *request,
                  struct ctr_snapshot *notes, struct ctr_error *error)
{
    return open_by("GET", exchange, route, request, notes, error);
}

int exchange_post(struct exchange *exchange, const char *route, struct request *request,
                  struct ctr_snapshot *notes, struct ctr_error *error)
{
    return open_by("POST", exchange, route, request, notes, error);
}

int exchange_close(struct exchange *exchange, const struct ctr_error *complaint,
                   struct ctr_error *error)
{
    disconnect(exchange);
    if (exchange->failure)
        return explain_failure(exchange->failure, error);
    if (complaint)
        return ctr_fail(error, EPROTO, "countd: %s", complaint->text);
    return 0;
}
