/* Makes the Unix socket and the TCP one. */
#include "http/listen.h"

#include "collect/heartbeat.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/socket.h"
#include "common/base/values.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int listen_at(const struct sockaddr *address, socklen_t size)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -errno;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(fd, address, size) || listen(fd, SOMAXCONN)) {
        int code = errno;

        close(fd);
        return -code;
    }
    return fd;
}

static bool is_stale(const char *path)
{
    int fd = socket_connect(path, MILLISECOND);

    if (fd >= 0)
        close(fd);
    return fd == -ECONNREFUSED || fd == -ENOENT;
}

/* Removes a stale socket; and another user's file too, but only from the default path. */
static int clear_path(const char *path, struct ctr_error *error)
{
    struct ctr_error cause;
    struct stat status;

    if (!chosen_socket() && evict_squatter(path, &cause))
        return ctr_fail(error, EEXIST, "%s: %s", path, cause.text);
    if (lstat(path, &status))
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return ctr_fail(error, EEXIST, "%s: exists, and is not a socket", path);
    if (!is_stale(path))
        return ctr_fail(error, EADDRINUSE, "%s: in use; is another countd running?", path);
    if (!remove(path) || errno == ENOENT)
        return 0;
    return ctr_fail(error, EEXIST, "%s: cannot replace this file of user %u: %s; set CTR_SOCKET",
                    path, (unsigned)status.st_uid, strerror(errno));
}

int listen_local(const char *path, struct ctr_error *error)
{
    struct sockaddr_un address;

    if (!socket_address(path, &address))
        return ctr_fail(error, ENAMETOOLONG,
                        "%s: a socket's path may take %zu bytes; set CTR_SOCKET to a shorter one",
                        path, sizeof(address.sun_path) - 1);
    int result = clear_path(path, error);

    if (result)
        return result;
    /* bind() takes the file's mode from the umask alone. */
    mode_t mask = umask(geteuid() == 0 ? 0111 : 0177);
    int fd = listen_at((struct sockaddr *)&address, sizeof(address));

    umask(mask);
    return fd < 0 ? ctr_fail(error, -fd, "%s: %s", path, strerror(-fd)) : fd;
}

/* Splits HOST:PORT or [HOST]:PORT in place. Returns the port, or NULL. */
static const char *split_address(char **host)
{
    char *colon = strrchr(*host, ':');
    struct ctr_error ignored;
    int64_t port;

    if (!colon || parse_integer(colon + 1, 0, UINT16_MAX, &port, &ignored))
        return NULL;
    *colon = '\0';
    if (**host == '[' && colon[-1] == ']') {
        colon[-1] = '\0';
        ++*host;
    } else if (strchr(*host, ':')) {
        return NULL;
    }
    return colon + 1;
}

static int resolve(const char *address, struct addrinfo **found, struct ctr_error *error)
{
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    char *copy = format_text("%s", address), *host = copy;
    const char *port = split_address(&host);
    const char *cause = "not ADDRESS:PORT, such as 127.0.0.1:9464 or [::1]:9464";

    if (port) {
        int code = getaddrinfo(*host ? host : NULL, port, &hints, found);

        cause = code ? gai_strerror(code) : NULL;
    }
    free(copy);
    return cause ? ctr_fail(error, EINVAL, "--listen %s: %s", address, cause) : 0;
}

static char *bound_address(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof(address);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

    if (!getsockname(fd, (struct sockaddr *)&address, &size))
        getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV);
    return format_text(address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

int listen_tcp(const char *address, char **bound, struct ctr_error *error)
{
    struct addrinfo *found = NULL;
    int result = resolve(address, &found, error);

    if (result)
        return result;
    int fd = listen_at(found->ai_addr, found->ai_addrlen);

    freeaddrinfo(found);
    if (fd < 0)
        return ctr_fail(error, -fd, "--listen %s: %s", address, strerror(-fd));
    *bound = bound_address(fd);
    return fd;
}
