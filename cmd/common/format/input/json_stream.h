/* Walks JSON text, and has jansson decode one value at a time, so that no large tree is built. */
#ifndef COMMON_FORMAT_INPUT_JSON_STREAM_H
#define COMMON_FORMAT_INPUT_JSON_STREAM_H

#include "common/base/text.h"
#include "common/format/input/input.h"

#include <jansson.h>

struct json_stream {
    const char *start, *next, *end;
    const char *value; /* where the last value began */
    struct text copy;
    struct ctr_error *error;
};

void stream_open(struct json_stream *stream, const struct input *input, struct ctr_error *error);
void stream_close(struct json_stream *stream);

/* Passes over this punctuation, if it comes next. */
bool stream_take(struct json_stream *stream, char byte);
bool stream_ended(struct json_stream *stream);

/* Fails, naming the line and what should have come next. */
int stream_expected(struct json_stream *stream, const char *what);

/*
 * The next value, to json_decref(); or NULL, and an error that names the line. A number that
 * jansson might round or refuse comes as a string.
 */
json_t *stream_value(struct json_stream *stream);

/* The line of a key in the last value; or, if it has none such, the line on which it began. */
size_t stream_line(const struct json_stream *stream, const char *key);

/* Reads a whole number exactly, in any notation. False for anything else. */
bool whole_number(const json_t *json, ctr_value *value);

#endif
