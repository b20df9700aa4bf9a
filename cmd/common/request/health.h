/*
 * A program's health, as series that nobody publishes. Only a selector with the very name takes
 * one, so listings and globs do not have them. countd keeps all three with their history. Whoever
 * sees a program's arenas can tell how many are live.
 */
#ifndef COMMON_REQUEST_HEALTH_H
#define COMMON_REQUEST_HEALTH_H

#include "snapshot/filter.h"

enum health { HEALTH_LIVE, HEALTH_STARTED, HEALTH_DEAD, HEALTH_SERIES };

/* With no origin and no reading. */
extern const struct ctr_series health_series[HEALTH_SERIES];

/* Which of them has that name; HEALTH_SERIES for none. */
enum health health_named(const char *name);

bool filter_wants_health(const struct ctr_filter *filter, enum health health);
bool filter_wants_any_health(const struct ctr_filter *filter);

/* Adds those that the filter wants, as far as the origins of a snapshot of one moment tell. */
void add_health_of_origins(struct ctr_snapshot *snapshot, const struct ctr_filter *filter);

#endif
