/*
 * What the files of libdazzle and of the MongoDB C driver have in common. Counters come in groups
 * of eight, and a group has a row of eight 64-bit values for each CPU.
 */
#ifndef COMMON_FORMAT_FOREIGN_PER_CPU_H
#define COMMON_FORMAT_FOREIGN_PER_CPU_H

#include "common/format/foreign/import.h"

#define ROW_SIZE 64
#define ROW_SLOTS 8

/* Ends the text in an array, whatever it holds. */
#define TERMINATED(array) ((array)[sizeof(array) - 1] = '\0', (array))

/*
 * Checks the size and the CPUs that a header claims, and adds the file's origin. source is the
 * library's name in the origin, and library its name in a message.
 */
int per_cpu_begin(struct import *import, const char *source, const char *library, uint32_t size,
                  uint32_t cpus);

bool input_holds(const struct input *input, uint64_t offset, uint64_t size);

/*
 * Adds up a slot of the rows from offset on, wrapping as the writer does. False if it is outside.
 */
bool per_cpu_sum(const struct import *import, uint64_t offset, uint32_t slot, ctr_value *value);

#endif
