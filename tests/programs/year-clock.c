/*
 * Preloaded by year.py, which keeps a machine's time. The links /run/wall and /run/uptime hold the
 * seconds to add to the wall clock and to the uptime. Only countd sees the monotonic clock move
 * with that, since other programs sleep until a time by it.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long offset(const char *link)
{
    char seconds[24] = "";

    return readlink(link, seconds, sizeof(seconds) - 1) > 0 ? strtol(seconds, NULL, 10) : 0;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);

    if (clock == CLOCK_REALTIME)
        time->tv_sec += offset("/run/wall");
    if (clock == CLOCK_BOOTTIME ||
        (clock == CLOCK_MONOTONIC && strcmp(program_invocation_short_name, "countd") == 0))
        time->tv_sec += offset("/run/uptime");
    return result;
}
