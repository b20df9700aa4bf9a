/* Adds up all that a selector matches into one row, as ctr-get does. */
#ifndef COMMON_QUERY_GROUP_H
#define COMMON_QUERY_GROUP_H

#include "common/query/row.h"

/*
 * Sets row to the sum of the selector's matches in the answer, over labels and programs, and over
 * names too if several_names allows. row->series is the first of them, or NULL if there is none.
 * The row's memory is the answer's. The error names the selector; it is -ENOTUNIQ for several
 * names.
 */
int row_of_selector(struct row *row, struct answer *answer, const struct ctr_selector *selector,
                    bool several_names, struct ctr_error *error);

#endif
