/*
 * Takes typed values out of the JSON that a stream last gave. A value of the wrong type is noted,
 * and reading goes on with a harmless one in its place: so callers need no check after each field,
 * and a snapshot of a later version is refused for its version, and not for what that changed.
 */
#ifndef COMMON_FORMAT_INPUT_JSON_FIELD_H
#define COMMON_FORMAT_INPUT_JSON_FIELD_H

#include "common/format/input/json_stream.h"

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
