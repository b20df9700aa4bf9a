/*
 * What ctr-get was asked for, and the lines of numbers that all its forms print. Its "items" are
 * its selectors and then its expressions; each gives one number in each group. A line has those
 * numbers, after a time for --history and the labels of --by.
 */
#ifndef CTR_GET_GET_H
#define CTR_GET_GET_H

#include "common/ask/group.h"
#include "common/print/output.h"

struct get_options {
    struct request request;
    struct output output;
    bool rate, total, history;
};

size_t item_count(const struct get_options *options);

/* The item's selector, or NULL if it is an expression; and the other way round. */
const struct ctr_selector *item_selector(const struct get_options *options, size_t item);
const struct expression *item_expression(const struct get_options *options, size_t item);

/* What to call it: a selector's text, or an expression's name or else its text. */
const char *item_title(const struct get_options *options, size_t item);

/* Fills empty groups from an answer. Dies if some matches cannot be added. */
void add_up(struct groups *groups, const struct get_options *options, struct answer *answer);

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

/*
 * Without --history: all of the numbers or none, so that a script never takes one item's for
 * another's. Returns the exit status.
 */
int print_numbers(struct get_options *options);

/* With --history: a line for each of countd's samples, or steps. Returns the exit status. */
int print_history(struct get_options *options);

/* About how many bars a chart in text has room for. */
int chart_width(FILE *file);

/* A chart for each item that has any number, in each group. */
void draw_charts(const struct get_options *options, const struct number_lines *lines);

#endif
