/*
 * The collector is a second process, which owns the directory and the totals. So the directory
 * goes even if ctr-run is killed, reading arenas never delays a stop, and the process that forks
 * the command stays small: the kernel counts its size in the command's peak memory.
 */
#ifndef CTR_RUN_COLLECTOR_H
#define CTR_RUN_COLLECTOR_H

#include "ctr-run/report.h"

/* Each of these exits if the collector has failed. */
void collector_start(struct report *report);

/* Where the next run's arenas go. */
const char *collector_directory(void);

/* After the last run, this returns once the report is out and the directory gone. */
void collector_submit(const struct outcome *outcome);

#endif
