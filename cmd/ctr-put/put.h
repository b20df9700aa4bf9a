/*
 * An update is checked as users write it, VERB SERIES [AMOUNT], and then made in its target: a
 * program's lasting arena, which is opened for the first of them.
 */
#ifndef CTR_PUT_PUT_H
#define CTR_PUT_PUT_H

#include "snapshot/selector.h"
#include "write/put.h"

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

/* A series that has been updated before, under the text by which it was named. */
struct known_series {
    char *text; /* NULL in an empty entry */
    struct ctr_series_parts parts;
};

#define KNOWN_SERIES 65536

struct put_target {
    const char *program;
    const char *help; /* for a series that is new; or NULL */
    bool is_open;
    struct ctr_writer writer;
    /* By the hash of their text. Parsing a name and finding it are most of an update's work. */
    struct known_series known[KNOWN_SERIES];
};

/* On an error nothing was counted. If CTR_DIR is empty, these count nothing and succeed. */
int target_open(struct put_target *target, struct ctr_error *error);
int target_update(struct put_target *target, const char *series, const struct put_amount *amount,
                  struct ctr_error *error);
int target_mark(struct put_target *target, const char *text, struct ctr_error *error);

/*
 * Makes the updates on standard input, each as soon as its line has arrived. Warns of each bad line
 * and goes on; returns whether every line counted.
 */
bool put_lines(struct put_target *target);

#endif
