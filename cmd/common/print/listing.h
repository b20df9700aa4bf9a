/* The columns of a series and of an arena, and a snapshot printed in any format. */
#ifndef COMMON_PRINT_LISTING_H
#define COMMON_PRINT_LISTING_H

#include "common/print/table.h"
#include "snapshot/filter.h"

/* For print_series(). */
extern const struct column series_columns[];

#define SERIES_COLUMNS "PROGRAM,PID,NAME,KIND,VALUE,HELP"

/* A row is a struct ctr_origin. */
extern const struct column origin_columns[];

#define ORIGIN_COLUMNS "PROGRAM,PID,STATE,USER,SERIES,UNPUBLISHED,SIZE,STARTED,PATH"

/*
 * Prints the series in the output's format, which must have series_columns. A table of the usual
 * columns gains P50, P99 and MAX if there is a distribution.
 */
void print_series(struct output *output, struct ctr_snapshot *snapshot);

/* The same, with a row of text for each statistic that the selectors ask of a series. */
void print_selected(struct output *output, struct ctr_snapshot *snapshot,
                    const struct ctr_selectors *selectors);

#endif
