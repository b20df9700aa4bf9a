/*
 * Turns definitions into handles on the process's own arena. Apart from static ones, a series has
 * one handle in a process, so that defining it again takes no memory.
 */
#ifndef CTR_WRITE_DEFINE_H
#define CTR_WRITE_DEFINE_H

#include "write/trie.h"

/*
 * Returns the series' handle and fills in parts, or returns NULL. overflow is as for
 * ctr_trie_define(). Readers are told of a failure, unless it has an overflow series to count in.
 * Keeps errno.
 */
struct ctr_handle *ctr_define(const struct ctr_definition *definition, const char *const *labels,
                              struct ctr_layout_record *overflow, struct ctr_series_parts *parts);

#endif
