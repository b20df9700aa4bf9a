/* Marks: a ring of an arena's latest events, each checked so that a reader can tell a torn one. */
#ifndef CTR_WRITE_MARK_H
#define CTR_WRITE_MARK_H

#include "write/writer.h"

/* The ring, which is allocated at the first call; or NULL if the arena is full. May set errno. */
struct ctr_layout_mark *ctr_mark_ring(struct ctr_writer *writer);

/* Fills in mark, and adds it to the ring. Returns false if the arena is full. May set errno. */
bool ctr_mark_add(struct ctr_writer *writer, const char *text, struct ctr_layout_mark *mark);

#endif
