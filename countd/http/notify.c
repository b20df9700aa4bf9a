/* The one datagram of sd_notify(3) that countd needs, which spares it libsystemd. */
#include "http/notify.h"

#include "common/base/message.h"
#include "common/base/socket.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void notify_ready(void)
{
    static const char ready[] = "READY=1";
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address;

    if (!path || !*path)
        return;
    if (!socket_address(path, &address)) {
        warning("NOTIFY_SOCKET: %s", strerror(ENAMETOOLONG));
        return;
    }
    /* An @ stands for the NUL that starts a name in the abstract namespace. */
    if (*path == '@')
        address.sun_path[0] = '\0';
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(path);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || sendto(fd, ready, strlen(ready), 0, (struct sockaddr *)&address, size) < 0)
        warning("NOTIFY_SOCKET %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
}
