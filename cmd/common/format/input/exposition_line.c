/* The grammar of a line of Prometheus's text. */
#include "common/format/input/exposition_line.h"

#include "common/base/values.h"
#include "common/format/input/lines.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Far more than a series can have. Sorting them takes time by the square of their number. */
#define MAX_LABELS 256

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static char *skip_blanks(char *at)
{
    while (is_blank(*at))
        at++;
    return at;
}

static bool is_in_name(char byte)
{
    return (unsigned)((byte | 0x20) - 'a') < 26 || byte == '_' || (byte >= '0' && byte <= ':');
}

static char *skip_name(char *at)
{
    if (*at >= '0' && *at <= '9')
        return at;
    while (is_in_name(*at))
        at++;
    return at;
}

/* Undoes the escapes of a text up to closer, and ends it. Returns what follows, or NULL. */
static char *unescape(char *text, char closer)
{
    char *from = text, *to = text;

    for (; *from != closer; from++) {
        if (!*from)
            return NULL;
        if (*from == '\\' && from[1] == 'n') {
            *to++ = '\n';
            from++;
            continue;
        }
        if (*from == '\\' && (from[1] == '\\' || from[1] == '"'))
            from++;
        *to++ = *from;
    }
    *to = '\0';
    return from + 1;
}

/*
 * Cuts a name, bare or quoted, off *at, and moves past the first byte after it that is no blank.
 * That byte goes to next, since the name's NUL may take its place. NULL if there is no name.
 */
static const char *cut_name(char **at, char *next)
{
    bool is_quoted = **at == '"';
    char *name = *at + is_quoted;
    char *end = is_quoted ? unescape(name, '"') : skip_name(name);

    if (!end || end == name || !*name)
        return NULL;
    *at = skip_blanks(end);
    *next = **at;
    if (*next)
        ++*at;
    *end = '\0';
    return name;
}

static int add_label(struct exposition_line *line, const char *key, const char *value,
                     struct ctr_error *error)
{
    if (line->labels.count == 2 * MAX_LABELS)
        return ctr_fail(error, E2BIG, "more than %d labels", MAX_LABELS);
    APPEND(&line->labels, key);
    APPEND(&line->labels, value);
    for (const char **pair = line->labels.items + line->labels.count - 2; pair > line->labels.items;
         pair -= 2) {
        int order = strcmp(pair[-2], key);

        if (!order)
            return ctr_fail(error, EINVAL, "the label '%.100s' is given twice", key);
        if (order < 0)
            break;
        memcpy(pair, pair - 2, 2 * sizeof(*pair));
        pair[-2] = key;
        pair[-1] = value;
    }
    return 0;
}

/* Reads what follows a {, and moves past the }. */
static int cut_labels(struct exposition_line *line, char **at, struct ctr_error *error)
{
    for (char next = ','; next == ',';) {
        *at = skip_blanks(*at);
        if (**at == '}') {
            ++*at;
            return 0;
        }
        const char *key = cut_name(at, &next);

        if (key && !line->name && (next == ',' || next == '}')) {
            line->name = key;
        } else {
            char *quote = skip_blanks(*at);

            if (!key || next != '=' || *quote != '"')
                return ctr_fail(error, EINVAL, "a label is written key=\"value\"");
            *at = unescape(quote + 1, '"');
            if (!*at)
                return ctr_fail(error, EINVAL, "the value of '%.100s' has no closing quote", key);
            if (quote[1] && add_label(line, key, quote + 1, error))
                return -EINVAL;
            *at = skip_blanks(*at);
            next = *(*at)++;
        }
        if (next == '}')
            return 0;
    }
    return ctr_fail(error, EINVAL, "a comma or a } must follow a label");
}

int exposed_number_parse(const char *text, struct exposed_number *number, struct ctr_error *error)
{
    char *end;

    *number = (struct exposed_number){.is_finite = true};
    if (decimal_billionths(text, &number->billionths))
        return 0;
    /* The rest of what Go's ParseFloat takes: NaN, +Inf, 1e300. */
    long double real = strtold(text, &end) * CTR_BILLION;

    if (end == text || *end)
        return ctr_fail(error, EINVAL, "'%.100s' is not a number such as 1234.5", text);
    *number = (struct exposed_number){.is_finite = isfinite(real), .is_nan = isnan(real)};
    if (fabsl(real) < (long double)CTR_VALUE_MAX)
        number->billionths = (ctr_value)real;
    else if (!number->is_nan)
        number->billionths = real > 0 ? CTR_VALUE_MAX : CTR_VALUE_MIN;
    return 0;
}

static int parse_numbers(struct exposition_line *line, char *rest, struct ctr_error *error)
{
    const char *value = next_field(&rest);

    if (!value)
        return ctr_fail(error, EINVAL, "%.100s has no value", line->name);
    if (exposed_number_parse(value, &line->value, error))
        return -EINVAL;
    if (!*rest || *rest == '#')
        return 0;
    const char *timestamp = next_field(&rest);

    /* Three digits are no time in milliseconds, but the second group of a number such as 1 000. */
    if ((strlen(timestamp) == 3 && !line->is_open_metrics) ||
        !decimal_billionths(timestamp, &line->timestamp) || (*rest && *rest != '#'))
        return ctr_fail(error, EINVAL, "'%.100s' follows the value, and is no timestamp",
                        timestamp);
    return 0;
}

static int parse_sample(struct exposition_line *line, char *text, struct ctr_error *error)
{
    char *end = skip_name(text), *rest = skip_blanks(end);
    bool has_labels = *rest == '{';

    if (!has_labels && (end == text || (rest == end && *end)))
        return ctr_fail(error, EINVAL, "'%.60s' is not a sample such as name{key=\"a\"} 17", text);
    *end = '\0';
    line->type = LINE_SAMPLE;
    line->name = end > text ? text : NULL;
    if (has_labels) {
        rest++;
        if (cut_labels(line, &rest, error))
            return -EINVAL;
    }
    if (!line->name)
        return ctr_fail(error, EINVAL, "the sample has no name");
    APPEND(&line->labels, NULL);
    return parse_numbers(line, rest, error);
}

static void parse_comment(struct exposition_line *line, char *text)
{
    char *rest = skip_blanks(text + 1);
    bool is_help = !strncasecmp(rest, "HELP", 4);

    if ((!is_help && strncasecmp(rest, "TYPE", 4) != 0) || !is_blank(rest[4]))
        return;
    rest = skip_blanks(rest + 4);
    if (*rest == '"') {
        line->name = rest + 1;
        rest = unescape(rest + 1, '"');
    } else {
        line->name = next_field(&rest);
    }
    if (!line->name || !rest)
        return;
    rest = skip_blanks(rest);
    if (strchr(rest, '\\'))
        unescape(rest, '\0');
    line->type = is_help ? LINE_HELP : LINE_TYPE;
    line->text = rest;
}

int exposition_line_parse(struct exposition_line *line, char *text, struct ctr_error *error)
{
    line->type = LINE_COMMENT;
    line->name = NULL;
    line->labels.count = 0;
    line->timestamp = 0;
    if (*text != '#')
        return parse_sample(line, text, error);
    parse_comment(line, text);
    return 0;
}

const char *exposition_line_take_label(struct exposition_line *line, const char *key)
{
    for (const char **pair = line->labels.items; *pair; pair += 2) {
        const char *value = pair[1];

        if (strcmp(*pair, key) != 0)
            continue;
        line->labels.count -= 2;
        memmove(pair, pair + 2, (line->labels.items + line->labels.count - pair) * sizeof(*pair));
        return value;
    }
    return NULL;
}
