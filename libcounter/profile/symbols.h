/* The functions of an ELF file, by address. Safe in a signal handler and inside malloc. */
#ifndef CTR_PROFILE_SYMBOLS_H
#define CTR_PROFILE_SYMBOLS_H

#include "profile/image.h"

struct ctr_symbols;

/*
 * Indexes the full symbol table of a loaded object's image, or the exported symbols if it was
 * stripped. The result is never NULL and never freed. It is empty if there is no table or memory.
 */
const struct ctr_symbols *ctr_symbols_index(const struct ctr_image *image,
                                            const struct dl_phdr_info *loaded);

/* The name of the function that holds an address, given as in the file; or NULL. */
const char *ctr_symbols_find(const struct ctr_symbols *symbols, uintptr_t address);

#endif
