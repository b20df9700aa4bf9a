/* ctr-watch's columns. A row of theirs is a struct row, or a struct that starts with one. */
#ifndef CTR_WATCH_COLUMNS_H
#define CTR_WATCH_COLUMNS_H

#include "common/ask/row.h"
#include "common/print/output.h"

extern const struct column watch_columns[];

/* The column of that name, which must exist. */
const struct column *watch_column(const char *name);

/* The row's cell in the column of that name. */
struct cell watch_cell(const struct row *row, const char *name);

#endif
