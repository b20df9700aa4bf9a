/* Preloaded, sets the wall clock back a day while a file named step-back exists. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);

    if (clock == CLOCK_REALTIME && access("step-back", F_OK) == 0)
        time->tv_sec -= 86400;
    return result;
}
