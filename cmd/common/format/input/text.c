/* Reads what ctr-ls prints into a pipe: its usual columns, or those that a heading names. */
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/values.h"
#include "common/format/input/lines.h"
#include "common/format/input/origins.h"
#include "common/format/input/unknown_kinds.h"
#include "snapshot/selector.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define MAX_FIELDS 32

enum field { PROGRAM, PID, NAME, KIND, VALUE, HELP, ARENA, OTHER };

static const char *const headings[] = {"PROGRAM", "PID", "NAME", "KIND", "VALUE", "HELP", "ARENA"};

struct text_layout {
    enum field fields[MAX_FIELDS];
    size_t count;
};

static const struct text_layout usual_layout = {{PROGRAM, PID, NAME, KIND, VALUE, HELP}, 6};

/* Takes the layout from a line if it is a heading, which no row can be: a row has a number. */
static bool read_heading(const char *line, struct text_layout *layout)
{
    struct text_layout found = {0};
    unsigned seen = 0;

    for (size_t length; *line && found.count < MAX_FIELDS; line += strspn(line, " \t")) {
        enum field field = PROGRAM;

        length = strcspn(line, " \t");
        if (strspn(line, "-0123456789") == length)
            return false;
        while (field < OTHER &&
               (strncasecmp(line, headings[field], length) != 0 || headings[field][length]))
            field++;
        found.fields[found.count++] = field;
        seen |= 1U << field;
        line += length;
    }
    if (~seen & (1U << NAME | 1U << KIND | 1U << VALUE))
        return false;
    *layout = found;
    return true;
}

static size_t count_tabs(const char *line)
{
    size_t count = 0;

    for (; (line = strchr(line, '\t')); line += strspn(line, " \t"))
        count++;
    return count;
}

static char *next_tabbed_field(char **rest)
{
    char *start = *rest, *stop = strchrnul(start, '\t');

    *rest = stop + strspn(stop, " \t");
    while (stop > start && stop[-1] == ' ')
        stop--;
    *stop = '\0';
    return start;
}

/*
 * Where tabs part the fields, spaces do not: 1 000 is then no value of 1. The last field keeps
 * its spaces in any case, and may have been trimmed away. One that is absent, or is -, is NULL.
 */
static void split_row(char *line, const struct text_layout *layout, char *fields[OTHER + 1])
{
    char *(*cut)(char **) = count_tabs(line) + 2 >= layout->count ? next_tabbed_field : next_field;

    for (size_t i = 0; i < layout->count; i++) {
        char *field = i + 1 < layout->count ? cut(&line) : line;

        fields[layout->fields[i]] = field && *field && strcmp(field, "-") != 0 ? field : NULL;
    }
}

static const char *plain(char *field)
{
    return field ? ctr_unescape(field) : "";
}

/* A spreadsheet puts a name with labels in quotes, and doubles those inside it. */
static char *unquote(char *field)
{
    char *to = field;

    if (*field != '"')
        return field;
    for (const char *from = field + 1; *from; from++) {
        if (*from == '"' && from[1] != '"')
            continue;
        if (*from == '"')
            from++;
        *to++ = *from;
    }
    *to = '\0';
    return field;
}

struct text_reader {
    const struct input *input;
    struct origins origins;
    struct text_layout layout;
    struct unknown_kinds unknown_kinds;
    struct ctr_pool pool; /* for one row's name */
    const char *culprit;  /* the field that an error is about */
};

static int read_name(struct text_reader *reader, const char *field, struct ctr_series *series,
                     struct ctr_error *error)
{
    struct ctr_selector selector;
    int result = ctr_selector_parse(&reader->pool, field, &selector, error);

    reader->culprit = field;
    if (result)
        return result;
    if (!selector.literal)
        return ctr_fail(error, EINVAL, "not a series' name");
    if (selector.statistic.type != CTR_STAT_VALUE)
        return ctr_fail(error, EINVAL, "a statistic cannot be read back; save with ctr-ls --json");
    series->name = selector.glob;
    series->labels = selector.labels;
    return 0;
}

