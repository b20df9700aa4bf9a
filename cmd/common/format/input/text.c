/*
 * Reads what ctr-ls prints into a pipe, as it is or as an editor or a spreadsheet has saved it: its
 * usual columns, or those that a heading names.
 */
#include "common/base/memory.h"
#include "common/base/values.h"
#include "common/format/input/lines.h"
#include "common/format/input/records.h"
#include "snapshot/selector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define MAX_COLUMNS 32
#define SEPARATORS " ,;" /* see cut_field() */

enum text_column { PROGRAM, PID, NAME, KIND, VALUE, HELP, ARENA, OTHER };

static const char *const headings[] = {"PROGRAM", "PID", "NAME", "KIND", "VALUE", "HELP", "ARENA"};

struct text_layout {
    enum text_column columns[MAX_COLUMNS];
    size_t count;
    char separator;
};

static const struct text_layout usual_layout = {{PROGRAM, PID, NAME, KIND, VALUE, HELP}, 6, ' '};

struct text_reader {
    const struct input *input;
    struct file_records records;
    struct text_layout layout;
    struct ctr_pool pool; /* for one row's name */
    const char *culprit;  /* the field that an error is about */
};

/* What follows the closing quote of a field that is wholly in quotes; NULL for any other field. */
static char *pass_quoted(char *field, const char *separators)
{
    if (*field != '"')
        return NULL;
    char *quote = strchr(field + 1, '"');

    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    if (!quote)
        return NULL;
    char *after = quote + 1;

    return strchr(separators, *after) || strchr(separators, after[strspn(after, " ")]) ? after
                                                                                       : NULL;
}

/* Takes off the quotes, and makes one of each pair between them. */
static void unquote(char *field)
{
    char *to = field;

    for (const char *from = field + 1; from[1]; from++) {
        *to++ = *from;
        if (*from == '"')
            from++;
    }
    *to = '\0';
}

static char *cut_at(char **rest, const char *separators)
{
    char *start = *rest + strspn(*rest, BLANKS);
    char *after_quotes = pass_quoted(start, separators);
    char *stop = after_quotes ? after_quotes : start;

    stop += strcspn(stop, separators);
    *rest = *stop ? stop + 1 : stop;
    while (stop > start && strchr(BLANKS, stop[-1]))
        stop--;
    *stop = '\0';
    if (after_quotes)
        unquote(start);
    return start;
}

/*
 * Cuts the first field off *rest, in place, and returns it without the spaces or the quotes around
 * it. The separator is a comma, a semicolon, a tab, or a space, which stands for tabs as well. A
 * run of blanks is one separator. Past the end of the row every field is "".
 */
static char *cut_field(char **rest, char separator)
{
    return cut_at(rest, separator == ' ' ? BLANKS : (char[]){separator, '\0'});
}

/* The same for a last field, in which blanks part nothing. */
static char *cut_last_field(char **rest, char separator)
{
    return strchr(BLANKS, separator) ? cut_at(rest, "") : cut_field(rest, separator);
}

/* How many fields tabs alone would part the row into. */
static size_t count_tabbed_fields(const char *row)
{
    size_t count = 1;

    for (row = strchr(row, '\t'); row; row = strchr(row + strspn(row, BLANKS), '\t'))
        count++;
    return count;
}

/* Whether the row has that many fields only if some between two tabs are empty. */
static bool has_empty_tabbed_field(const char *row, size_t count)
{
    size_t tabs = 0;

    if (!strstr(row, "\t\t"))
        return false;
    for (const char *tab = strchr(row, '\t'); tab; tab = strchr(tab + 1, '\t'))
        tabs++;
    return tabs + 1 == count && count_tabbed_fields(row) < count;
}

