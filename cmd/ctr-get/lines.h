/* ctr-get's lines of several fields: a time for --history, the labels of --by, and the numbers. */
#ifndef CTR_GET_LINES_H
#define CTR_GET_LINES_H

#include "ctr-get/get.h"

/* What a gauge was during a step. Each is NAN if it is not known, as for any other number. */
struct band {
    double low, mean, high;
};

struct number_line {
    int64_t time;
    const char *const *labels;
    struct cell *numbers; /* one for each item */
    struct band *bands;   /* the same, but only for svg */
    const char *note;     /* its marks as the format has them, or the length of a gap; or NULL */
    bool gap;             /* it is no sample, but stands for missing ones */
};

/* A zeroed one is empty. */
struct number_lines {
    LIST(struct number_line) list;
    struct ctr_pool pool;
};

/* Adds a line with no numbers yet, and a copy of the labels, which may be NULL. */
struct number_line *add_line(struct number_lines *lines, const struct get_options *options,
                             int64_t time, const char *const *labels);

/* Adds a group's line. Returns whether it has any number. */
bool add_group_line(struct number_lines *lines, const struct get_options *options, int64_t time,
                    const struct groups *groups, const struct group *group);

/* Dies unless the items and keys fit on one. */
void check_line_width(const struct get_options *options);

/* The labels of each group that has a line, in the order of their first. */
struct label_sets {
    const char *const **items;
    size_t count, capacity;
};

void list_groups(struct label_sets *groups, const struct number_lines *lines);

/* What a chart calls one item in one group. */
void text_add_title(struct text *text, const struct get_options *options, size_t item,
                    const char *const *labels);

/* As a table or as tsv. */
void print_number_lines(struct get_options *options, const struct number_lines *lines);

void number_lines_release(struct number_lines *lines);

#endif