static int read_numbers(struct text_reader *reader, char *const *fields, struct ctr_origin *origin,
                        struct ctr_series *series, struct ctr_error *error)
{
    /* Text holds a distribution's count alone. */
    static const struct ctr_distribution unknown = {.last = CTR_UNKNOWN, .preempted = CTR_UNKNOWN};

    reader->culprit = fields[PID];
    if (fields[PID] && parse_integer(fields[PID], 0, INT32_MAX, &origin->pid, error))
        return ctr_fail(error, EINVAL, "not a pid");
    if (ctr_has_distribution(series->kind))
        series->reading.distribution = &unknown;
    reader->culprit = fields[VALUE];
    return parse_value(fields[VALUE], &series->reading.value, error);
}

static int read_row(struct text_reader *reader, char *line, struct ctr_error *error)
{
    char *fields[OTHER + 1] = {0};
    struct ctr_origin origin = {
        .path = reader->input->path, .source = CTR_OWN_SOURCE, .uid = CTR_UNKNOWN};
    struct ctr_series series = {0};

    reader->culprit = NULL;
    split_row(line, &reader->layout, fields);
    for (enum field field = NAME; field <= VALUE; field++)
        if (!fields[field])
            return ctr_fail(error, EINVAL, "no %s field", headings[field]);
    series.kind = ctr_kind_named(fields[KIND]);
    int result = read_numbers(reader, fields, &origin, &series, error);

    if (!result)
        result = read_name(reader, unquote(fields[NAME]), &series, error);
    if (result)
        return result;
    if (!series.kind) {
        unknown_kinds_add(&reader->unknown_kinds, series.name, fields[KIND]);
        return 0;
    }
    origin.arena = plain(fields[ARENA]);
    origin.program = plain(fields[PROGRAM]);
    struct ctr_origin *found = origins_find(&reader->origins, &origin);

    found->series_count++;
    series.origin = found;
    series.help = plain(fields[HELP]);
    must(ctr_snapshot_add_series(reader->origins.snapshot, &series));
    return 0;
}

/* The text has no time of its own, but its file was written then. */
static void date_by_file(const struct input *input, struct ctr_snapshot *snapshot)
{
    struct stat status;
    int64_t time;

    if (!fstat(input->fd, &status) && S_ISREG(status.st_mode) &&
        !__builtin_mul_overflow(status.st_mtim.tv_sec, SECOND, &time) &&
        !__builtin_add_overflow(time, status.st_mtim.tv_nsec, &time) && time > snapshot->time)
        snapshot->time = time;
}

static int read_text(const struct input *input, struct ctr_snapshot *snapshot,
                     struct ctr_error *error)
{
    struct text_reader reader = {input, {snapshot}, usual_layout};
    struct lines lines;
    int result = lines_open(&lines, input, error);

    for (char *line; !result && (line = lines_next(&lines));) {
        if (read_heading(line, &reader.layout))
            continue;
        result = read_row(&reader, line, error);
        if (result)
            error_at_line(error, lines.number, reader.culprit);
        ctr_pool_release(&reader.pool);
    }
    if (!result) {
        date_by_file(input, snapshot);
        unknown_kinds_warn(&reader.unknown_kinds, input->path, snapshot);
    }
    lines_close(&lines);
    origins_release(&reader.origins);
    return result;
}

/* Any line of the head will do, so that a damaged first line is reported as one. */
static bool recognise_text(const struct input *input)
{
    struct ctr_error ignored;
    struct lines lines;
    struct text_layout layout;
    bool found = false;

    if (lines_open(&lines, input, &ignored))
        return false;
    for (char *line; !found && (line = lines_next(&lines));) {
        char *fields[OTHER + 1] = {0};

        found = read_heading(line, &layout);
        split_row(line, &usual_layout, fields);
        found |= fields[KIND] && ctr_kind_named(fields[KIND]) &&
                 (!fields[PID] || strspn(fields[PID], "0123456789"));
    }
    lines_close(&lines);
    return found;
}

const struct input_format text_format = {recognise_text, read_text};