/* A field that is empty, or is -, is NULL. Returns what the row has after its last column. */
static const char *split_row(char *row, const struct text_layout *layout, char *fields[OTHER + 1])
{
    char separator = layout->separator;

    /* Where tabs part the fields, spaces do not: 1 000 is then no value of 1. */
    if (separator == ' ' && count_tabbed_fields(row) + 1 >= layout->count)
        separator = '\t';
    for (size_t i = 0; i < layout->count; i++) {
        char *field =
            i + 1 < layout->count ? cut_field(&row, separator) : cut_last_field(&row, separator);

        fields[layout->columns[i]] = *field && strcmp(field, "-") != 0 ? field : NULL;
    }
    return row + strspn(row, SEPARATORS);
}

/*
 * These two take a line apart. They return whether it is such a line, with the layout's separator.
 */
typedef bool line_test(char *line, struct text_layout *layout);

/* No row is taken for a heading, since a row has a number. */
static bool is_heading(char *line, struct text_layout *layout)
{
    unsigned missing = 1U << NAME | 1U << KIND | 1U << VALUE;

    for (layout->count = 0; *line && layout->count < MAX_COLUMNS; layout->count++) {
        const char *word = cut_field(&line, layout->separator);
        enum text_column column = PROGRAM;

        if (*word && !word[strspn(word, "-." DIGITS)])
            return false;
        while (column < OTHER && strcasecmp(word, headings[column]) != 0)
            column++;
        layout->columns[layout->count] = column;
        missing &= ~(1U << column);
    }
    return !missing;
}

static bool is_usual_row(char *line, struct text_layout *layout)
{
    char *fields[OTHER + 1] = {0};

    split_row(line, layout, fields);
    return fields[KIND] && ctr_kind_named(fields[KIND]) &&
           (!fields[PID] || strspn(fields[PID], DIGITS));
}

/* If the line passes the test with one of the separators, sets the layout. */
static bool find_layout(const char *line, line_test *test, struct text_layout *layout)
{
    bool found = false;

    for (const char *separator = SEPARATORS; *separator && !found; separator++) {
        struct text_layout tried = usual_layout;
        char *copy = must(strdup(line));

        tried.separator = *separator;
        found = test(copy, &tried);
        if (found)
            *layout = tried;
        free(copy);
    }
    return found;
}

/* The test for a heading is too slow to make on each of a million rows. */
static bool find_heading(const char *line, struct text_layout *layout)
{
    return strcasestr(line, headings[KIND]) && find_layout(line, is_heading, layout);
}

/* Reads up to the first heading or row, and takes the layout from it. False if there is none. */
static bool find_table(struct lines *lines, struct text_layout *layout, bool *headed)
{
    for (char *line; (line = lines_next(lines));) {
        *headed = find_heading(line, layout);
        if (*headed || find_layout(line, is_usual_row, layout))
            return true;
    }
    return false;
}

static const char *plain(char *field)
{
    return field ? ctr_unescape(field) : "";
}

static int read_name(struct text_reader *reader, const char *field, struct ctr_series *series,
                     struct ctr_error *error)
{
    struct ctr_selector selector;
    int result = ctr_selector_parse(&reader->pool, field, &selector, error);

    reader->culprit = field;
    if (result)
        return result;
    if (!selector.literal || selector.has_label_patterns)
        return ctr_fail(error, EINVAL, "not a series' name");
    if (selector.statistic.type != CTR_STAT_VALUE)
        return ctr_fail(error, EINVAL, "a statistic cannot be read back; save with ctr-ls --json");
    series->name = selector.glob;
    series->labels = selector.labels;
    return 0;
}

static int read_value(struct text_reader *reader, const char *field, struct ctr_series *series,
                      struct ctr_error *error)
{
    /* Text holds a distribution's count alone. */
    static const struct ctr_distribution unknown = {.last = CTR_UNKNOWN, .preempted = CTR_UNKNOWN};
    bool may_have_decimals = series->kind == CTR_KIND_GAUGE || !series->kind;
    const char *point = strchr(field, '.');
    ctr_value *value = &series->reading.value;

