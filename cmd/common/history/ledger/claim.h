/*
 * Claims, by which each arena is counted once. The end of an arena and its receipt are in one
 * commit of the store, and its file is removed only after that. So whenever countd is killed, the
 * next one finds either no file, or a receipt for it, or an instance to go on from.
 */
#ifndef COMMON_HISTORY_LEDGER_CLAIM_H
#define COMMON_HISTORY_LEDGER_CLAIM_H

#include "common/history/ledger/instance.h"

struct claim *account_find_claim(const struct account *account, uint64_t file);

/* Claims a file for a live instance. Any other arena that had the file has vanished. */
struct claim *claim_for(struct instance *instance);

/* Says that an arena has been counted to its end, for a migration. */
void account_add_receipt(struct account *account, const struct arena_identity *identity);

/* Ends the claim's instance, with its counts as last read, and makes the claim a receipt. */
void claim_settle(struct claim *claim, enum ctr_state state);

/* Whatever the claim's live arena has counted since it was last read is lost. */
void claim_note_vanished(const struct claim *claim);

/* The claim's file is gone and no source has it open, yet its process is still writing to it. */
void claim_note_deleted(struct claim *claim);

/* Drops the claims that are neither present nor being read, and clears present. */
void account_sweep_claims(struct account *account);

/* Counts a series of the arena as one that there is no room for. */
void listing_refuse(struct arena_listing *listing, const char *name);

/* As program_restore(). */
void receipt_restore(struct ledger *ledger, struct tally *tally, struct cursor *in);

void account_free_claims(struct account *account);

#endif
