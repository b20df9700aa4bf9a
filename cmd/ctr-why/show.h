/* Prints the suspects, and then their slowest spans and the marks, in any of ctr-why's formats. */
#ifndef CTR_WHY_SHOW_H
#define CTR_WHY_SHOW_H

#include "common/print/output.h"
#include "ctr-why/evidence.h"
#include "ctr-why/ranking.h"

extern const struct column suspect_columns[];

#define SUSPECT_COLUMNS "PROGRAM,NAME,BEFORE,DURING,CHANGE,SCORE"

/* Prints the first so many suspects, in the output's order. It must have suspect_columns. */
void show_suspects(struct output *output, const struct evidence_of_change *evidence,
                   const struct suspect *suspects, size_t count);

/* JSON has what these two print already. tsv has no place for it, so there it goes to stderr. */
void show_slowest(const struct output *output, const struct evidence_of_change *evidence,
                  const struct suspect *suspects, size_t count);
void show_marks(const struct output *output, const struct ctr_snapshot *marks);

#endif
