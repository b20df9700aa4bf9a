/* ctr-watch as lines. */
#ifndef WATCH_STREAM_H
#define WATCH_STREAM_H

#include "ctr-watch/watch.h"

/* Prints the rows as a table, as tsv or as JSON, and flushes. */
void print_frame(struct output *output, struct frame *frame);

/* Prints the latest frame and each that follows, until the count is reached or the reader goes. */
void stream_frames(struct watch *watch, struct output *output);

#endif