    reader->culprit = field;
    if (ctr_has_distribution(series->kind))
        series->reading.distribution = &unknown;
    if (strpbrk(field, "eE") && decimal_billionths(field, value))
        return ctr_fail(error, EINVAL, "a spreadsheet has rounded this; make it show all digits");
    if (!point)
        return parse_value(field, value, error);
    /* Some tools write 17 as 17.0. But 17.000 is more likely to be seventeen thousand. */
    if (decimal_whole(field, value))
        return strlen(point) == strlen(".000")
                   ? ctr_fail(error, EINVAL, "ambiguous; leave out the point")
                   : 0;
    if (!may_have_decimals || !decimal_billionths(field, value))
        return ctr_fail(error, EINVAL, "not a whole number, or a gauge's number such as 1234.5");
    series->is_value = true;
    return 0;
}

static int read_row(struct text_reader *reader, char *line, struct ctr_error *error)
{
    char *fields[OTHER + 1] = {0};
    struct ctr_origin origin = {
        .path = reader->input->path, .source = CTR_OWN_SOURCE, .uid = CTR_UNKNOWN};

    reader->culprit = NULL;
    /* A run of tabs is one separator, so the fields after an empty one would move left. */
    if (has_empty_tabbed_field(line, reader->layout.count))
        return ctr_fail(error, EINVAL, "a field is empty; put - in it");
    if (*split_row(line, &reader->layout, fields))
        return ctr_fail(error, EINVAL, "more than %zu fields; one with a '%c' in it needs quotes",
                        reader->layout.count, reader->layout.separator);
    for (enum text_column column = NAME; column <= VALUE; column++)
        if (!fields[column])
            return ctr_fail(error, EINVAL, "no %s field; is it a row of ctr-ls?", headings[column]);
    reader->culprit = fields[PID];
    if (fields[PID] && parse_integer(fields[PID], 0, INT32_MAX, &origin.pid, error))
        return ctr_fail(error, EINVAL, "not a pid");
    struct ctr_series series = {.kind = ctr_kind_named(fields[KIND]), .help = plain(fields[HELP])};
    int result = read_value(reader, fields[VALUE], &series, error);

    if (!result)
        result = read_name(reader, fields[NAME], &series, error);
    if (result)
        return result;
    if (!series.kind) {
        records_leave_out(&reader->records, series.name, fields[KIND]);
        return 0;
    }
    origin.arena = plain(fields[ARENA]);
    origin.program = plain(fields[PROGRAM]);
    struct ctr_origin *found = records_origin(&reader->records, &origin);

    found->series_count++;
    series.origin = found;
    must(ctr_snapshot_add_series(reader->records.snapshot, &series));
    return 0;
}

static int read_rows(struct text_reader *reader, struct lines *lines, struct ctr_error *error)
{
    int result = 0;

    for (char *line; !result && (line = lines_next(lines));) {
        bool is_empty_row = !line[strspn(line, SEPARATORS "\"\t")];

        /* Files that were put end to end have a heading each. */
        if (is_empty_row || find_heading(line, &reader->layout))
            continue;
        result = read_row(reader, line, error);
        if (result)
            error_at_line(error, lines->number, reader->culprit);
        ctr_pool_release(&reader->pool);
    }
    return result;
}

static int read_text(const struct input *input, struct ctr_snapshot *snapshot,
                     struct ctr_error *error)
{
    struct text_reader reader = {input, {snapshot}, usual_layout};
    struct lines lines;
    bool headed = false;
    int result = lines_open(&lines, input, error);

    if (result)
        return result;
    find_table(&lines, &reader.layout, &headed);
    /* What stands above a heading is a title. With no heading, it must be a damaged row. */
    if (!headed)
        lines_rewind(&lines, input);
    result = read_rows(&reader, &lines, error);
    if (!result)
        snapshot->time = MAX(snapshot->time, input_time(input));
    lines_close(&lines);
    records_end(&reader.records, input->path);
    return result;
}

static bool recognise_text(const struct input *input)
{
    struct ctr_error ignored;
    struct text_layout layout;
    struct lines lines;
    bool headed;

    if (lines_open(&lines, input, &ignored))
        return false;
    bool found = find_table(&lines, &layout, &headed);

    lines_close(&lines);
    return found;
}

const struct input_format text_format = {recognise_text, read_text};
