/*
 * Tells readers of what an arena could not count, so that nothing is lost in silence: the cause,
 * the name that it touches, and when. All keeps errno, and is safe in a signal handler.
 */
#ifndef CTR_WRITE_LOSS_H
#define CTR_WRITE_LOSS_H

#include "write/key.h"
#include "write/writer.h"

#define CTR_COLD __attribute__((cold))

/* For a series that was not published. It counts once, however often it is refused. */
CTR_COLD void ctr_note_refusal(struct ctr_writer *writer, const struct ctr_key *key,
                               enum ctr_layout_reason reason);

/* For one of the own arena that was published, when there is no memory for its handle. */
CTR_COLD void ctr_note_unbound(const struct ctr_layout_record *record);

/* For one more update. name is NULL if it is not known. */
CTR_COLD void ctr_note_loss(struct ctr_writer *writer, const char *name,
                            enum ctr_layout_reason reason);

/* The same, for the series whose record is at an offset of the own arena. */
CTR_COLD void ctr_note_loss_of(uint32_t record, enum ctr_layout_reason reason);

#endif
