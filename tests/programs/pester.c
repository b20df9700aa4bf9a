/*
 * Plays badly behaved clients of a Unix socket: pester SOCKET COUNT TEXT [flood]. It makes COUNT
 * connections, sends TEXT on each, and never reads. With flood, it goes on sending until none takes
 * any more. Then it prints how many bytes were taken, and waits to be killed.
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MOST_TO_SEND (256L << 20)

static int connect_to(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
        err(2, "%s", path);
    return fd;
}

static long flood(int fd)
{
    static char bytes[65536];
    struct pollfd writable = {fd, POLLOUT};
    long total = 0, sent = 0;

    memset(bytes, 'x', sizeof(bytes));
    while (total < MOST_TO_SEND && poll(&writable, 1, 300) > 0 &&
           (sent = send(fd, bytes, sizeof(bytes), MSG_NOSIGNAL | MSG_DONTWAIT)) > 0)
        total += sent;
    return total;
}

int main(int argc, char **argv)
{
    long total = 0;

    if (argc < 4)
        errx(2, "usage: pester SOCKET COUNT TEXT [flood]");
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        int fd = connect_to(argv[1]);

        if (send(fd, argv[3], strlen(argv[3]), MSG_NOSIGNAL) > 0)
            total += (long)strlen(argv[3]);
        if (argc > 4)
            total += flood(fd);
    }
    printf("%ld\n", total);
    fflush(stdout);
    pause();
    return 0;
}
