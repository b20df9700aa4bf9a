/*
 * Walks JSON text, and has jansson decode one value at a time. A tree of a whole snapshot would
 * take ten times the memory of its text.
 */
#ifndef COMMON_FORMAT_INPUT_JSON_STREAM_H
#define COMMON_FORMAT_INPUT_JSON_STREAM_H

#include "common/base/text.h"
#include "common/format/input/input.h"

#include <jansson.h>

struct json_stream {
    const char *start, *next, *end;
    const char *value;        /* where the last value began */
    struct text copy;         /* the text, if some of its numbers had to be put in quotes */
    struct ctr_error *error;  /* for text that is not JSON */
    struct ctr_error mistake; /* for JSON that is not what it must be: see json_field.h */
    bool mistaken;
};

void stream_open(struct json_stream *stream, const struct input *input, struct ctr_error *error);
void stream_close(struct json_stream *stream);

/* Passes over this punctuation, if it comes next. */
bool stream_take(struct json_stream *stream, char byte);
bool stream_ended(struct json_stream *stream);

/* Fails, naming the line and what should have come next. */
int stream_expected(struct json_stream *stream, const char *what);

/*
 * The next value, to json_decref(); or NULL, and an error that names the line. Any number but a
 * short integer comes as a string, since jansson might round or refuse it.
 */
json_t *stream_value(struct json_stream *stream);

/* The line of a key in the last value; or, if it has none such, the line on which it began. */
size_t stream_line(const struct json_stream *stream, const char *key);

#endif
