/* Strict parsers for what users type. The error gives the cause, without the text. */
#ifndef COMMON_BASE_VALUES_H
#define COMMON_BASE_VALUES_H

#include "snapshot/error.h"
#include "snapshot/value.h"

/* Decimal, with an optional sign. */
int parse_value(const char *text, ctr_value *value, struct ctr_error *error);
int parse_integer(const char *text, int64_t min, int64_t max, int64_t *value,
                  struct ctr_error *error);

/*
 * 500ms, 1.5s, 1h30m, 2 weeks; the units are ns, us, ms, s, m, h, d and w. A bare number is
 * seconds.
 */
int parse_duration(const char *text, int64_t *nanoseconds, struct ctr_error *error);

/* Bytes, with an optional K, M or G. */
int parse_size(const char *text, int64_t *bytes, struct ctr_error *error);

#endif
