/* The ways to report findings: as lines or JSON, as a monitoring plugin, and only as changes. */
#ifndef CTR_CHECK_REPORT_H
#define CTR_CHECK_REPORT_H

#include "common/base/text.h"
#include "ctr-check/judge.h"

/* Such as: web{route="/a"}. It is empty for the one group of all programs. */
void text_add_group(struct text *text, const struct group *group);

/* Such as: web: 'errors / requests < 0.01' fails: 0.25 against 0.01 (errors is 1, requests is 4) */
void text_add_finding(struct text *text, const struct judgement *judgement,
                      const struct finding *finding);

void json_add_finding(struct text *text, const struct finding *finding);

/* Whether it is trouble that has just been told: one failure to ask is that of every condition. */
bool repeats_trouble(const struct judgement *judgement, const struct finding *finding);

/* From now on, a fatal error is the state UNKNOWN, with its message on stdout. */
void nagios_begin(void);

/* Prints the status line, the performance data and any further lines. Returns the exit status. */
int nagios_report(const struct judgement *judgement);

/* For --state: what was failing at the last run. */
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
