/* Reads text a line at a time, however an editor saved it. */
#include "common/format/input/lines.h"

#include "common/base/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

const char *input_text(const struct input *input)
{
    return input->bytes + (strncmp(input->bytes, "\xef\xbb\xbf", 3) ? 0 : 3);
}

int64_t input_time(const struct input *input)
{
    struct stat status;

    if (fstat(input->fd, &status) || !S_ISREG(status.st_mode))
        return 0;
    if (status.st_mtim.tv_sec < 0 || status.st_mtim.tv_sec >= INT64_MAX / SECOND)
        return 0;
    return status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
}

/* Moves past one line, and returns where its text ends. */
static const char *pass_line(struct lines *lines)
{
    const char *stop = lines->next + strcspn(lines->next, "\r\n");

    lines->next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
    lines->number++;
    return stop;
}

int lines_open(struct lines *lines, const struct input *input, struct ctr_error *error)
{
    const char *nul = memchr(input->bytes, '\0', input->size);

    *lines = (struct lines){.next = input_text(input), .end = input->bytes + input->size};
    if (!nul)
        return 0;
    while (lines->next <= nul)
        pass_line(lines);
    return ctr_fail(error, EILSEQ, "line %zu: a NUL byte; text must be saved as UTF-8",
                    lines->number);
}

char *lines_next(struct lines *lines)
{
    while (lines->next < lines->end) {
        const char *start = lines->next + strspn(lines->next, BLANKS);
        const char *stop = pass_line(lines);

        while (stop > start && strchr(BLANKS, stop[-1]))
            stop--;
        if (stop > start) {
            text_clear(&lines->line);
            text_add_bytes(&lines->line, start, stop - start);
            return lines->line.data;
        }
    }
    return NULL;
}

void lines_rewind(struct lines *lines, const struct input *input)
{
    lines->next = input_text(input);
    lines->number = 0;
}

void lines_close(struct lines *lines)
{
    text_release(&lines->line);
}

char *next_field(char **rest)
{
    char *start = *rest + strspn(*rest, BLANKS);
    char *stop = start + strcspn(start, BLANKS);

    *rest = stop + strspn(stop, BLANKS);
    *stop = '\0';
    return stop > start ? start : NULL;
}

void error_at_line(struct ctr_error *error, size_t number, const char *subject)
{
    struct ctr_error cause = *error;

    if (subject)
        ctr_error_format(error, "line %zu: '%.200s': %s", number, subject, cause.text);
    else
        ctr_error_format(error, "line %zu: %s", number, cause.text);
}
