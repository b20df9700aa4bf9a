/* How a command prints. One table of its columns drives -o, --sort, --help and the text formats. */
#ifndef COMMON_PRINT_OUTPUT_H
#define COMMON_PRINT_OUTPUT_H

#include "common/base/options.h"
#include "common/print/cell.h"

struct column;

/* Gives a row's cell in a column. What a row is, each table of columns decides. */
typedef struct cell cell_getter(const void *row, const struct column *column);

/*
 * Defines a getter that gives one expression, in which row and column are at hand:
 *     static CELL_GETTER(get_pid, struct process, INTEGER_CELL(CELL_ID, row->pid))
 */
#define CELL_GETTER(name, row_type, ...)                                                           \
    struct cell name(const void *pointer, const struct column *column)                             \
    {                                                                                              \
        const row_type *row = pointer;                                                             \
                                                                                                   \
        return __VA_ARGS__;                                                                        \
    }

struct column {
    const char *name; /* in capitals; NULL ends a table */
    const char *help;
    cell_getter *get;
    struct ctr_statistic statistic; /* for a getter that serves several columns */
    int spare; /* a terminal too narrow for the usual columns loses the highest first; 0 stays */
};

enum format {
    FORMAT_TABLE,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_PROMETHEUS,
    FORMAT_MARKDOWN,
    FORMAT_JUNIT,
    FORMAT_CHROME,
    FORMAT_SVG,
};

#define FORMATS_TEXT (1U << FORMAT_TABLE | 1U << FORMAT_TSV)
#define FORMATS_USUAL (FORMATS_TEXT | 1U << FORMAT_JSON)
#define MAX_COLUMNS 32

/* How a command prints. */
struct output {
    /* The command sets these. */
    FILE *file;
    const struct column *columns;
    const char *default_columns; /* "A,B,C" */
    unsigned formats;            /* a bit for each that the command has */

    /* Its options set these. */
    bool format_given;
    enum format format;
    enum { HEADINGS_AUTO, HEADINGS_ON, HEADINGS_OFF } headings;
    const char *wanted_columns, *wanted_order;

    /* output_prepare() and printing work these out. */
    const struct column *shown[MAX_COLUMNS];
    size_t shown_count;
    const struct column *order; /* or NULL */
    bool reversed, colour, started;
    size_t terminal_width;      /* that the usual columns should fit, or 0 */
    size_t widths[MAX_COLUMNS]; /* only grow, so that later batches of rows line up */
    bool numeric[MAX_COLUMNS];
};

option_taker take_format, take_json, take_headings, take_no_headings;

/* clang-format off */
#define FORMAT_OPTIONS(output, words) \
    {0, "format", "FORMAT", words, take_format, output}, \
    {'j', "json", NULL, "the same as --format json", take_json, output}
#define HEADING_OPTIONS(output) \
    {0, "headings", NULL, "print headings, even in a pipe", take_headings, output}, \
    {0, "no-headings", NULL, "print none, even on a terminal", take_no_headings, output}
#define COLUMN_OPTIONS(output) \
    {'o', "output", "COLUMNS", "the columns to show; +COLUMNS adds to the usual", \
     take_string, &(output)->wanted_columns}, \
    HEADING_OPTIONS(output)
#define SORT_OPTION(output) \
    {0, "sort", "COLUMN", "largest first, or A to Z; -COLUMN reverses", \
     take_string, &(output)->wanted_order}
/* clang-format on */

/* How many columns a terminal has; 0 if the file is none. */
size_t terminal_width(FILE *file);

/* Settles the format. A command whose usual columns depend on it asks before preparing. */
enum format output_format(struct output *output);

/* Settles the columns and their order, or dies naming the mistake. */
void output_prepare(struct output *output);

/* For struct command: .more_help = COLUMN_HELP(columns) lists them in --help. */
#define COLUMN_HELP(columns)                                                                       \
    {                                                                                              \
        print_column_help, columns                                                                 \
    }
void print_column_help(const void *columns);

/* Puts an array of rows in the order of --sort, if it was given. Equal rows keep theirs. */
void sort_rows(const struct output *output, void *rows, size_t count, size_t size);

/* Prints an array of rows as a table or as tsv. Headings come once, before the first batch. */
void print_rows(struct output *output, const void *rows, size_t count, size_t size);

#endif
