/* Tells readers of the series that could not be published, so that none is lost in silence. */
#ifndef CTR_WRITE_REFUSAL_H
#define CTR_WRITE_REFUSAL_H

#include "write/key.h"
#include "write/writer.h"

/* Counts the series under its reason, and keeps the name of the first for each reason. */
void ctr_note_refusal(struct ctr_writer *writer, const struct ctr_key *key,
                      enum ctr_layout_reason reason);

#endif
