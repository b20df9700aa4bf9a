/* Finds countd, and speaks as much HTTP as its replies need. */
#include "common/ask/exchange.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/socket.h"
#include "read/find.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_SECONDS 5
#define LINE_SIZE 256

/*
 * Anyone can put a socket in /dev/shm. Another user's counts as absent, so that it cannot break a
 * script.
 */
static bool trusted(const char *path, uid_t uid, struct ctr_snapshot *warnings)
{
    if (uid == 0 || uid == geteuid())
        return true;
    must_succeed(ctr_snapshot_warn(warnings,
                                   "%s: ignored, as it belongs to user %u, not to you or root",
                                   path, (unsigned)uid));
    return false;
}

static int connect_trusted(const char *path, struct ctr_snapshot *warnings)
{
    struct stat status;
    struct ucred peer;

    /* The file's owner comes first, because another user's socket could keep us waiting. */
    if (lstat(path, &status) || !trusted(path, status.st_uid, warnings))
        return -ENOENT;
    int fd = socket_connect(path, PATIENCE_SECONDS * SECOND);

    if (fd < 0)
        return fd == -ECONNREFUSED ? -ENOENT : fd;
    if (!socket_peer(fd, &peer) && trusted(path, peer.uid, warnings))
        return fd;
    close(fd);
    return -ENOENT;
}

/* Puts a failed read or write into words. code is its errno, or 0 if the reply ended early. */
static int fail_transfer(struct ctr_error *error, int code)
{
    if (code == EAGAIN)
        return ctr_fail(error, ETIMEDOUT, "no answer in %d seconds; is it stopped?",
                        PATIENCE_SECONDS);
    if (!code || code == EPIPE || code == ECONNRESET)
        return ctr_fail(error, ECONNRESET, "the connection closed before the answer was whole");
    return ctr_fail_system(error, code);
}

static int connect_to(uid_t uid, struct ctr_snapshot *warnings, struct ctr_error *error)
{
    char *path = socket_path(uid);
    int fd = connect_trusted(path, warnings);

    if (fd == -EAGAIN)
        fd = fail_transfer(error, EAGAIN);
    else if (fd < 0)
        ctr_error_format(error, "%s: %s", path, fd == -ENOENT ? "not running" : strerror(-fd));
    free(path);
    return fd;
}

/* A read with a time limit is never restarted after a signal, so stdio needs this. */
static ssize_t read_socket(void *cookie, char *bytes, size_t size)
{
    const struct exchange *exchange = cookie;

    return TEMP_FAILURE_RETRY(read(exchange->fd, bytes, size));
}

int exchange_connect(struct exchange *exchange, struct ctr_snapshot *warnings,
                     struct ctr_error *error)
{
    if (!chosen_socket() && !*ctr_directory())
        return ctr_fail(error, ENOENT, "CTR_DIR is empty");
    int fd = connect_to(geteuid(), warnings, error);

    if (fd == -ENOENT && geteuid() != 0 && !chosen_socket())
        fd = connect_to(0, warnings, error);
    if (fd < 0)
        return fd;
    exchange->fd = fd;
    exchange->reply =
        must(fopencookie(exchange, "r", (cookie_io_functions_t){.read = read_socket}));
    return 0;
}

static int fail_read(const struct exchange *exchange, struct ctr_error *error)
{
    return fail_transfer(error, ferror(exchange->reply) ? errno : 0);
}

static int read_line(struct exchange *exchange, char line[LINE_SIZE], struct ctr_error *error)
{
    if (!fgets(line, LINE_SIZE, exchange->reply) || !strchr(line, '\n'))
        return fail_read(exchange, error);
    line[strcspn(line, "\r\n")] = '\0';
    return 0;
}

static int read_bytes(struct exchange *exchange, size_t size, struct text *body,
                      struct ctr_error *error)
{
    char bytes[BUFSIZ];

    for (size_t part; size; size -= part) {
        part = size < sizeof(bytes) ? size : sizeof(bytes);
        if (fread(bytes, 1, part, exchange->reply) != part)
            return fail_read(exchange, error);
        text_add_bytes(body, bytes, part);
    }
    return 0;
}

static int read_chunk(struct exchange *exchange, struct text *body, struct ctr_error *error)
{
    char line[LINE_SIZE], *end;
    int result = read_line(exchange, line, error);

    if (result)
        return result;
    size_t size = strtoul(line, &end, 16);

    if (end == line)
        return ctr_fail(error, EPROTO, "the answer is not HTTP");
    if (!size)
        return 0;
    result = read_bytes(exchange, size, body, error);
    if (!result)
        result = read_line(exchange, line, error);
    return result ? result : 1;
}

int exchange_read(struct exchange *exchange, struct text *body, struct ctr_error *error)
{
    if (exchange->chunked)
        return read_chunk(exchange, body, error);
    size_t size = exchange->length;
    int result = read_bytes(exchange, size, body, error);

    exchange->length = 0;
    return result ? result : size > 0;
}

/* Returns the status, or a negative errno. */
static int read_head(struct exchange *exchange, struct ctr_error *error)
{
    char line[LINE_SIZE];
    int result = read_line(exchange, line, error);

    if (result)
        return result;
    if (strncmp(line, "HTTP/1.1 ", 9) != 0 || line[9] < '1' || line[9] > '5')
        return ctr_fail(error, EPROTO, "the answer is not HTTP");
    int status = (int)strtol(line + 9, NULL, 10);

    for (;;) {
        result = read_line(exchange, line, error);
        if (result || !*line)
            break;
        if (!strcasecmp(line, "Transfer-Encoding: chunked"))
            exchange->chunked = true;
        else if (!strncasecmp(line, "Content-Length:", 15))
            exchange->length = strtoul(line + 15, NULL, 10);
    }
    return result ? result : status;
}

static int fail_status(struct exchange *exchange, int status, struct ctr_error *error)
{
    struct text body = {0};
    json_t *object = NULL;

    if (exchange_read(exchange, &body, error) > 0)
        object = json_loadb(body.data, body.length, 0, NULL);
    const char *cause = json_string_value(json_object_get(object, "error"));

    if (cause)
        ctr_error_format(error, "%s", cause);
    else
        ctr_error_format(error, "the answer has HTTP status %d", status);
    json_decref(object);
    text_release(&body);
    return status == 400 ? -EINVAL : -EPROTO;
}

static int send_all(int fd, const char *bytes, size_t size, struct ctr_error *error)
{
    while (size) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(fd, bytes, size, MSG_NOSIGNAL));

        if (sent < 0)
            return fail_transfer(error, errno);
        bytes += sent;
        size -= sent;
    }
    return 0;
}

int exchange_send(struct exchange *exchange, const char *target, struct ctr_error *error)
{
    char *head = format_text("GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", target);
    size_t size = strlen(head);
    int result;

    if (size <= MAX_REQUEST)
        result = send_all(exchange->fd, head, size, error);
    else
        result =
            ctr_fail(error, E2BIG, "a request may take %d bytes; use fewer selectors", MAX_REQUEST);
    free(head);
    if (result)
        return result;
    int status = read_head(exchange, error);

    if (status < 0)
        return status;
    return status == 200 ? 0 : fail_status(exchange, status, error);
}

void exchange_close(struct exchange *exchange)
{
    if (!exchange->reply)
        return;
    fclose(exchange->reply);
    close(exchange->fd);
}
