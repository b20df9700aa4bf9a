/*
 * Clients that all ask at once for a snapshot, and never read it. They share a process, since
 * starting as many would take the processors away from countd.
 * usage: stall SOCKET CLIENTS
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (argc != 3)
        errx(2, "usage: stall SOCKET CLIENTS");
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);

        if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
            dprintf(fd, "GET /v1/snapshot HTTP/1.1\r\nHost: localhost\r\n\r\n") < 0)
            err(2, "%s", argv[1]);
    }
    pause();
}
