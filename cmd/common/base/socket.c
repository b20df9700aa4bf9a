/* Where countd's socket is, and who is at the other end of it. */
#include "common/base/socket.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "read/find.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

const char *chosen_socket(void)
{
    const char *path = getenv("CTR_SOCKET");

    return path && *path ? path : NULL;
}

char *socket_path(uid_t uid)
{
    if (chosen_socket())
        return format_text("%s", chosen_socket());
    return format_text("%s/countd.%u.sock", ctr_directory(), (unsigned)uid);
}

bool socket_address(const char *path, struct sockaddr_un *address)
{
    size_t length = strlen(path);

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (length >= sizeof(address->sun_path))
        return false;
    memcpy(address->sun_path, path, length + 1);
    return true;
}

int socket_connect(const char *path, int64_t timeout)
{
    struct timeval limit = {timeout / SECOND, timeout % SECOND / 1000};
    struct sockaddr_un address;

    if (!socket_address(path, &address))
        return -ENAMETOOLONG;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -errno;
    if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) ||
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof(address)))) {
        int code = errno;

        close(fd);
        return -code;
    }
    return fd;
}

int socket_peer(int fd, struct ucred *peer)
{
    socklen_t size = sizeof(*peer);

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) ? -errno : 0;
}
