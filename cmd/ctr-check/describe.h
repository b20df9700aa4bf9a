/* A finding as a line of text, and as JSON. Neither ends in a newline. */
#ifndef CTR_CHECK_DESCRIBE_H
#define CTR_CHECK_DESCRIBE_H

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

#endif
