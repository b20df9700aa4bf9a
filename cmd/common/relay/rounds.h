/* The pace of a command that reads its source again and again, until it is told to stop. */
#ifndef COMMON_RELAY_ROUNDS_H
#define COMMON_RELAY_ROUNDS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Blocks SIGTERM and SIGINT, so that they never cut a round in two. Returns a descriptor that is
 * readable once either has come.
 */
int rounds_begin(void);

/* Sleeps until the next round is due. False if it is time to stop. */
bool rounds_wait(int stop, int64_t interval);

#endif
