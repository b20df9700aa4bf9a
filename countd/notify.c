/* The two datagrams of sd_notify(3) that countd needs, which spares it libsystemd. */
#include "notify.h"

#include "common/base/message.h"
#include "common/base/socket.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* A signal handler uses these. The descriptor is -1 if nobody is to be told. */
static struct {
    int fd;
    struct sockaddr_un address;
    socklen_t address_size;
} manager = {-1};

static bool tell(const char *message, int flags)
{
    return sendto(manager.fd, message, strlen(message), flags, (struct sockaddr *)&manager.address,
                  manager.address_size) >= 0;
}

/* The time that is asked for must outlast a read from a slow disk, which no signal interrupts. */
static void on_alarm(int number)
{
    int saved = errno;

    tell("EXTEND_TIMEOUT_USEC=30000000", MSG_DONTWAIT);
    errno = saved;
}

void notify_starting(void)
{
    const struct timeval period = {.tv_usec = 250000};
    const char *path = getenv("NOTIFY_SOCKET");

    if (!path || !*path)
        return;
    if (!socket_address(path, &manager.address)) {
        warning("NOTIFY_SOCKET: %s", strerror(ENAMETOOLONG));
        return;
    }
    /* An @ stands for the NUL that starts a name in the abstract namespace. */
    if (*path == '@')
        manager.address.sun_path[0] = '\0';
    manager.address_size = offsetof(struct sockaddr_un, sun_path) + strlen(path);
    manager.fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (manager.fd < 0) {
        warning("NOTIFY_SOCKET: %s", strerror(errno));
        return;
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

void notify_ready(void)
{
    if (manager.fd < 0)
        return;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    signal(SIGALRM, SIG_DFL);
    if (!tell("READY=1", 0))
        warning("NOTIFY_SOCKET %s: %s", getenv("NOTIFY_SOCKET"), strerror(errno));
    close(manager.fd);
    manager.fd = -1;
}
