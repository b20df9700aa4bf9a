/*
 * The file that an executable or library was loaded from, mapped whole. The loader maps only its
 * segments, which leave out the symbol table. Safe in a signal handler and inside malloc.
 */
#ifndef CTR_PROFILE_IMAGE_H
#define CTR_PROFILE_IMAGE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct ctr_image {
    const char *bytes; /* NULL if the file could not be had */
    size_t size;
};

/* Maps the very file that was loaded, and never another that has since taken its name. */
struct ctr_image ctr_image_map(const struct dl_phdr_info *loaded);

/* Whether the object was loaded from this image, going by its segments and its build ID. */
bool ctr_image_matches(const struct ctr_image *image, const struct dl_phdr_info *loaded);

/* Returns the bytes at an offset in the file, or NULL unless it has all of them. */
const void *ctr_image_at(const struct ctr_image *image, uint64_t offset, uint64_t size);

/* The bytes of the section of this name, or none. */
struct ctr_image ctr_image_section(const struct ctr_image *image, const char *name);

/* Whether an address lies in one of the object's segments. */
bool ctr_loaded_holds(const struct dl_phdr_info *loaded, uintptr_t address);

#endif
