/*
 * Reads the ticky-ticky report of a Haskell program built by GHC. It has three parts: a summary,
 * from which only the command line is taken; a table with a row for each closure; and, after a
 * line of stars, the global counters.
 */
#include "common/base/numbers.h"
#include "common/base/values.h"
#include "common/format/foreign/import.h"
#include "common/format/input/lines.h"
#include "format/name.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define ENTRIES_WIDTH 11

/* The numbers that start a closure's row. Those before ARGUMENTS become series. */
enum { ENTRIES, ALLOC, ALLOCD, ARGUMENTS, ROW_NUMBERS };

static const struct {
    const char *title, *help;
} closure_series[ARGUMENTS] = {
    [ENTRIES] = {"Entries", "Times that the closure was entered"},
    [ALLOC] = {"Alloc", "Bytes that the closure allocated"},
    [ALLOCD] = {"Allocd", "Bytes allocated for the closure"},
};

struct ticky_reader {
    struct import import;
    struct lines lines;
    size_t bytes_width; /* of the columns Alloc and Alloc'd, which depends on GHC's version */
};

/* Its strings point into the row. */
struct ticky_closure {
    const char *module; /* "" if the name has it already */
    const char *name;
    const char *type; /* such as "fun" or "thk,se"; "" if the row has none */
};

static bool is_heading(const char *line)
{
    return fnmatch("Entries*Alloc*Alloc'd*STG*Name*", line, 0) == 0;
}

/*
 * Only a file's first bytes are given, and the heading may lie past them; so the name counts too.
 */
static bool recognise(const struct input *input)
{
    const char *line = strstr(input->bytes, "Alloc'd");

    if (fnmatch("*.ticky", input->path, FNM_CASEFOLD) == 0)
        return true;
    if (!line)
        return false;
    while (line > input->bytes && !strchr("\r\n", line[-1]))
        line--;
    return is_heading(line + strspn(line, BLANKS));
}

/* The command line is such as `'./a b' 'c' +RTS '-r'`, or `'C:\work\a.exe' +RTS '-r'`. */
static const char *program_of(char *command_line)
{
    char *path = command_line;

    if (*path == '\'') {
        path++;
        path[strcspn(path, "'")] = '\0';
    } else {
        path[strcspn(path, BLANKS)] = '\0';
    }
    const char *backslash = strrchr(path, '\\');

    return basename(backslash ? backslash + 1 : path);
}

/* Reads up to and including the heading of the closures' table. */
static int read_summary(struct ticky_reader *reader)
{
    char program[CTR_MAX_NAME + 1] = "", *line;

    while ((line = lines_next(&reader->lines)) && !is_heading(line))
        if (!*program && strstr(line, "+RTS"))
            snprintf(program, sizeof(program), "%s", program_of(line));
    if (!line)
        return ctr_fail(reader->import.error, EBADMSG,
                        "not a whole ticky report: the table of closures is missing");
    /* Each heading is set against the right edge of its column. */
    const char *entries_end = line + strlen("Entries");
    const char *alloc_end = strstr(line, "Alloc") + strlen("Alloc");
    struct ctr_origin origin = {
        .source = "ticky",
        .program = *program ? program : "ticky",
        .state = CTR_STATE_EXITED,
    };

    reader->bytes_width = alloc_end - entries_end;
    import_begin(&reader->import, origin);
    return 0;
}

/*
 * Takes a number off the front of *row, which still has the padding that GHC printed. GHC puts no
 * space between columns, so a number that fills its column runs into the one before. That one then
 * ends where its own column does. next_width is 0 if no number can run into this one.
 */
static int take_number(const char **row, size_t width, size_t next_width, ctr_value *value,
                       struct ctr_error *error)
{
    size_t padding = strspn(*row, BLANKS);
    const char *start = *row + padding;
    size_t length = strspn(start, DIGITS);
    bool runs_into_next = next_width && padding < width && padding + length >= width + next_width;
    char digits[NUMBER_SIZE];

    if (runs_into_next) {
        /* With no padding, either of the two may be the one that overflowed its column. */
        if (!padding && length > width + next_width)
            return ctr_fail(error, EBADMSG, "two numbers run together, and cannot be parted");
        length = width - padding;
    } else if (!length || !strchr(BLANKS, start[length])) {
        return ctr_fail(error, EBADMSG, "a closure's row must start with four numbers");
    }
    snprintf(digits, sizeof(digits), "%.*s", (int)length, start);
    *row = start + length;
    return parse_value(digits, value, error);
}

/*
 * Cuts off a name's unique, the serial number that changes from build to build. It is in the
 * braces, as in go{v s2T}; or, if GHC made the name up, before them, as in sat_s4e{v}.
 */
static void drop_unique(char *name)
{
    char *braces = strstr(name, "{v");

    if (!braces)
        return;
    bool is_made_up = braces[strlen("{v")] == '}';

    *braces = '\0';
    char *underscore = strrchr(name, '_');

    if (is_made_up && underscore && underscore > name)
        *underscore = '\0';
}

/* Takes the next field if it opens a parenthesis, and returns the word in it; or else NULL. */
static char *take_parenthesised(char **rest)
{
    if (**rest != '(')
        return NULL;
    char *word = next_field(rest) + 1;

    word[strcspn(word, ")")] = '\0';
    return word;
}

