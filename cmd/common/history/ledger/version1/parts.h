/* What the files of this folder share. The migration needs only store.h. */
#ifndef COMMON_HISTORY_LEDGER_VERSION1_PARTS_H
#define COMMON_HISTORY_LEDGER_VERSION1_PARTS_H

#include "common/history/ledger/version1/store.h"

enum { V1_BLOCKS = 3, V1_JOURNAL, V1_JOURNAL_SIZE, V1_SPARE }; /* words of the header */
enum { V1_BLOCK_SIZE = 4096, V1_BLOCK_HEAD = 32 };
#define V1_TIMELINE_OWNER UINT32_MAX

/* Returns the size of the entries that are whole, up to the first that is not. */
size_t v1_read_journal(struct v1_store *store, const struct store_file *file,
                       const uint64_t *header);

/* The journal must have been read, since it says where each stream ends. */
void v1_read_ring(struct v1_store *store, const struct store_file *file, uint64_t blocks);

/* A piece has one sample's changes to a run of cells. */
void v1_start_piece(struct v1_changes *changes, struct cursor *in);
bool v1_next_in_piece(struct v1_changes *changes, uint64_t *cell, ctr_value *amount);

#endif
