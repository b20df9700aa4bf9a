/* Clocks, in nanoseconds. */
#include "common/base/clock.h"

#include <errno.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t wall_clock(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t monotonic_clock(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void sleep_until(int64_t monotonic)
{
    struct timespec end = {monotonic / SECOND, monotonic % SECOND};

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}

bool poll_until(struct pollfd *descriptors, nfds_t count, int64_t monotonic)
{
    for (int64_t left; (left = monotonic - monotonic_clock()) > 0;)
        if (ppoll(descriptors, count, &(struct timespec){left / SECOND, left % SECOND}, NULL) > 0)
            return true;
    return false;
}
