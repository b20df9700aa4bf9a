/* The columns of a series and of an arena, and a snapshot printed in any format. */
#ifndef COMMON_PRINT_LISTING_H
#define COMMON_PRINT_LISTING_H

#include "common/ask/row.h"
#include "common/print/output.h"

/* A row is a struct row. */
extern const struct column series_columns[];

#define SERIES_COLUMNS "PROGRAM,PID,NAME,KIND,VALUE,HELP"
/* With these as the usual columns, JSON has each series' rate too. */
#define RATE_COLUMNS "PROGRAM,PID,NAME,KIND,RATE,HELP"

/* The getters of some of those, for other tables whose row is a struct row. */
cell_getter get_row_program, get_row_name, get_row_kind, get_row_value, get_row_rate;
cell_getter get_row_statistic, get_row_help;

/* A row is a struct ctr_origin. */
extern const struct column origin_columns[];

#define ORIGIN_COLUMNS "PROGRAM,PID,STATE,USER,SERIES,UNPUBLISHED,SIZE,STARTED,PATH"

/*
 * Prints an answer in the output's format, with a row of text for each statistic that the selectors
 * ask of a series. The output must have series_columns. A table of the usual columns gains P50, P99
 * and MAX if there is a distribution.
 */
void print_answer(struct output *output, const struct answer *answer,
                  const struct ctr_selectors *selectors);

#endif
