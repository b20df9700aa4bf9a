/* Measures processor time. */
#include "collect/budget.h"

#include "common/base/clock.h"

#include <time.h>

static int64_t processor_time(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

struct budget budget_of(int64_t nanoseconds)
{
    return (struct budget){monotonic_clock() + nanoseconds, processor_time() + nanoseconds};
}

/* The processor's clock takes a system call, so it is only asked when the other says so. */
bool budget_is_spent(const struct budget *budget)
{
    return monotonic_clock() > budget->earliest_end && processor_time() > budget->end;
}
