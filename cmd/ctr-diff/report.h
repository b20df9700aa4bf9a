/* The ways to print a diff. */
#ifndef CTR_DIFF_REPORT_H
#define CTR_DIFF_REPORT_H

#include "ctr-diff/diff.h"

/* Their rows are struct change. */
extern const struct column change_columns[];

/*
 * Gives C++ functions their names in the source, in the labels of all that is about to be printed.
 * It comes after the comparison, so that selectors and limits mean the same with it and without.
 */
void demangle_diff(struct diff *diff);

void print_text(struct output *output, const struct diff *diff); /* a table, or tsv */
void print_json(const struct diff *diff);
void print_markdown(const struct output *output, const struct diff *diff);
void print_junit(const struct diff *diff);

/* Says on stderr what the trouble is; or else what did not simply hold, the worst first. */
void print_verdicts(const struct diff *diff);

/* The programs that a limit passed over as new. The caller frees the list. */
struct ctr_words new_programs(const struct diff *diff);

#endif
