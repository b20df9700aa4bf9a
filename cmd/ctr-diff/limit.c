/* Parses limits. Whatever could be read two ways, or would check nothing, is refused. */
#include "ctr-diff/limit.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/values.h"
#include "common/format/input/lines.h"
#include "common/format/input/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DIGITS "0123456789"

static const struct suffix {
    const char *text;
    enum unit unit;
    int64_t scale;
} suffixes[] = {
    {"", UNIT_NONE, 1},          {"%", UNIT_PERCENT, PERCENT}, {"KiB", UNIT_SIZE, 1 << 10},
    {"MiB", UNIT_SIZE, 1 << 20}, {"GiB", UNIT_SIZE, 1 << 30},
};

/* The first of some bytes that is not inside a label's quotes, or else the text's end. */
static char *find_unquoted(char *text, const char *bytes)
{
    for (bool quoted = false; *text && (quoted || !strchr(bytes, *text)); text++) {
        if (*text == '"')
            quoted = !quoted;
        else if (*text == '\\' && text[1])
            text++;
    }
    return text;
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && strchr(" \t\r\n", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

/* Reads length bytes of digits, with at most one point among them, times scale. */
static int parse_scaled(const char *text, size_t length, int64_t scale, ctr_value *value,
                        struct ctr_error *error)
{
    size_t whole = strspn(text, DIGITS);

    *value = 0;
    for (size_t i = 0; i < length; i++)
        if (i != whole && (text[i] == '.' || __builtin_mul_overflow(*value, 10, value) ||
                           __builtin_add_overflow(*value, text[i] - '0', value)))
            return ctr_fail(error, EINVAL, "the bound is not a number in range");
    if (__builtin_mul_overflow(*value, scale, value))
        return ctr_fail(error, ERANGE, "the bound is too large");
    for (size_t i = whole + 1; i < length; i++)
        *value /= 10;
    return 0;
}

static int parse_magnitude(char *text, struct limit *limit, struct ctr_error *error)
{
    size_t length = strspn(text, "." DIGITS);
    char *word = text + length;
    int64_t duration;

    if (length == strspn(text, "."))
        return ctr_fail(error, EINVAL, "a number must follow the operator");
    if (*word == ',' || (!*word && strchr(text, '.')))
        return ctr_fail(error, EINVAL, "write a whole number with no separators, or as in +2.5%%");
    size_t gap = strspn(word, " \t");

    memmove(word, word + gap, strlen(word + gap) + 1);
    for (const struct suffix *each = suffixes; each < suffixes + LENGTH(suffixes); each++)
        if (!strcasecmp(word, each->text)) {
            limit->unit = each->unit;
            return parse_scaled(text, length, each->scale, &limit->bound, error);
        }
    /* 1 000 is no duration, and nor is 5M. */
    if (strchr("." DIGITS "M", *word) || parse_duration(text, &duration, error))
        return ctr_fail(error, EINVAL, "the bound must be like 100, +5%%, 2ms or 64MiB");
    limit->unit = UNIT_TIME;
    limit->bound = duration;
    return 0;
}

static int parse_bound(char *text, struct limit *limit, struct ctr_error *error)
{
    limit->on_change = *text == '+' || *text == '-';
    int result = parse_magnitude(trim(text + limit->on_change), limit, error);

    if (!result && *text == '-')
        limit->bound = -limit->bound;
    if (!result && limit->unit == UNIT_PERCENT && !limit->on_change)
        return ctr_fail(error, EINVAL, "a percentage is of the change, and needs its sign: + or -");
    return result;
}

static const char *keep(struct limits *limits, const char *text)
{
    return must(ctr_pool_copy(&limits->pool, text, strlen(text) + 1));
}

static int parse_limit(struct limits *limits, char *text, struct limit *limit,
                       struct ctr_error *error)
{
    char *relation = find_unquoted(text, "<>=!{");

    if (*relation == '{')
        relation = find_unquoted(find_unquoted(relation, "}"), "<>=!");
    if (!*relation || *relation == '!' || relation[1] != '=')
        return ctr_fail(error, EINVAL, "a limit needs <=, >= or ==, as in alloc.*<=+5%%");
    limit->relation = *relation == '<' ? AT_MOST : *relation == '>' ? AT_LEAST : EXACTLY;
    *relation = '\0';
    if (!*(text = trim(text)))
        return ctr_fail(error, EINVAL, "a selector must come before the operator");
    int result = ctr_selector_parse(&limits->pool, keep(limits, text), &limit->selector, error);

    return result ? result : parse_bound(trim(relation + 2), limit, error);
}

static int add_limit(struct limits *limits, const char *text, const char *place,
                     struct ctr_error *error)
{
    char *copy = must(strdup(text));
    struct limit limit = {.text = keep(limits, trim(copy)), .place = keep(limits, place)};
    int result = parse_limit(limits, copy, &limit, error);

    if (!result)
        APPEND(limits, limit);
    free(copy);
    return result;
}

/* Drops a comment, and the quotes that come along when a limit is pasted from a command. */
static char *bare_limit(char *line)
{
    *find_unquoted(line, "#") = '\0';
    size_t length = strlen(line = trim(line));

    if (length < 3 || !strchr("'\"", line[0]) || line[length - 1] != line[0])
        return line;
    line[length - 1] = '\0';
    return line + 1;
}

int limits_read(struct limits *limits, const struct input *input, struct ctr_error *error)
{
    size_t earlier = limits->count;
    struct lines lines;
    int result = lines_open(&lines, input, error);

    for (char *line; !result && (line = lines_next(&lines));) {
        if (!*(line = bare_limit(line)))
            continue;
        char *place = format_text("%s: line %zu: ", input->path, lines.number);

        result = add_limit(limits, line, place, error);
        if (result)
            error_at_line(error, lines.number, line);
        free(place);
    }
    lines_close(&lines);
    if (!result && limits->count == earlier)
        return ctr_fail(error, ENODATA, "holds no limit");
    return result;
}

void limits_release(struct limits *limits)
{
    free(limits->items);
    ctr_pool_release(&limits->pool);
    *limits = (struct limits){0};
}

int take_limit(void *target, const char *value, struct ctr_error *error)
{
    return add_limit(target, value, "", error);
}

int take_limits_file(void *target, const char *value, struct ctr_error *error)
{
    struct input input = {.path = value, .fd = input_open(value, error)};

    if (input.fd < 0)
        return input.fd;
    int result = input_load(&input, error);

    if (!result)
        result = limits_read(target, &input, error);
    input_unload(&input);
    close(input.fd);
    return result;
}
