/* Preloaded, moves the wall clock by as many days as a symbolic link named days-off says. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    char days[16] = "";

    if (clock == CLOCK_REALTIME && readlink("days-off", days, sizeof(days) - 1) > 0)
        time->tv_sec += 86400 * strtol(days, NULL, 10);
    return result;
}
