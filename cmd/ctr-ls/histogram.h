/* Draws distributions in text. */
#ifndef CTR_LS_HISTOGRAM_H
#define CTR_LS_HISTOGRAM_H

#include "snapshot/snapshot.h"

/* Draws each histogram and timer of a snapshot on stdout. Returns how many there were. */
size_t draw_distributions(const struct ctr_snapshot *snapshot);

#endif
