/* The arena's series. Call these between ctr_pin_arena() and ctr_unpin_arena(). */
#ifndef CTR_WRITE_TRIE_H
#define CTR_WRITE_TRIE_H

#include "write/key.h"

/* A series' parts, mapped. */
struct ctr_series_parts {
    uint32_t offset; /* the record's */
    struct ctr_layout_record *record;
    struct ctr_layout_block *block;
};

/* Finds the series or adds it. If it cannot be published, it is counted as such. */
bool ctr_trie_define(const struct ctr_definition *definition, const char *const *labels,
                     struct ctr_series_parts *parts);

/* The record at a link, with its text, or NULL if it cannot be mapped. */
struct ctr_layout_record *ctr_trie_record(uint32_t offset);

static inline size_t ctr_trie_histogram_size(const struct ctr_layout_header *header)
{
    return sizeof(struct ctr_layout_histogram) + ctr_layout_stripes(header) * sizeof(uint32_t);
}

static inline void ctr_trie_empty_histogram(struct ctr_layout_histogram *histogram)
{
    histogram->min = INT64_MAX;
    histogram->max = -1;
}

#endif
