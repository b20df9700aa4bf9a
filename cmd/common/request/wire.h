/*
 * An answer as the lines that countd sends to a command. Both ends are here.
 *
 *     range SINCE UNTIL ...    the members of its struct coverage
 *     PART {...}               a snapshot, for each of its parts that has been filled
 *
 * Each earlier range follows in the same form. Then come the steps of a history, in the compact
 * form of countd-http(7): a line of JSON that says how each series differs from the step before,
 * and, if that does not say all, a snapshot with the rest. Or else an empty line comes, and then a
 * store's file.
 */
#ifndef COMMON_REQUEST_WIRE_H
#define COMMON_REQUEST_WIRE_H

#include "common/request/answer.h"

#include <stdio.h>

void answer_write(const struct answer *answer, FILE *file);

/* Set the first two members, and release the last when the history has ended. */
struct history_writer {
    FILE *file;
    bool compact; /* or else each step is a whole snapshot */
    struct ctr_snapshot previous;
};

/* Takes the sample's totals over, and leaves them empty. */
void history_write(struct history_writer *writer, struct history_sample *sample);

/*
 * Fills an empty answer, and then gives the taker each step, if there are any. It stops after an
 * empty line. The caller must find out whether the file ended where it should.
 */
int answer_read(FILE *file, struct answer *answer, sample_taker *take, void *context,
                struct ctr_error *error);

/* The word that starts each part's line. */
extern const char *const answer_part_names[ALL_ANSWER_PARTS];

#endif
