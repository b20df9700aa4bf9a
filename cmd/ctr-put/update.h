/* An update as users write it, VERB SERIES [AMOUNT], checked and put in the library's terms. */
#ifndef CTR_PUT_UPDATE_H
#define CTR_PUT_UPDATE_H

#include "format/layout.h"
#include "snapshot/selector.h"

enum put_verb { VERB_ADD, VERB_SET, VERB_OBSERVE, VERB_TIME, VERB_MARK };

int parse_verb(const char *word, enum put_verb *verb, struct ctr_error *error);

/* Gives a selector that names exactly one series. Its memory comes from the pool. */
int parse_series(struct ctr_pool *pool, const char *text, struct ctr_selector *series,
                 struct ctr_error *error);

/* What to add, observe or set, and the kind of series that this makes it. */
struct put_amount {
    enum ctr_layout_kind kind;
    int64_t digits;
    unsigned scale; /* how many of a value's digits are decimals */
};

/* For add, set or observe. text is NULL if none was given. */
int parse_put_amount(enum put_verb verb, const char *text, struct put_amount *put,
                     struct ctr_error *error);

#endif
