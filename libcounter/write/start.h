/* The start and the end of this process's arena. */
#ifndef CTR_WRITE_START_H
#define CTR_WRITE_START_H

#include "write/writer.h"

/* Makes the arena unless that has been tried. Returns ctr_own_writer. May set errno. */
struct ctr_writer *ctr_start(void);

#endif
