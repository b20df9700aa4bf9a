/*
 * Finds the executable or library (the object), and the function, that an address is in. Call it
 * from a task of ctr_run_aside(), for code that cannot be unloaded meanwhile.
 */
#ifndef CTR_PROFILE_OBJECT_H
#define CTR_PROFILE_OBJECT_H

#include "profile/image.h"

/* Its strings last for good. */
struct ctr_location {
    const char *function; /* its symbol, or NULL if it has none */
    const char *file;     /* the object's base name, or "unknown" */
    uintptr_t offset;     /* the address as that file has it */
};

/* A library may define this, to be told of each object as it becomes known. It is called aside. */
void ctr_object_was_loaded(const struct dl_phdr_info *loaded, const struct ctr_image *image);

struct ctr_location ctr_locate(uintptr_t address);

/* Locates the call that will return to an address. */
static inline struct ctr_location ctr_locate_call(uintptr_t return_address)
{
    /* A call that never returns may be the last instruction of its function. */
    return ctr_locate(return_address - 1);
}

#endif
