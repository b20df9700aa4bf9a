/* Settles how a command prints: its format, its columns and their order. */
#include "common/print/output.h"

#include "common/base/list.h"
#include "common/base/message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

static void show_columns(struct output *output, const char *list)
{
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, ", ");

        if (output->shown_count == MAX_COLUMNS)
            die("more than %d columns", MAX_COLUMNS);
        output->shown[output->shown_count++] = find_column(output, list, length);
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
        show_columns(output, output->default_columns);
    if (wanted)
        show_columns(output, *wanted == '+' ? wanted + 1 : wanted);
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
