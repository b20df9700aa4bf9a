/* Settles a command's format and columns, and then prints its rows as a table or as tsv. */
#include "common/print/output.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* A larger batch costs a short listing more in page faults than it saves in writes. */
#define BATCH_BYTES 12288
/* One long name must not push every row off the screen. */
#define WIDEST_PADDING 72
#define GAP 2
/* A spare column at the end is cut short, down to this, before any column is lost. */
#define NARROWEST_TAIL 24

static const char *const format_names[] = {
    "table", "tsv", "json", "prometheus", "markdown", "junit", "chrome", "svg",
};

int take_format(void *target, const char *value, struct ctr_error *error)
{
    struct output *output = target;
    const char *words[LENGTH(format_names) + 1] = {NULL};
    enum format formats[LENGTH(format_names)] = {0};
    size_t count = 0;

    for (size_t format = 0; format < LENGTH(format_names); format++) {
        if (output->formats & 1U << format) {
            words[count] = format_names[format];
            formats[count] = format;
            count++;
        }
    }
    int chosen = choose_word(value, words, error);

    if (chosen < 0)
        return chosen;
    output->format = formats[chosen];
    output->format_given = true;
    return 0;
}

int take_json(void *target, const char *value, struct ctr_error *error)
{
    return take_format(target, "json", error);
}

int take_headings(void *target, const char *value, struct ctr_error *error)
{
    ((struct output *)target)->headings = HEADINGS_ON;
    return 0;
}

int take_no_headings(void *target, const char *value, struct ctr_error *error)
{
    ((struct output *)target)->headings = HEADINGS_OFF;
    return 0;
}

enum format output_format(struct output *output)
{
    if (!output->file)
        output->file = stdout;
    if (!output->format_given)
        output->format = isatty(fileno(output->file)) ? FORMAT_TABLE : FORMAT_TSV;
    output->format_given = true;
    return output->format;
}

static const struct column *find_column(const struct output *output, const char *name,
                                        size_t length)
{
    for (const struct column *column = output->columns; column->name; column++)
        if (!strncasecmp(column->name, name, length) && !column->name[length])
            return column;
    struct text names = {0};

    for (const struct column *column = output->columns; column->name; column++)
        text_printf(&names, " %s", column->name);
    warning("unknown column '%.*s': there are%s", (int)length, name, names.data);
    text_release(&names);
    exit(trouble_status);
}

static bool is_shown(const struct output *output, const struct column *column)
{
    for (size_t i = 0; i < output->shown_count; i++)
        if (output->shown[i] == column)
            return true;
    return false;
}

static void show_columns(struct output *output, const char *list, bool skips_shown)
{
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, ", ");
        const struct column *column = find_column(output, list, length);

        if (output->shown_count == MAX_COLUMNS)
            die("more than %d columns", MAX_COLUMNS);
        if (!skips_shown || !is_shown(output, column))
            output->shown[output->shown_count++] = column;
        list += length;
    } while (*list++);
}

static bool wants_colour(FILE *file)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

    return !(refusal && *refusal) && terminal && strcmp(terminal, "dumb") != 0 &&
           isatty(fileno(file));
}

size_t terminal_width(FILE *file)
{
    struct winsize size;

    return ioctl(fileno(file), TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

void output_prepare(struct output *output)
{
    const char *wanted = output->wanted_columns, *order = output->wanted_order;

    output->colour = output_format(output) == FORMAT_TABLE && wants_colour(output->file);
    if (wanted && output->format > FORMAT_TSV && output->format != FORMAT_MARKDOWN)
        die("-o chooses columns, and the %s format has none", format_names[output->format]);
    if (output->format == FORMAT_TABLE && !wanted)
        output->terminal_width = terminal_width(output->file);
    output->shown_count = 0;
    if (output->default_columns && (!wanted || *wanted == '+'))
        show_columns(output, output->default_columns, false);
    /* A table's usual columns vary, so it may have an added one already. Scripts count fields. */
    if (wanted && *wanted == '+')
        show_columns(output, wanted + 1, output->format != FORMAT_TSV);
    else if (wanted)
        show_columns(output, wanted, false);
    if (order) {
        output->reversed = *order == '-';
        if (output->reversed)
            order++;
        output->order = find_column(output, order, strlen(order));
    }
}

void print_column_help(const void *columns)
{
    puts("\nColumns:");
    for (const struct column *column = columns; column->name; column++)
        printf(" %12s  %s\n", column->name, column->help);
}

static const char *const colour_codes[] = {"", "\33[2m", "\33[31m", "\33[32m", "\33[36m"};

struct sort_key {
    struct cell cell;
    size_t row;
};

static int compare_keys(const void *left, const void *right, void *reversed)
{
    const struct sort_key *a = left, *b = right;
    int order = compare_for_sort(&a->cell, &b->cell, *(bool *)reversed);

    if (order)
        return order;
    return a->row > b->row ? 1 : -1;
}

void sort_rows(const struct output *output, void *rows, size_t count, size_t size)
{
    if (!output->order || count < 2)
        return;
    struct sort_key *keys = allocate(count, sizeof(*keys));
    char *unsorted = memcpy(allocate(count, size), rows, count * size);
    bool reversed = output->reversed;

    for (size_t i = 0; i < count; i++)
        keys[i] = (struct sort_key){output->order->get(unsorted + i * size, output->order), i};
    qsort_r(keys, count, sizeof(*keys), compare_keys, &reversed);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)rows + i * size, unsorted + keys[i].row * size, size);
    free(unsorted);
    free(keys);
}

