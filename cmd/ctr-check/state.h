/*
 * --state: a file of what was failing at the last run, so that only changes are printed.
 *
 * No change is ever lost. The file is locked from before the question is asked until it has been
 * replaced, and it is replaced only once the changes have been written out. So a run that is killed
 * leaves the next to print them, at worst for a second time.
 */
#ifndef CTR_CHECK_STATE_H
#define CTR_CHECK_STATE_H

#include "ctr-check/judge.h"

struct failure {
    enum finding_state state; /* a breach, or trouble */
    char *condition, *group;  /* as they are printed */
    bool is_over, is_judged;
};

struct state_file {
    const char *path;
    FILE *file;
    LIST(struct failure *) failures;
    void *index; /* of those, for tsearch() */
};

/* Waits for the lock, and reads the file, which it makes if need be. Dies if it cannot. */
void state_open(struct state_file *state, const char *path);

/* Prints what has begun to fail or has recovered, and then saves and releases the state. */
void state_report(struct state_file *state, const struct judgement *judgement, bool json);

#endif
