/*
 * JSON output, a record at a time. jansson is no use here: it cannot hold a sum past 64 bits, and
 * would need a tree of the whole snapshot. Any bytes that a user chose come out as valid JSON text.
 */
#ifndef COMMON_FORMAT_JSON_H
#define COMMON_FORMAT_JSON_H

#include "common/base/text.h"
#include "snapshot/statistic.h"

#define SNAPSHOT_FORMAT "ctr-snapshot"
#define SNAPSHOT_VERSION 1

/*
 * The words for enum ctr_ending_type and enum ctr_mark_type. Each list starts with "", and ends
 * with NULL.
 */
extern const char *const json_endings[];
extern const char *const json_mark_events[];

/* A JSON string, with its quotes, of any bytes. */
void text_add_json(struct text *text, const char *string);

/* Each of these adds `"key": value`, after a comma unless the text ends with {. */
void json_add_key(struct text *text, const char *key); /* the caller adds the value */
void json_add_text(struct text *text, const char *key, const char *string); /* null for NULL */
void json_add_value(struct text *text, const char *key, ctr_value value);
void json_add_bool(struct text *text, const char *key, bool value);
void json_add_real(struct text *text, const char *key, double value); /* null unless finite */
void json_add_time(struct text *text, const char *key, int64_t time); /* null for 0 */

/* Each adds a comma and its array. Losses are among the warnings too, as their sentences. */
void json_add_warnings(struct text *text, const struct ctr_snapshot *snapshot, const char *newline);
void json_add_losses(struct text *text, const struct ctr_snapshot *snapshot, const char *newline);
void json_add_labels(struct text *text, const char *const *labels);
void json_add_slowest(struct text *text, struct ctr_slowest list); /* nothing, if it is empty */

/* The keys that say which number a row is about: program, name, labels, kind and statistic. */
void json_add_subject(struct text *text, const struct ctr_series *series,
                      struct ctr_statistic statistic);

/* A mark, as a whole object. */
void json_add_mark(struct text *text, const struct ctr_mark_entry *mark);

/*
 * Adds the next piece of a snapshot's JSON, a record or so; false once there is no more. position
 * starts at 0. Pieces let a caller stream a snapshot of any size.
 */
bool json_add_snapshot_piece(struct text *text, const struct ctr_snapshot *snapshot,
                             size_t *position);

/* The same on one line, in an object that the caller has just opened and may have given keys. */
bool json_add_snapshot_line_piece(struct text *text, const struct ctr_snapshot *snapshot,
                                  size_t *position);

void print_snapshot_json(const struct ctr_snapshot *snapshot, FILE *file);

/* Adds keys of a command's own to the record of a series. */
typedef void series_key_adder(struct text *text, const struct ctr_series *series, void *context);

void print_snapshot_json_with(const struct ctr_snapshot *snapshot, FILE *file,
                              series_key_adder *add_keys, void *context);

#endif
