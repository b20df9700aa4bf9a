/* ctr-watch as lines. */
#ifndef WATCH_STREAM_H
#define WATCH_STREAM_H

#include "ctr-watch/columns.h"
#include "ctr-watch/watch.h"

/* Prints the rows as a table, as tsv or as JSON, and flushes. */
void print_lines(struct output *output, struct rows *rows);

/* Prints the latest rows and all that follow, until the count is reached or the reader goes. */
void stream_lines(struct watch *watch, struct output *output);

#endif
