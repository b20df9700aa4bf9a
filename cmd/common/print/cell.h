/* A cell: one field of a row, which knows how to show itself and how to compare. */
#ifndef COMMON_PRINT_CELL_H
#define COMMON_PRINT_CELL_H

#include "common/ask/number.h"
#include "common/base/text.h"

/* A field's value. A pipe gets it in full, and a terminal with units. A zeroed one is empty. */
struct cell {
    enum cell_type {
        CELL_EMPTY,
        CELL_TEXT,    /* text */
        CELL_NAME,    /* series and statistic */
        CELL_ID,      /* integer, never grouped */
        CELL_INTEGER, /* integer */
        CELL_DECIMAL, /* integer billionths */
        CELL_TIME,    /* integer nanoseconds since the epoch */
        CELL_REAL,    /* real */
        CELL_PERCENT, /* real */
    } type;
    enum unit unit; /* of an integer, a decimal or a real */
    bool signed_;   /* a change: a terminal shows its plus sign */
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
#define UNIT_CELL(of, value) ((struct cell){.type = CELL_INTEGER, .unit = (of), .integer = (value)})
#define REAL_CELL(cell_type, value) ((struct cell){.type = (cell_type), .real = (value)})

static inline bool cell_is_number(const struct cell *cell)
{
    return cell->type >= CELL_ID;
}

/* NAN if it holds no number. */
double cell_real(const struct cell *cell);

struct cell number_cell(struct number number);

/* A statistic of a reading: with its unit, and empty where there is none. */
struct cell statistic_cell(struct ctr_statistic statistic, const struct ctr_series *series,
                           const struct ctr_reading *reading);

/* A cell as a terminal shows it, or as a pipe does. Spaces are escaped unless it ends the line. */
void text_add_cell(struct text *text, const struct cell *cell, bool terminal, bool last);

/* A cell's number as a JSON value, which is null if it has none. */
void text_add_json_number(struct text *text, struct cell cell);
void json_add_cell(struct text *text, const char *key, struct cell cell); /* after its key */

/* Numbers by value, text by bytes; empty cells come first. */
int compare_cells(const struct cell *a, const struct cell *b);

/* The order of --sort: amounts fall, text, ids and times rise, and empty cells come last. */
int compare_for_sort(const struct cell *a, const struct cell *b, bool reversed);

#endif
