/* The start and the end of this process's arena. */
#ifndef CTR_WRITE_START_H
#define CTR_WRITE_START_H

#include "format/layout.h"

/* Makes the arena unless that has been tried. Returns its header, or NULL. May set errno. */
struct ctr_layout_header *ctr_start(void);

#endif
