/*
 * Values: numbers that are set, and never added to. A value is defined in the process's own arena,
 * like any series, but is set in its program's lasting arena. Only if that is out of reach, as
 * after chroot, is it set in the process's own.
 */
#ifndef CTR_WRITE_VALUE_H
#define CTR_WRITE_VALUE_H

#include "write/trie.h"

/* Sets a value in any arena to digits / 10^scale, and shows it to readers. */
void ctr_value_store(struct ctr_writer *writer, const struct ctr_series_parts *parts,
                     int64_t digits, unsigned scale);

/* Defines a value of the own arena in the lasting one, so that setting it needs no system call. */
void ctr_value_prepare(const struct ctr_series_parts *own);

#endif
