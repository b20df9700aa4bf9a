/* The gauges calls.blocks_built{with} and calls.blocks_uncounted{file}. */
#ifndef CTR_BLOCKS_BUILD_H
#define CTR_BLOCKS_BUILD_H

#include "profile/image.h"

/* Publishes them for one executable or library. Call it aside. */
void ctr_describe_build(const struct dl_phdr_info *loaded, const struct ctr_image *image);

#endif
