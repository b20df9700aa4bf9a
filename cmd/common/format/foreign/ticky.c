/* Reads a GHC ticky-ticky report: a summary, which is passed over, closures, and global counters.
 */
#include "common/base/numbers.h"
#include "common/base/values.h"
#include "common/format/foreign/import.h"
#include "common/format/input/lines.h"
#include "format/name.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define DIGITS "0123456789"
#define BLANKS " \t"
#define ENTRIES_WIDTH 11
#define TYPE_SIZE 32

enum { ENTRIES, ALLOC, ALLOCD, COLUMNS };

static const struct {
    const char *title, *help;
} columns[COLUMNS] = {
    {"Entries", "Times that the closure was entered"},
    {"Alloc", "Bytes that the closure allocated"},
    {"Allocd", "Bytes allocated for the closure"},
};

struct report {
    struct import import;
    struct lines lines;
    size_t width; /* of the two columns of bytes, which depends on GHC's version */
};

static bool is_heading(const char *line)
{
    return !fnmatch("Entries*Alloc*Alloc'd*STG*Name*", line, 0);
}

/* A long command line can push the headings out of what is seen here. */
static bool recognise(const struct input *input)
{
    const char *line = strstr(input->bytes, "Alloc'd");

    while (line && line > input->bytes && !strchr("\r\n", line[-1]))
        line--;
    return (line && is_heading(line + strspn(line, BLANKS))) ||
           !fnmatch("*.ticky", input->path, FNM_CASEFOLD);
}

static void copy_part(char *copy, size_t size, const char *start, size_t length)
{
    length = strnlen(start, length < size ? length : size - 1);
    memcpy(copy, start, length);
    copy[length] = '\0';
}

/* The command line is such as `'./a b' 'c' +RTS '-r'`. */
static void name_program(char *command, char program[CTR_MAX_NAME + 1])
{
    bool quoted = *command == '\'';

    command += quoted;
    command[strcspn(command, quoted ? "'" : BLANKS)] = '\0';
    copy_part(program, CTR_MAX_NAME + 1, path_name(command), CTR_MAX_NAME);
}

/* Reads up to the closures' headings. */
static int read_summary(struct report *report)
{
    char program[CTR_MAX_NAME + 1] = "", *line;

    while ((line = lines_next(&report->lines)) && !is_heading(line))
        if (!*program && strstr(line, "+RTS"))
            name_program(line, program);
    if (!line)
        return ctr_fail(report->import.error, EBADMSG,
                        "not a whole ticky report: the table of closures is missing");
    report->width = strstr(line, "Alloc") + strlen("Alloc") - (line + strlen("Entries"));
    struct ctr_origin origin = {
        .source = "ticky",
        .program = *program ? program : "ticky",
        .state = CTR_STATE_EXITED,
    };

    return import_begin(&report->import, origin);
}

/*
 * Takes a number off a row as it was printed. Nothing parts the columns, so a number that fills
 * its own runs into the one before, which is then known by its padding.
 */
static int take_number(const char **row, size_t width, size_t next_width, ctr_value *value,
                       struct ctr_error *error)
{
    size_t padding = strspn(*row, BLANKS), length = strspn(*row + padding, DIGITS);
    char digits[NUMBER_SIZE];

    if (next_width && padding < width && padding + length >= width + next_width) {
        if (!padding && length > width + next_width)
            return ctr_fail(error, EBADMSG, "two numbers run together, and cannot be parted");
        length = width - padding;
    } else if (!length || !strchr(BLANKS, (*row)[padding + length])) {
        return ctr_fail(error, EBADMSG, "a closure's row must start with four numbers");
    }
    copy_part(digits, sizeof(digits), *row + padding, length);
    *row += padding + length;
    return parse_value(digits, value, error);
}

/*
 * Turns `go{v s2T} (Main) (fun) in r2U` into Main.go and fun. The uniques go, since they change
 * from build to build.
 */
