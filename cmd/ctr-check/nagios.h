/*
 * Output and exit statuses by the Monitoring Plugins' guidelines, for Nagios, Icinga and their
 * like.
 */
#ifndef CTR_CHECK_NAGIOS_H
#define CTR_CHECK_NAGIOS_H

#include "ctr-check/judge.h"

/* From now on, a fatal error is the state UNKNOWN, with its message on stdout. */
void nagios_begin(void);

/* Prints the status line, the performance data and any further lines. Returns the exit status. */
int nagios_report(const struct judgement *judgement);

#endif
