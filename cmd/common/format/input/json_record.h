/* Turns the records of a snapshot's JSON into origins, series and marks. */
#ifndef COMMON_FORMAT_INPUT_JSON_RECORD_H
#define COMMON_FORMAT_INPUT_JSON_RECORD_H

#include "common/format/input/json_stream.h"
#include "common/format/input/records.h"

struct json_reader {
    struct json_stream stream;
    struct file_records records;
    struct ctr_pool scratch; /* for one record */
};

/* Each takes the value that the stream last gave, and notes a mistake in the stream. */
typedef void record_reader(struct json_reader *reader, const json_t *record);
record_reader read_arena_record, read_series_record, read_mark_record, read_loss_record;

/* The first takes a warning that is not marked incomplete, and the second one that is. */
record_reader read_warning_record, read_warning_as_loss;

#endif