static void name_closure(char *rest, char closure[CTR_MAX_LABEL + 1], char type[TYPE_SIZE])
{
    const char *module = "", *name = next_field(&rest);
    const char *unique = strstr(name, "{v");
    int length = (int)strnlen(name, unique ? (size_t)(unique - name) : CTR_MAX_LABEL);

    for (char *field; (field = next_field(&rest));) {
        if (*field++ != '(')
            continue;
        field[strcspn(field, ")")] = '\0';
        if (*field >= 'A' && *field <= 'Z')
            module = field;
        else
            copy_part(type, TYPE_SIZE, field, TYPE_SIZE);
    }
    snprintf(closure, CTR_MAX_LABEL + 1, "%s%s%.*s", module, *module ? "." : "", length, name);
}

static int add_closure(struct report *report, char *name, const ctr_value values[COLUMNS])
{
    char closure[CTR_MAX_LABEL + 1], type[TYPE_SIZE] = "";
    int result = 0;

    name_closure(name, closure, type);
    for (size_t i = 0; i < COLUMNS && !result; i++) {
        struct ctr_series series = {
            .category = "Ticky.Closure",
            .title = columns[i].title,
            .help = columns[i].help,
            .labels = (const char *const[]){"closure", closure, *type ? "type" : NULL, type, NULL},
            .kind = CTR_KIND_COUNTER,
            .reading.value = values[i],
        };

        result = import_series(&report->import, series);
    }
    return result;
}

/* printed is where the line stands in the input, with its padding before it. */
static int read_closure(struct report *report, char *line, const char *printed)
{
    const size_t widths[] = {ENTRIES_WIDTH, report->width, report->width, 0, 0};
    const char *row = printed;
    ctr_value values[COLUMNS + 1];

    while (row[-1] == ' ')
        row--;
    for (size_t i = 0; i <= COLUMNS; i++) {
        int result = take_number(&row, widths[i], widths[i + 1], &values[i], report->import.error);

        if (result)
            return result;
    }
    char *rest = line + strnlen(line, row - printed);

    /* The last number is of arguments, whose kinds follow if there are any. */
    if (values[COLUMNS])
        next_field(&rest);
    if (!rest[strspn(rest, BLANKS)])
        return ctr_fail(report->import.error, EBADMSG, "the closure has no name");
    return add_closure(report, rest, values);
}

static int read_counter(struct report *report, char *line)
{
    const char *value = next_field(&line);
    struct ctr_series series = {
        .category = "Ticky", .title = next_field(&line), .kind = CTR_KIND_COUNTER};

    if (!series.title || parse_value(value, &series.reading.value, report->import.error))
        return ctr_fail(report->import.error, EBADMSG, "expected a whole number and a name");
    /* GHC puts a ! in the name of a counter whose value is wrong. */
    return strchr(series.title, '!') ? 0 : import_series(&report->import, series);
}

static bool is_rule(const char *line, const char *characters)
{
    return !line[strspn(line, characters)];
}

static int read_tables(struct report *report)
{
    const char *from = report->lines.next;
    bool in_counters = false, whole = false;

    for (char *line; (line = lines_next(&report->lines)); from = report->lines.next) {
        int result = 0;

        if (is_rule(line, "*")) {
            in_counters = true;
        } else if (in_counters) {
            result = read_counter(report, line);
            whole = true;
        } else if (!is_rule(line, "-")) {
            result = read_closure(report, line, from + strspn(from, BLANKS "\r\n"));
        }
        if (result) {
            error_at_line(report->import.error, report->lines.number, NULL);
            return result;
        }
    }
    return whole ? 0
                 : ctr_fail(report->import.error, EBADMSG,
                            "not a whole ticky report: the global counters are missing");
}

static int read_ticky(const struct input *input, struct ctr_snapshot *snapshot,
                      struct ctr_error *error)
{
    struct report report = {.import = {input, snapshot, error}};
    int result = lines_open(&report.lines, input, error);

    if (result)
        return result;
    result = read_summary(&report);
    if (!result)
        result = read_tables(&report);
    lines_close(&report.lines);
    return import_end(&report.import, result);
}

const struct input_format ticky_format = {recognise, read_ticky};
