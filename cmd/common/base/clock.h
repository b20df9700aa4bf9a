/* Clocks, in nanoseconds. */
#ifndef COMMON_BASE_CLOCK_H
#define COMMON_BASE_CLOCK_H

#include <stdint.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

int64_t wall_clock(void);
int64_t monotonic_clock(void);
void sleep_until(int64_t monotonic);

#endif