/* The cell in the i'th column that is shown. A NULL row stands for the headings. */
static struct cell cell_at(const struct output *output, const void *row, size_t i)
{
    const struct column *column = output->shown[i];

    return row ? column->get(row, column) : TEXT_CELL(column->name);
}

static void measure_row(struct output *output, const void *row, struct text *field)
{
    for (size_t i = 0; i < output->shown_count; i++) {
        struct cell cell = cell_at(output, row, i);

        text_clear(field);
        text_add_cell(field, &cell, true, false);
        size_t width = text_width(field->data);

        if (width > output->widths[i])
            output->widths[i] = MIN(width, WIDEST_PADDING);
        if (cell_is_number(&cell) && cell.type != CELL_TIME)
            output->numeric[i] = true;
    }
}

/* The terminal's width that is left for the last column; below zero if the others overflow it. */
static ptrdiff_t room_for_last(const struct output *output)
{
    ptrdiff_t room = (ptrdiff_t)output->terminal_width;

    for (size_t i = 0; i + 1 < output->shown_count; i++)
        room -= (ptrdiff_t)output->widths[i] + GAP;
    return room;
}

/* Whether the last column is text that may be cut short to fit the terminal, as HELP is. */
static bool cuts_last(const struct output *output)
{
    size_t last = output->shown_count - 1;

    return output->terminal_width && output->shown[last]->spare && !output->numeric[last];
}

static bool fits(const struct output *output)
{
    ptrdiff_t needed = (ptrdiff_t)output->widths[output->shown_count - 1];

    return room_for_last(output) >= (cuts_last(output) ? MIN(needed, NARROWEST_TAIL) : needed);
}

/* Stops showing the column that is least needed. Returns false if all are needed. */
static bool lose_column(struct output *output)
{
    size_t lost = 0;

    for (size_t i = 0; i < output->shown_count; i++)
        if (output->shown[i]->spare > output->shown[lost]->spare)
            lost = i;
    if (!output->shown[lost]->spare)
        return false;
    for (output->shown_count--; lost < output->shown_count; lost++) {
        output->shown[lost] = output->shown[lost + 1];
        output->widths[lost] = output->widths[lost + 1];
        output->numeric[lost] = output->numeric[lost + 1];
    }
    return true;
}

static void cut_short(struct text *field, ptrdiff_t room)
{
    if ((ptrdiff_t)text_width(field->data) <= room)
        return;
    while (field->length && (ptrdiff_t)text_width(field->data) + 3 > room)
        text_erase_last(field);
    text_add(field, "...");
}

/* The escape sequence that starts a cell's colour, or "". Headings are bold. */
static const char *colour_code(const struct output *output, const void *row, enum colour colour)
{
    if (!output->colour)
        return "";
    return row ? colour_codes[colour] : "\33[1m";
}

/* Numbers stand at the right of their column, and text at the left. */
static void add_table_row(const struct output *output, const void *row, struct text *line,
                          struct text *field)
{
    for (size_t i = 0; i < output->shown_count; i++) {
        struct cell cell = cell_at(output, row, i);
        const char *colour = colour_code(output, row, cell.colour);
        bool last = i + 1 == output->shown_count;

        text_clear(field);
        text_add_cell(field, &cell, true, last);
        if (last && cuts_last(output))
            cut_short(field, room_for_last(output));
        int padding = MAX(0, (int)output->widths[i] - (int)text_width(field->data));
        int before = output->numeric[i] ? padding : 0;

        text_printf(line, "%*s%s%s", before, "", colour, field->data);
        if (*colour)
            text_add(line, "\33[m");
        if (!last)
            text_printf(line, "%*s", padding - before + GAP, "");
    }
    text_add_char(line, '\n');
}

static void add_tsv_row(const struct output *output, const void *row, struct text *line)
{
    for (size_t i = 0; i < output->shown_count; i++) {
        struct cell cell = cell_at(output, row, i);
        bool last = i + 1 == output->shown_count;

        text_add_cell(line, &cell, false, last);
        text_add_char(line, last ? '\n' : '\t');
    }
}

static void add_row(const struct output *output, const void *row, struct text *line,
                    struct text *field)
{
    if (output->format == FORMAT_TABLE)
        add_table_row(output, row, line, field);
    else
        add_tsv_row(output, row, line);
}

static bool wants_headings(const struct output *output)
{
    if (output->headings == HEADINGS_AUTO)
        return output->format == FORMAT_TABLE;
    return output->headings == HEADINGS_ON;
}

void print_rows(struct output *output, const void *rows, size_t count, size_t size)
{
    bool table = output->format == FORMAT_TABLE;
    bool headings = count && !output->started && wants_headings(output);
    struct text lines = {0}, field = {0};

    if (table && headings)
        measure_row(output, NULL, &field);
    for (size_t i = 0; table && i < count; i++)
        measure_row(output, (const char *)rows + i * size, &field);
    while (output->terminal_width && !output->started && !fits(output) && lose_column(output))
        continue;
    if (headings)
        add_row(output, NULL, &lines, &field);
    for (size_t i = 0; i < count; i++) {
        add_row(output, (const char *)rows + i * size, &lines, &field);
        if (lines.length > BATCH_BYTES)
            text_write(&lines, output->file);
        output->started = true;
    }
    text_write(&lines, output->file);
    text_release(&lines);
    text_release(&field);
}
