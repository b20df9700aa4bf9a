/* An update as users write it, VERB SERIES [AMOUNT], checked and put in the library's terms. */
#ifndef CTR_PUT_UPDATE_H
#define CTR_PUT_UPDATE_H

#include "snapshot/error.h"
#include "snapshot/pool.h"
#include "write/put.h"

enum put_verb { VERB_ADD, VERB_SET, VERB_OBSERVE, VERB_TIME, VERB_MARK };

int parse_verb(const char *word, enum put_verb *verb, struct ctr_error *error);

/* Fills in the name and the labels, whose memory comes from the pool. */
int parse_series(struct ctr_pool *pool, const char *text, struct ctr_put *put,
                 struct ctr_error *error);

/* Fills in the kind and the amount, for add, set or observe. text is NULL if none was given. */
int parse_update_amount(enum put_verb verb, const char *text, struct ctr_put *put,
                        struct ctr_error *error);

#endif
