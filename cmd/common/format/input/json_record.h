/* Turns the records of a snapshot's JSON into origins, series and marks. */
#ifndef COMMON_FORMAT_INPUT_JSON_RECORD_H
#define COMMON_FORMAT_INPUT_JSON_RECORD_H

#include "common/format/input/json_stream.h"
#include "common/format/input/origins.h"

struct json_reader {
    struct json_stream stream;
    struct origins origins;
    struct ctr_pool scratch; /* for one record */
    /* The first wrong value. Reading goes on, since a newer version may yet explain it. */
    struct ctr_error mistake;
    bool mistaken;
};

/* Each takes the value that the stream last gave. */
typedef void record_reader(struct json_reader *reader, const json_t *record);
record_reader read_arena_record, read_series_record, read_mark_record;

/* These give the fallback, or 0, for what is absent or null, and note anything else as wrong. */
int64_t json_integer_of(struct json_reader *reader, const char *key, const json_t *json,
                        int64_t fallback);
int64_t json_time_of(struct json_reader *reader, const char *key, const json_t *json);

/* Notes that a key's value is not what it must be. */
void note_mistake(struct json_reader *reader, const char *key, const char *expected);

#endif
