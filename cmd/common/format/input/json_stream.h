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
    struct ctr_error mistake; /* for JSON that is not what it must be: see note_mistake() */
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

/*
 * The rest takes typed values out of the JSON that the stream last gave. A value of the wrong type
 * is noted, and reading goes on with a harmless one in its place: so callers need no check after
 * each field, and a snapshot of a later version is refused for its version, and not for what that
 * changed.
 */

/* Notes that a key's value is not what it must be. Only the first mistake is kept. */
void note_mistake(struct json_stream *stream, const char *key, const char *expected);

/*
 * Whether the object has the key, with any value but null. The object may be NULL, here and below.
 */
bool has_field(const json_t *object, const char *key);

/* Numbers that must be there: a whole one, and one that may have decimals. */
ctr_value get_value(struct json_stream *stream, const json_t *object, const char *key);
ctr_value get_billionths(struct json_stream *stream, const json_t *object, const char *key);

/* For a key that is absent or null these give the fallback, 0, "" or NULL. */
int64_t get_integer(struct json_stream *stream, const json_t *object, const char *key,
                    int64_t fallback);
int64_t get_count(struct json_stream *stream, const json_t *object, const char *key,
                  int64_t least); /* which is also the fallback */
int64_t get_time(struct json_stream *stream, const json_t *object, const char *key);
const char *get_string(struct json_stream *stream, const json_t *object, const char *key);
const json_t *get_array(struct json_stream *stream, const json_t *object, const char *key);

/* False for anything but true. */
bool get_flag(const json_t *object, const char *key);

/* A word's index in words, which ends with NULL. A word that a later release may add gives 0. */
unsigned get_choice(struct json_stream *stream, const json_t *object, const char *key,
                    const char *const *words);

#endif
