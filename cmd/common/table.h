/* Rows as text. One table of a command's columns drives -o, --sort, --help and both formats. */
#ifndef COMMON_TABLE_H
#define COMMON_TABLE_H

#include "common/options.h"
#include "common/text.h"

/* A field's value. A pipe gets it in full, and a terminal with units. A zeroed one is empty. */
struct cell {
    enum cell_type {
        CELL_EMPTY,
        CELL_TEXT,     /* text */
        CELL_NAME,     /* series and statistic */
        CELL_ID,       /* integer, never grouped */
        CELL_INTEGER,  /* integer */
        CELL_SIZE,     /* integer bytes */
        CELL_DURATION, /* integer nanoseconds */
        CELL_TIME,     /* integer nanoseconds since the epoch */
        CELL_REAL,     /* real */
        CELL_PERCENT,  /* real */
    } type;
    bool signed_; /* a change: a terminal shows its plus sign */
    enum colour { COLOUR_NONE, COLOUR_DIM, COLOUR_RED, COLOUR_GREEN, COLOUR_CYAN } colour;
    union {
        const char *text;
        ctr_value integer;
        double real;
        struct {
            const struct ctr_series *series;
            struct ctr_statistic statistic;
        };
    };
};

#define TEXT_CELL(string) ((struct cell){.type = CELL_TEXT, .text = (string)})
#define INTEGER_CELL(cell_type, value) ((struct cell){.type = (cell_type), .integer = (value)})
#define REAL_CELL(cell_type, value) ((struct cell){.type = (cell_type), .real = (value)})

static inline bool cell_is_number(const struct cell *cell)
{
    return cell->type >= CELL_ID;
}

/* A statistic of a reading: a duration where it is one, and empty where there is none. */
struct cell statistic_cell(struct ctr_statistic statistic, enum ctr_kind kind,
                           const struct ctr_reading *reading);

/* A cell as a terminal shows it, or as a pipe does. Spaces are escaped unless it ends the line. */
void text_add_cell(struct text *text, const struct cell *cell, bool terminal, bool last);

/* Numbers by value, text by bytes; empty cells come first. */
int compare_cells(const struct cell *a, const struct cell *b);

/* The order of --sort: amounts fall, text, ids and times rise, and empty cells come last. */
int compare_for_sort(const struct cell *a, const struct cell *b, bool reversed);

struct column {
    const char *name; /* in capitals; NULL ends a table */
    const char *help;
    struct cell (*get)(const void *row, const struct column *column);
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
};

#define FORMATS_TEXT (1U << FORMAT_TABLE | 1U << FORMAT_TSV)
#define FORMATS_USUAL (FORMATS_TEXT | 1U << FORMAT_JSON)
#define MAX_COLUMNS 32

/* How a command prints. It fills in the first part, parses options, and calls output_prepare(). */
struct output {
    FILE *file;
    const struct column *columns;
    const char *default_columns; /* "A,B,C" */
    unsigned formats;            /* a bit for each that the command has */

    bool format_given;
    enum format format;
    enum { HEADINGS_AUTO, HEADINGS_ON, HEADINGS_OFF } headings;
    const char *wanted_columns, *wanted_order;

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

/* Settles the format. A command whose usual columns depend on it asks before preparing. */
enum format output_format(struct output *output);

/* Settles the columns and their order, or dies naming the mistake. */
void output_prepare(struct output *output);

/* Puts an array of rows in the order of --sort, if it was given. Equal rows keep theirs. */
void sort_rows(const struct output *output, void *rows, size_t count, size_t size);

/* Prints an array of rows as a table or as tsv. Headings come once, before the first batch. */
void print_rows(struct output *output, const void *rows, size_t count, size_t size);

#endif
