/*
 * An allowance of processor time. Time by the clock would run out on a busy machine with no work
 * having been done, and then nothing would ever be finished.
 */
#ifndef COUNTD_COLLECT_BUDGET_H
#define COUNTD_COLLECT_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

struct budget {
    int64_t earliest_end; /* by the monotonic clock */
    int64_t end;          /* by the thread's processor time */
};

struct budget budget_of(int64_t nanoseconds);
bool budget_is_spent(const struct budget *budget);

#endif
