/*
 * Ranks what a recording holds by how far it left its usual behaviour during the range, in two
 * passes. The first compares the range with the baseline just before it, for every series. The
 * second searches all of history, which is far more to read, for the few that the first suspects.
 */
#ifndef CTR_WHY_RANKING_H
#define CTR_WHY_RANKING_H

#include "ctr-why/course.h"
#include "ctr-why/recording.h"

/* No more subjects than this have all their history read. */
#define MOST_REVIEWED 200

/* What a statistic did. */
enum behaviour {
    MOVED,
    BEGAN,       /* a count that had stood still */
    CLIMBED,     /* a level, steadily, up or down */
    BROKE_TREND, /* a level that had been doing so */
};

struct suspect {
    const struct subject *subject;
    size_t statistic; /* which of the subject's */
    enum behaviour behaviour;
    int side;              /* 1 for up, and -1 for down */
    double score;          /* above 0; from 1 up it stands out, unless it is excused */
    double score_if_first; /* had the baseline not seen the like once */

    /* The second pass sets these. */
    bool is_reviewed; /* by all of its history */
    enum { NO_EXCUSE, EXCUSE_USUAL, EXCUSE_FILLING } excuse;
    struct precedents precedents; /* that make it usual */
    /* Where the baseline's and the range's own numbers would not show the change. Else all 0. */
    struct change_detail {
        double before, during;
        double since, until; /* in seconds from the range's start */
    } detail;
};

struct suspects {
    struct suspect *items;
    size_t count, capacity;
};

/*
 * The first pass. It adds a suspect for each statistic that did anything, with those of a subject
 * together. The baseline must have FEWEST_BASELINE_STEPS, and the range one.
 */
void find_suspects(struct suspects *suspects, const struct recording *recording);

/* Adds the subjects whose history is worth reading, the most suspect first, up to a limit. */
void choose_for_review(struct subjects *chosen, const struct suspects *suspects,
                       const struct recording *recording);

/*
 * The second pass. For some of the subjects, past has all the history that there is as its
 * baseline, and the range in finer steps or in none. It may be the recording itself.
 */
void review_suspects(struct suspects *suspects, const struct recording *recording,
                     const struct recording *past);

/*
 * Leaves one suspect for each series, but a distribution's count is apart. They are sorted by
 * score, the highest first, but the excused come after all others.
 */
void rank_suspects(struct suspects *suspects, const struct recording *recording);

static inline bool stands_out(const struct suspect *suspect)
{
    return suspect->score >= 1 && !suspect->excuse;
}

#endif
