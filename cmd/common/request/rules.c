/* Reads a file of rules. */
#include "common/request/rules.h"

#include "common/base/memory.h"
#include "common/format/input/lines.h"
#include "common/format/input/load.h"
#include "snapshot/selector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *bare_rule(char *line)
{
    size_t length = ctr_span_outside_braces(line, "#");

    while (length && strchr(" \t", line[length - 1]))
        length--;
    line[length] = '\0';
    if (length < 3 || !strchr("'\"", line[0]) || line[length - 1] != line[0])
        return line;
    line[length - 1] = '\0';
    return line + 1;
}

int read_rules(const struct input *input, const char *what, rule_taker *take, void *context,
               struct ctr_error *error)
{
    struct lines lines;
    size_t count = 0;
    int result = lines_open(&lines, input, error);

    if (result)
        return result;
    for (char *line; !result && (line = lines_next(&lines));) {
        const char *rule = bare_rule(line);

        if (!*rule)
            continue;
        char *place = format_text("%s: line %zu: ", input->path, lines.number);

        count++;
        result = take(context, rule, place, error);
        if (result)
            error_at_line(error, lines.number, rule);
        free(place);
    }
    lines_close(&lines);
    return count ? result : ctr_fail(error, ENODATA, "holds no %s", what);
}

int read_rules_file(const char *path, const char *what, rule_taker *take, void *context,
                    struct ctr_error *error)
{
    struct input input = {.path = path, .fd = input_open(path, error)};

    if (input.fd < 0)
        return input.fd;
    int result = input_load(&input, error);

    if (!result)
        result = read_rules(&input, what, take, context, error);
    input_unload(&input);
    close(input.fd);
    return result;
}
