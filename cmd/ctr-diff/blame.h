/*
 * Traces a change in counts by function to the functions that made it.
 *
 * Where a count rose is often not where the code changed. A helper that is called twice as often
 * counts twice as much, and a function that was renamed, split off or inlined counts under another
 * name. All of these show as a change in the number of calls. So as much of a function's change as
 * its calls explain is passed up to the callers that made them, and so on. What stays in a function
 * is what it does differently each time that it is called. The blames add up to the whole change.
 */
#ifndef CTR_DIFF_BLAME_H
#define CTR_DIFF_BLAME_H

#include "common/base/list.h"
#include "ctr-diff/sides.h"

/* The calls from one function to another, on both sides. */
struct call_change {
    struct suspect_function *caller, *callee;
    long double before, after;
    const char *place; /* FILE:LINE, or NULL */
};

static inline long double rise_of(const struct call_change *call)
{
    return call->after - call->before;
}

struct suspect_function {
    const char *label;
    char *signature; /* which is the same for a C++ constructor's several symbols */
    LIST(struct call_change *) calls_made, calls_received;

    struct blame {
        /* Its own count. The user of this module sets these. */
        long double before, after;

        /* What assign_blame() finds. */
        long double amount;
        const struct call_change *lead;         /* the call by which most of that came, or NULL */
        const struct suspect_function *through; /* with a lead: the function that counted it */

        long double base;     /* its count before, with its share of its callees' */
        long double received; /* from callees */
        long double lead_amount;
        enum { UNSEEN, ON_THE_WAY, SETTLED } state;
    } blame;
};

/* One program's functions. A zeroed one is empty. */
struct suspect_functions {
    LIST(struct suspect_function *) all;
    void *tree; /* for tsearch() */
    struct ctr_pool pool;
};

/* Finds a function, or adds it. The label must outlast the suspects. */
struct suspect_function *suspect_named(struct suspect_functions *suspects, const char *label);

/*
 * Adds a program's calls from its series of this name, whose labels are caller and function.
 * Returns whether any calls are known now.
 */
bool suspects_add_calls(struct suspect_functions *suspects, const struct sides *sides,
                        const char *program, const char *name);

void assign_blame(struct suspect_functions *suspects);

/* Makes way for another count. */
void clear_blame(struct suspect_functions *suspects);

void suspects_release(struct suspect_functions *suspects);

/* The FILE:LINE in a series' help, or NULL. */
const char *place_of(const struct ctr_series *series);

#endif
