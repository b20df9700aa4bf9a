/*
 * Opens the lasting arena of one user and program (format/lifetime.h), and makes it if there is
 * none. Processes that use rseq and processes that cannot may share it, so it has one stripe, and
 * every add to it is atomic.
 */
#ifndef CTR_WRITE_LASTING_H
#define CTR_WRITE_LASTING_H

#include "write/writer.h"

/*
 * Takes the directory, mode and size from settings. Returns 0 or a negative errno, and may set
 * errno. The arena stays open, and ctr-rm leaves it alone, until the process ends.
 */
int ctr_lasting_open(struct ctr_writer *writer, const struct ctr_settings *settings,
                     const char *program);

#endif
