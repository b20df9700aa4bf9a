/* Sorts an array of rows, and prints it as a table or as tsv. */
#ifndef COMMON_PRINT_TABLE_H
#define COMMON_PRINT_TABLE_H

#include "common/print/output.h"

/* Puts an array of rows in the order of --sort, if it was given. Equal rows keep theirs. */
void sort_rows(const struct output *output, void *rows, size_t count, size_t size);

/* Prints an array of rows as a table or as tsv. Headings come once, before the first batch. */
void print_rows(struct output *output, const void *rows, size_t count, size_t size);

#endif
