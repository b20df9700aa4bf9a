/*
 * Writes protobuf's wire format. Prometheus's messages need only these four kinds of field, which
 * is less code than a library's generated structs would take to fill.
 */
#ifndef COMMON_FORMAT_PROMETHEUS_WIRE_H
#define COMMON_FORMAT_PROMETHEUS_WIRE_H

#include "common/base/text.h"

void wire_add_unsigned(struct text *bytes, unsigned field, uint64_t value); /* also an enum */
void wire_add_signed(struct text *bytes, unsigned field, int64_t value);    /* sint32 or sint64 */
void wire_add_double(struct text *bytes, unsigned field, double value);
void wire_add_string(struct text *bytes, unsigned field, const char *string);

/*
 * A message is what is added between these two. wire_begin() returns the start to give to
 * wire_end(). With field 0 the message is no field, and has only its length before it.
 */
size_t wire_begin(struct text *bytes, unsigned field);
void wire_end(struct text *bytes, size_t start);

#endif
