/* A row: one statistic of one series in an answer. Every value, change and rate is read off one. */
#ifndef COMMON_ASK_ROW_H
#define COMMON_ASK_ROW_H

#include "common/ask/number.h"
#include "common/request/answer.h"

struct row {
    const struct answer *answer;
    const struct ctr_series *series;
    struct ctr_statistic statistic;

    /* The series' readings in the answer's three parts. Each is NULL if that part lacks it. */
    const struct ctr_reading *present, *increase, *start;
};

struct rows {
    struct row *items;
    size_t count, capacity;
};

/*
 * Adds a row for each statistic that the selectors ask of each series, in the answer's order. With
 * no selectors, which may be NULL, each series has one row. The rows point into the answer. One
 * that has several parts must have been grouped by program.
 */
void rows_of_answer(struct rows *rows, const struct answer *answer,
                    const struct ctr_selectors *selectors);

/* The reading that the row's value comes from, or NULL. */
const struct ctr_reading *row_reading(const struct row *row);

struct number row_value(const struct row *row);

/* Whether nothing was observed, which alone leaves a quantile or a mean with no value. */
bool row_is_idle(const struct row *row);

/* For a row that has no value: the rest of a sentence that starts with its selector. */
const char *row_why_unknown(const struct row *row);

/* The statistic of what was observed during the answer's span alone, such as its p99. */
struct number row_during(const struct row *row);

/* How much it rose during the span, or how far a gauge moved. A quantile has no such number. */
struct number row_change(const struct row *row);

/* That, per second. */
struct number row_rate(const struct row *row);

/* Whether a series' statistic can have a change and a rate. */
bool has_rate(struct ctr_statistic statistic, const struct ctr_series *series);

#endif
