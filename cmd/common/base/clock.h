/* Clocks, in nanoseconds. */
#ifndef COMMON_BASE_CLOCK_H
#define COMMON_BASE_CLOCK_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND 1000
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

int64_t wall_clock(void);
int64_t monotonic_clock(void);
void sleep_until(int64_t monotonic);

/* Waits for one of the descriptors, as poll() does. False once the monotonic time has come. */
bool poll_until(struct pollfd *descriptors, nfds_t count, int64_t monotonic);

#endif
