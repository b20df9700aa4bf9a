/* Prints the suspects, and then what was usual, the slowest spans and the marks, in any format. */
#ifndef CTR_WHY_SHOW_H
#define CTR_WHY_SHOW_H

#include "common/print/output.h"
#include "ctr-why/evidence.h"
#include "ctr-why/ranking.h"

extern const struct column suspect_columns[];

#define SUSPECT_COLUMNS "PROGRAM,NAME,BEFORE,DURING,CHANGE,SCORE"

struct findings {
    const struct evidence_of_change *evidence;
    const struct suspects *suspects; /* ranked */
    size_t shown;                    /* how many of them get rows */
    size_t first_excused;
};

/* Prints the rows, in the output's order. It must have suspect_columns. */
void show_suspects(struct output *output, const struct findings *findings);

/*
 * Prints what was usual, the slowest spans and the marks. JSON has those already. tsv has no place
 * for them, so there they go to stderr.
 */
void show_asides(const struct output *output, const struct findings *findings);

#endif
