/*
 * Finds an arena's series by name and labels, and adds new ones. However processes race, each
 * series gets one record. In the process's own arena, call these with the arena pinned.
 */
#ifndef CTR_WRITE_TRIE_H
#define CTR_WRITE_TRIE_H

#include "write/key.h"
#include "write/writer.h"

/* A series' parts, mapped. */
struct ctr_series_parts {
    uint32_t offset; /* the record's */
    struct ctr_layout_record *record;
    struct ctr_layout_block *block;
    void *part; /* what record->part leads to, or NULL */
};

/*
 * Finds the series or adds it, or sets reason. overflow is NULL, or the record of a family's
 * overflow series: a new series then counts against that family's limit.
 */
bool ctr_trie_define(struct ctr_writer *writer, const struct ctr_key *key,
                     struct ctr_layout_record *overflow, struct ctr_series_parts *parts,
                     enum ctr_layout_reason *reason);

/*
 * Shows a series to readers. Everyone who finds a record calls this, in case the process that added
 * it was killed first. For a value, that waits until it has been set.
 */
void ctr_trie_list(struct ctr_writer *writer, const struct ctr_series_parts *parts);

/* Maps the series whose record is at an offset. Returns false if it cannot. */
bool ctr_trie_parts(struct ctr_writer *writer, uint32_t offset, struct ctr_series_parts *parts);

/* The record at an offset, with its text, or NULL if it cannot be mapped. */
struct ctr_layout_record *ctr_trie_record(struct ctr_writer *writer, uint32_t offset);

/* Visits every series, listed or not. Returns whether all were mapped and every visit gave true. */
typedef bool ctr_trie_visitor(struct ctr_writer *writer, const struct ctr_series_parts *parts);
bool ctr_trie_visit(struct ctr_writer *writer, ctr_trie_visitor *visit);

static inline void ctr_trie_empty_histogram(struct ctr_layout_histogram *histogram)
{
    histogram->min = INT64_MAX;
    histogram->max = -1;
}

#endif
