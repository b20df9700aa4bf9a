/*
 * Answers from a store's file, as countd would from the same store. The file is never written to,
 * and may be in use, of an earlier release or from another machine. "Now" is its last sample.
 */
#ifndef COMMON_ASK_SAVED_H
#define COMMON_ASK_SAVED_H

#include "common/request/answer.h"

/* Fills an empty answer from request->store, and gives the taker each step of a history. */
int ask_saved_store(struct request *request, struct answer *answer, sample_taker *take,
                    void *context, struct ctr_error *error);

#endif