/*
 * Reads the last column of a row. These are its shapes; a local name is followed by its module.
 *
 *     Main.f{v r1a} (fun)
 *     go{v s2T} (Main) (fun) in r1a
 *     sat_s4e{v} (Main) (con: GHC.Types.I#{(w) d 6i}) in r1a
 *     x{v s5b} (Main) at Main.hs:3:1 in x
 */
static struct ticky_closure parse_closure(char *rest)
{
    char *name = next_field(&rest);
    struct ticky_closure closure = {.module = "", .name = name, .type = ""};

    /* The braces may hold a space, at which the name's field has then ended. */
    if (strstr(name, "{v") && !strchr(name, '}'))
        rest += strcspn(rest, "(");
    drop_unique(name);
    char *type = take_parenthesised(&rest);

    /* A type starts in lower case, but for LNE, which is local and so comes after a module. */
    if (type && (isupper((unsigned char)*type) || *rest == '(')) {
        closure.module = type;
        type = take_parenthesised(&rest);
    }
    if (type) {
        type[strcspn(type, ":")] = '\0';
        closure.type = type;
    }
    return closure;
}

static int add_closure(struct ticky_reader *reader, const struct ticky_closure *closure,
                       const ctr_value numbers[ROW_NUMBERS])
{
    char name[CTR_MAX_LABEL + 1], type[CTR_MAX_LABEL + 1];
    const char *labels[] = {"closure", name, *closure->type ? "type" : NULL, type, NULL};
    int result = 0;

    snprintf(name, sizeof(name), "%s%s%s", closure->module, *closure->module ? "." : "",
             closure->name);
    snprintf(type, sizeof(type), "%s", closure->type);
    for (size_t i = 0; i < ARGUMENTS && !result; i++) {
        struct ctr_series series = {
            .category = "Ticky.Closure",
            .title = closure_series[i].title,
            .help = closure_series[i].help,
            .labels = labels,
            .kind = CTR_KIND_COUNTER,
            .reading.value = numbers[i],
        };

        result = import_series(&reader->import, series);
    }
    return result;
}

/*
 * Whether a row with no arguments has the word "infer" where their kinds would be. Such a row
 * counts the times that GHC knew a value to be evaluated already, and so did not enter it.
 */
static bool is_inferred_tag(const char *rest)
{
    size_t length = strcspn(rest, BLANKS);

    return length == strlen("infer") && strncmp(rest, "infer", length) == 0;
}

/* line is a trimmed copy of the row, and original is where the row's text starts in the input. */
static int read_closure(struct ticky_reader *reader, char *line, const char *original)
{
    const size_t widths[ROW_NUMBERS + 1] = {ENTRIES_WIDTH, reader->bytes_width,
                                            reader->bytes_width};
    const char *row = original;
    ctr_value numbers[ROW_NUMBERS];

    while (row[-1] == ' ')
        row--;
    for (size_t i = 0; i < ROW_NUMBERS; i++) {
        int result = take_number(&row, widths[i], widths[i + 1], &numbers[i], reader->import.error);

        if (result)
            return result;
    }
    char *rest = line + strnlen(line, row - original);
    bool is_tag = !numbers[ARGUMENTS] && is_inferred_tag(rest + strspn(rest, BLANKS));

    /* The kinds of the arguments, a letter for each, are of no use here. */
    if (numbers[ARGUMENTS] || is_tag)
        next_field(&rest);
    if (!rest[strspn(rest, BLANKS)])
        return ctr_fail(reader->import.error, EBADMSG, "the closure has no name");
    struct ticky_closure closure = parse_closure(rest);

    if (is_tag)
        closure.type = "infer";
    return add_closure(reader, &closure, numbers);
}

static int read_counter(struct ticky_reader *reader, char *line)
{
    const char *value = next_field(&line);
    const char *name = next_field(&line);
    struct ctr_series series = {.category = "Ticky", .title = name, .kind = CTR_KIND_COUNTER};

    if (!name || parse_value(value, &series.reading.value, reader->import.error))
        return ctr_fail(reader->import.error, EBADMSG, "expected a whole number and a name");
    /* GHC puts a ! in the name of a counter whose value is wrong. */
    if (strchr(name, '!'))
        return 0;
    return import_series(&reader->import, series);
}

static bool consists_of(const char *line, const char *characters)
{
    return line[strspn(line, characters)] == '\0';
}

static int read_tables(struct ticky_reader *reader)
{
    bool past_closures = false, has_counters = false;

    for (;;) {
        const char *unread = reader->lines.next;
        char *line = lines_next(&reader->lines);
        int result = 0;

        if (!line)
            break;
        if (consists_of(line, "*")) {
            past_closures = true;
        } else if (past_closures) {
            result = read_counter(reader, line);
            has_counters = true;
        } else if (!consists_of(line, "-")) {
            result = read_closure(reader, line, unread + strspn(unread, BLANKS "\r\n"));
        }
        if (result) {
            error_at_line(reader->import.error, reader->lines.number, NULL);
            return result;
        }
    }
    if (!has_counters)
        return ctr_fail(reader->import.error, EBADMSG,
                        "not a whole ticky report: the global counters are missing");
    return 0;
}

static int read_ticky(const struct input *input, struct ctr_snapshot *snapshot,
                      struct ctr_error *error)
{
    struct ticky_reader reader = {.import = {input, snapshot, error}};
    int result = lines_open(&reader.lines, input, error);

    if (result)
        return result;
    result = read_summary(&reader);
    if (!result)
        result = read_tables(&reader);
    lines_close(&reader.lines);
    return import_end(&reader.import, result);
}

const struct input_format ticky_format = {recognise, read_ticky};
