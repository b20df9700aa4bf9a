/* Reads text a line at a time, however an editor saved it. */
#ifndef COMMON_FORMAT_INPUT_LINES_H
#define COMMON_FORMAT_INPUT_LINES_H

#include "common/base/text.h"
#include "common/format/input/input.h"

#define BLANKS " \t"

struct lines {
    const char *next, *end;
    size_t number; /* of the line last returned, from 1 */
    struct text line;
};

/* The input's first byte, after any byte order mark. */
const char *input_text(const struct input *input);

/* Text has no time of its own. This is when its file was written, or 0 if that is not known. */
int64_t input_time(const struct input *input);

/* Fails, with nothing to close, if the input has a NUL byte and so is no text. */
int lines_open(struct lines *lines, const struct input *input, struct ctr_error *error);

/*
 * The next line that is not blank, without the space around it; NULL at the end. Lines end in LF,
 * CRLF or CR. The caller may change it, and it lasts until the next call.
 */
char *lines_next(struct lines *lines);

/* Goes back to the first line. */
void lines_rewind(struct lines *lines, const struct input *input);

void lines_close(struct lines *lines);

/* Cuts the first field, up to spaces or tabs, off *rest. NULL once there is none. */
char *next_field(char **rest);

/* Puts "line N: " and, unless it is NULL, "'subject': " before the error's cause. */
void error_at_line(struct ctr_error *error, size_t number, const char *subject);

#endif
