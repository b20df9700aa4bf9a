/* Series and marks as text, in the one form that all commands print. */
#ifndef COMMON_FORMAT_NAMES_H
#define COMMON_FORMAT_NAMES_H

#include "common/base/text.h"
#include "snapshot/selector.h"

/* The NAME column: a selector for the series, with no space or control byte in it. */
void text_add_name(struct text *text, const struct ctr_series *series,
                   struct ctr_statistic statistic);

/* A mark, as a line for people, without its newline. */
void text_add_mark(struct text *text, const struct ctr_mark_entry *mark);

#endif
