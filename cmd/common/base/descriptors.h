/* For whatever keeps a descriptor open for each arena. */
#ifndef COMMON_BASE_DESCRIPTORS_H
#define COMMON_BASE_DESCRIPTORS_H

#include <stdint.h>

/* Raises this process's limit on open descriptors as far as it may. Returns the limit. */
uint64_t allow_most_descriptors(void);

#endif
