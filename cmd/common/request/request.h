/*
 * A request: which series are wanted, when, and how they are grouped. A command builds one from its
 * options, and countd builds the same struct from a route's parameters, so the two cannot mean
 * different things by it. A zeroed request asks for every live series as it is now.
 */
#ifndef COMMON_REQUEST_REQUEST_H
#define COMMON_REQUEST_REQUEST_H

#include "common/base/list.h"
#include "common/request/expression.h"
#include "common/request/period.h"
#include "snapshot/filter.h"

#include <stdio.h>
#include <sys/types.h>

struct answer;
struct follower;

/* What the answer's numbers are. Each type is a route of countd's. */
enum request_type {
    REQUEST_PRESENT,  /* what each arena holds now */
    REQUEST_INCREASE, /* how much was counted over a span of time; gauges as they were at its end */
    REQUEST_TOTALS,   /* all that each program had counted by a moment, with its ended processes */
    REQUEST_HISTORY,  /* the totals at each sample, or step, of a span of time */
    REQUEST_MARKS,    /* every mark, and no series */
};

struct request {
    enum request_type type;

    /* Which series. */
    struct ctr_filter filter;
    LIST(pid_t) pids;        /* only the arenas of these processes */
    struct ctr_words arenas; /* only the arenas of these names: what pids become for countd */
    bool all;                /* ended arenas too, and their gauges */
    bool foreign;            /* other libraries' counters too */
    bool processes;          /* a mark for each start and end of a process too */

    /* When. */
    struct period period;
    LIST(int64_t) earlier; /* the same again, each so long before */
    const char *zone;      /* the asker's TZ, as countd is told it where it matters */

    /* What the answer is to have besides. */
    bool rates;        /* where gauges stood at the range's start, from which they have a rate */
    bool ends;         /* the totals at the range's start and at its end */
    bool with_present; /* what each arena holds now; ask() sets this for a follower */
    bool marks;        /* the marks that any program made in the range */
    bool trends;       /* the gauges at moments all through its ranges, after its earlier answers */

    /*
     * A verdict will rest on it. So timers say whether they are hung, a window takes in all of a
     * gap at its start, and an earlier range that history lacks is empty, and no failure.
     */
    bool for_verdict;

    /* How they are grouped. */
    bool by_program;      /* each program's processes are added up */
    bool adds_labels;     /* each selector is added up to one number, not listed */
    bool across_programs; /* that sum takes in all programs, not each apart */
    bool several_names;   /* and may take in several names */
    struct ctr_words by;  /* labels of these keys stay apart, and the rest are added up */
    LIST(struct expression *) expressions;
    bool keeps_unknown; /* a derived series is listed even where it has no value */

    /*
     * A timer may have hundreds of buckets. So a command that only wants sums lets the source add
     * up series that differ in none of the telling keys, which request_complete() lists.
     */
    bool merges_alike;
    struct ctr_words telling_keys;

    /* For a history. The taker may change a step, but not keep it. The first step has no range. */
    void (*take_step)(void *context, struct answer *step);
    void *step_context;
    bool step_totals; /* a step's values are the totals at its end, and not its increases */
    bool as_store;    /* there are no steps, and the history is written to store_file as a store */
    FILE *store_file;
    bool compact; /* countd sends each step as its difference from the last */

    /* Who answers. With none of these it is the arenas for the present, and countd for the past. */
    struct ctr_words paths;    /* these files and directories */
    const char *store;         /* a store's file: ask() moves it here from the paths */
    bool daemon;               /* always countd */
    bool only_unseen;          /* of the present, only what no file shows; ask() sets this */
    bool direct;               /* never countd */
    struct follower *follower; /* for asking again and again: the range is since the last time */
};

/* Whether ended arenas count: they do if they were asked for, or if any arena was named. */
bool request_wants_ended(const struct request *request);

/* False if the request rules countd out. */
bool request_allows_countd(const struct request *request);

/* Whether it can have the past: from countd, or, once ask() has seen it, from a store's file. */
bool request_allows_history(const struct request *request);

/* Whether two series will be added up, whichever of its selectors and groups they come in. */
bool request_finds_alike(const struct request *request, const struct ctr_series *a,
                         const struct ctr_series *b);

/* The length of all the selectors, globs and names that each series will be compared with. */
size_t request_bytes_to_match(const struct request *request);

/* Whether -p allows the process. With no -p it allows all. */
bool request_wants_pid(const struct request *request, int64_t pid);

/* Drops the origins of a saved snapshot that -p does not allow. */
void keep_wanted_pids(struct ctr_snapshot *snapshot, const struct request *request);

/* A copy of some text, which lasts as long as the request. */
const char *request_keep_text(struct request *request, const char *text);

/* Adds a copy of a name to request->arenas, unless it is there. */
void request_add_arena(struct request *request, const char *name);

void request_release(struct request *request);

#endif
