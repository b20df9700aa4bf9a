/* Makes, compares and shows the fields of a row. */
#include "common/print/cell.h"

#include "common/base/numbers.h"
#include "common/format/json.h"
#include "common/format/names.h"
#include "snapshot/sort.h"

#include <math.h>
#include <string.h>

struct cell number_cell(struct number number)
{
    static const enum cell_type types[] = {
        [NUMBER_NONE] = CELL_EMPTY,
        [NUMBER_WHOLE] = CELL_INTEGER,
        [NUMBER_DECIMAL] = CELL_DECIMAL,
    };

    if (number.type == NUMBER_REAL)
        return (struct cell){CELL_REAL, number.unit, .real = number.real};
    return (struct cell){types[number.type], number.unit, .integer = number.integer};
}

struct cell statistic_cell(struct ctr_statistic statistic, const struct ctr_series *series,
                           const struct ctr_reading *reading)
{
    return number_cell(statistic_number(statistic, series, reading));
}

static bool is_real(const struct cell *cell)
{
    return cell->type >= CELL_REAL;
}

double cell_real(const struct cell *cell)
{
    if (!cell_is_number(cell))
        return NAN;
    if (cell->type == CELL_DECIMAL)
        return (double)cell->integer / CTR_BILLION;
    return is_real(cell) ? cell->real : (double)cell->integer;
}

/* Rounds billionths to five significant digits, or to a whole number if that has more. */
static ctr_value round_for_people(ctr_value billionths)
{
    ctr_value size = billionths < 0 ? -billionths : billionths, unit = 1;

    while (unit < CTR_BILLION && size / unit >= 100000)
        unit *= 10;
    size = ctr_value_add(size, unit / 2) / unit * unit;
    return billionths < 0 ? -size : size;
}

static const char *format_in_full(char buffer[NUMBER_SIZE], const struct cell *cell)
{
    if (cell->type == CELL_TIME)
        return format_time(buffer, (int64_t)cell->integer);
    if (cell->type == CELL_DECIMAL)
        return format_billionths(buffer, cell->integer);
    return is_real(cell) ? format_real(buffer, cell->real) : format_value(buffer, cell->integer);
}

static const char *format_for_people(char buffer[NUMBER_SIZE], const struct cell *cell)
{
    if (cell->unit)
        return format_in_unit(buffer, cell_real(cell), cell->unit);
    switch (cell->type) {
    case CELL_INTEGER:
        return format_grouped(buffer, cell->integer);
    case CELL_DECIMAL:
        return format_billionths(buffer, round_for_people(cell->integer));
    case CELL_REAL:
        return format_scaled(buffer, cell->real);
    default:
        return format_in_full(buffer, cell);
    }
}

/* In a pipe, a lone - is an empty field and a space ends one, so text must escape both. */
static void add_string(struct text *text, const char *string, bool terminal, bool last)
{
    if (terminal)
        text_add_printable(text, string);
    else if (!strcmp(string, "-"))
        text_add(text, "\\x2d");
    else
        text_add_escaped(text, string, last && *string != ' ' ? "" : " ");
}

void text_add_cell(struct text *text, const struct cell *cell, bool terminal, bool last)
{
    char buffer[NUMBER_SIZE];

    if (cell->type == CELL_EMPTY || (cell->type == CELL_TEXT && (!cell->text || !*cell->text))) {
        text_add_char(text, '-');
    } else if (cell->type == CELL_TEXT) {
        add_string(text, cell->text, terminal, last);
    } else if (cell->type == CELL_NAME) {
        text_add_name(text, cell->series, cell->statistic);
    } else {
        if (terminal && cell->signed_ && cell_real(cell) > 0)
            text_add_char(text, '+');
        text_add(text, terminal ? format_for_people(buffer, cell) : format_in_full(buffer, cell));
        if (terminal && cell->type == CELL_PERCENT)
            text_add_char(text, '%');
    }
}

void text_add_json_number(struct text *text, struct cell cell)
{
    if (!isfinite(cell_real(&cell)))
        text_add(text, "null");
    else
        text_add_cell(text, &cell, false, true);
}

void json_add_cell(struct text *text, const char *key, struct cell cell)
{
    json_add_key(text, key);
    text_add_json_number(text, cell);
}

int compare_cells(const struct cell *a, const struct cell *b)
{
    if (cell_is_number(a) && cell_is_number(b)) {
        bool same_scale = (a->type == CELL_DECIMAL) == (b->type == CELL_DECIMAL);

        /* A double would take large integers that are close for equal. */
        if (!is_real(a) && !is_real(b) && same_scale)
            return (a->integer > b->integer) - (a->integer < b->integer);
        return (cell_real(a) > cell_real(b)) - (cell_real(a) < cell_real(b));
    }
    if (a->type != b->type || a->type == CELL_EMPTY)
        return (int)a->type - (int)b->type;
    if (a->type == CELL_NAME)
        return ctr_series_compare(a->series, b->series);
    return strcmp(a->text ? a->text : "", b->text ? b->text : "");
}

int compare_for_sort(const struct cell *a, const struct cell *b, bool reversed)
{
    if (a->type == CELL_EMPTY || b->type == CELL_EMPTY)
        return -compare_cells(a, b);
    bool falling = cell_is_number(a) && a->type != CELL_ID && a->type != CELL_TIME;

    return falling != reversed ? compare_cells(b, a) : compare_cells(a, b);
}
