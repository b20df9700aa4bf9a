/* Ranks what a recording holds by how far it left its usual behaviour during the range. */
#ifndef CTR_WHY_RANKING_H
#define CTR_WHY_RANKING_H

#include "ctr-why/recording.h"

/* A statistic that moved. A series has one at most, but a distribution's count is apart. */
struct suspect {
    const struct subject *subject;
    size_t statistic; /* which of the subject's */
    double score;     /* above 0; from 1 up it stands out */
};

struct suspects {
    struct suspect *items;
    size_t count, capacity;
};

/*
 * Adds every suspect, the highest score first. The baseline must have FEWEST_BASELINE_STEPS, and
 * the range one.
 */
void rank_changes(struct suspects *suspects, const struct recording *recording);

static inline bool stands_out(const struct suspect *suspect)
{
    return suspect->score >= 1;
}

#endif
