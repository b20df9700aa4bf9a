/* The functions of an ELF file, by address. Safe in a signal handler and inside malloc. */
#ifndef CTR_CALLS_SYMBOLS_H
#define CTR_CALLS_SYMBOLS_H

#include <link.h>
#include <stdint.h>

/* A zeroed one has no functions. */
struct ctr_symbols {
    const ElfW(Sym) * table;
    const char *names;
    uint32_t *blocks; /* for each block of code, the first symbol that starts in it, or 0 */
    uint32_t *next;   /* for each symbol, another in the same block, or 0 */
    uintptr_t start;
    size_t block_count;
};

/* Reads those of a loaded object. Finds none if path is no longer the file that was loaded. */
void ctr_symbols_load(struct ctr_symbols *symbols, const char *path,
                      const struct dl_phdr_info *loaded);

/* The function that holds an address, given as in the file; or NULL. */
const char *ctr_symbols_find(const struct ctr_symbols *symbols, uintptr_t address);

#endif
