/* Finds the executable or library, and the function, that an address is in. */
#ifndef CTR_CALLS_OBJECT_H
#define CTR_CALLS_OBJECT_H

#include <stdint.h>

struct ctr_place {
    const char *function; /* its symbol, or NULL */
    const char *file;     /* a base name, or "unknown" */
    uintptr_t offset;     /* the address as that file has it */
};

struct ctr_place ctr_place_of(uintptr_t address);

#endif
