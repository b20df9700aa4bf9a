/*
 * await-countd SOCKET [COUNT]: returns once countd answers there, and has then taken COUNT more
 * samples. It fails after 30 seconds with no progress. The tests wait like this thousands of times,
 * and a loop around curl would keep a processor busy.
 */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30, SHORTEST_PAUSE_US = 2000, LONGEST_PAUSE_US = 100000 };

struct countd_status {
    long long samples, interval;
};

static bool find_number(const char *json, const char *key, long long *number)
{
    const char *found = strstr(json, key);

    if (found)
        *number = strtoll(found + strlen(key), NULL, 10);
    return found != NULL;
}

static bool ask_for_status(const char *path, struct countd_status *status)
{
    static const char request[] = "GET /v1/status HTTP/1.0\r\n\r\n";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    char reply[4096] = "";

    if (fd < 0)
        err(2, "socket");
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        send(fd, request, strlen(request), MSG_NOSIGNAL) > 0)
        recv(fd, reply, sizeof(reply) - 1, MSG_WAITALL);
    close(fd);
    return find_number(reply, "\"samples\":", &status->samples) &&
           find_number(reply, "\"interval\":", &status->interval);
}

static struct countd_status await_status(const char *path)
{
    struct countd_status status;

    while (!ask_for_status(path, &status))
        usleep(SHORTEST_PAUSE_US);
    return status;
}

/* For half of the time that the samples should take. */
static void pause_for(long long samples, long long interval)
{
    long long microseconds = SHORTEST_PAUSE_US + samples * interval / 1000 / 2;

    usleep(microseconds < LONGEST_PAUSE_US ? microseconds : LONGEST_PAUSE_US);
}

static void give_up(int signal)
{
    static const char message[] = "await-countd: countd does not answer, or takes no samples\n";

    _exit(write(STDERR_FILENO, message, sizeof(message) - 1) < 0 ? 2 : 1);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3)
        errx(2, "usage: await-countd SOCKET [COUNT]");
    signal(SIGALRM, give_up);
    alarm(PATIENCE_SECONDS);

    struct countd_status status = await_status(argv[1]);
    long long wanted = status.samples + (argc == 3 ? strtoll(argv[2], NULL, 10) : 0);

    while (status.samples < wanted) {
        long long before = status.samples;

        pause_for(wanted - before, status.interval);
        status = await_status(argv[1]);
        if (status.samples > before)
            alarm(PATIENCE_SECONDS);
    }
    return 0;
}
