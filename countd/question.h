/* What a question covers, and what its asker may see. */
#ifndef COUNTD_QUESTION_H
#define COUNTD_QUESTION_H

#include "answer.h"
#include "source.h"

/* By the rule for reading a file. */
bool viewer_may_read(const struct viewer *viewer, struct access access);

bool question_wants_ended(const struct question *question);
bool question_concerns(const struct question *question, const struct source *source);
bool question_covers_program(const struct question *question, const struct program *program);
bool question_covers_lane(const struct question *question, const struct lane *lane);

#endif
