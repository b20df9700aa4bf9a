/* Walks the call graph from the callees up. A call that closes a cycle passes nothing on. */
#include "ctr-diff/blame.h"

#include "common/base/demangle.h"
#include "common/spawn/measure/work.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Two counts that are this close, as a part of either, may be of the same code under two names. */
#define SAME_CODE_TOLERANCE 0.05

/* No other name is sought for a function that moved by less than this share of all movement. */
#define NEGLIGIBLE_SHARE 0.001

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect_function *a = left, *b = right;

    return strcmp(a->signature, b->signature);
}

struct suspect_function *suspect_named(struct suspect_functions *suspects, const char *label)
{
    struct suspect_function key = {label, demangle(label, true)};

    if (!key.signature)
        key.signature = must(strdup(label));
    struct suspect_function **found = tfind(&key, &suspects->tree, compare_suspects);

    if (found) {
        free(key.signature);
        return *found;
    }
    struct suspect_function *suspect = must(ctr_pool_copy(&suspects->pool, &key, sizeof(key)));

    must(tsearch(suspect, &suspects->tree, compare_suspects));
    APPEND(&suspects->all, suspect);
    return suspect;
}

const char *place_of(const struct ctr_series *series)
{
    const char *words = strstr(series->help, PLACE_IN_HELP);

    return words ? words + strlen(PLACE_IN_HELP) : NULL;
}

static struct call_change *calls_between(struct suspect_functions *suspects,
                                         struct suspect_function *caller,
                                         struct suspect_function *callee)
{
    struct call_change draft = {caller, callee};

    each_item(call, caller->calls_made)
        if (call->callee == callee)
            return call;
    struct call_change *call = must(ctr_pool_copy(&suspects->pool, &draft, sizeof(draft)));

    APPEND(&caller->calls_made, call);
    APPEND(&callee->calls_received, call);
    return call;
}

static void add_side(struct suspect_functions *suspects, const struct ctr_snapshot *side,
                     bool is_after, const char *program, const char *name)
{
    ctr_each_series(series, side) {
        if (strcmp(series->name, name) != 0)
            continue;
        const char *caller = ctr_label_value(series->labels, "caller");
        const char *callee = ctr_label_value(series->labels, "function");

        if (!caller || !callee || strcmp(series->origin->program, program) != 0)
            continue;
        struct suspect_function *from = suspect_named(suspects, caller);
        struct suspect_function *to = suspect_named(suspects, callee);

        if (from == to)
            continue;
        struct call_change *call = calls_between(suspects, from, to);

        if (is_after) {
            call->after += (long double)series->reading.value;
            call->place = place_of(series);
        } else {
            call->before += (long double)series->reading.value;
        }
    }
}

bool suspects_add_calls(struct suspect_functions *suspects, const struct sides *sides,
                        const char *program, const char *name)
{
    add_side(suspects, &sides->before, false, program, name);
    add_side(suspects, &sides->after, true, program, name);
    each_item(suspect, suspects->all)
        if (suspect->calls_made.count)
            return true;
    return false;
}

/* A function that only one side has takes over the count of one that moved as far the other way. */
static void find_other_name(const struct suspect_functions *suspects, struct blame *lone)
{
    struct blame *closest = NULL;
    long double least_gap = SAME_CODE_TOLERANCE * fabsl(lone->amount);

    each_item(other, suspects->all) {
        long double gap = fabsl(lone->amount + other->blame.amount);

        if (gap < least_gap) {
            least_gap = gap;
            closest = &other->blame;
        }
    }
    if (!closest)
        return;
    /* What is left over belongs to the one that AFTER has. */
    struct blame *kept = lone->after ? lone : closest, *dropped = lone->after ? closest : lone;

    kept->amount += dropped->amount;
    dropped->amount = 0;
}

/* This finds the plain cases of renaming, splitting and inlining, even if no calls were counted. */
static void cancel_moved_code(const struct suspect_functions *suspects)
{
    long double movement = 0;

    each_item(suspect, suspects->all)
        movement += fabsl(suspect->blame.amount);
    each_item(suspect, suspects->all) {
        struct blame *blame = &suspect->blame;

        if ((!blame->before || !blame->after) && blame->amount == blame->after - blame->before &&
            fabsl(blame->amount) > NEGLIGIBLE_SHARE * movement)
            find_other_name(suspects, blame);
    }
}

/* Callees are settled first, so a caller that is settled already is one further round a cycle. */
static bool can_take_blame(const struct call_change *call)
{
    return call->caller->blame.state != SETTLED;
}

/* The part of a function's change that comes of its being called more often, or less. */
static long double explained_by_calls(const struct blame *blame, long double calls_before,
                                      long double calls_after)
{
    if (calls_before == calls_after)
        return 0;
    if (!calls_before || !calls_after)
        return blame->amount;
    long double expected = blame->base * (calls_after - calls_before) / calls_before;

    /* The calls may have become smaller as they became more, so only what did happen is passed. */
    if (expected * blame->amount <= 0)
        return 0;
    return fabsl(expected) < fabsl(blame->amount) ? expected : blame->amount;
}

/* source is the function to name as where the amount was counted. */
static void pass_up(const struct call_change *call, long double amount,
                    const struct suspect_function *source)
{
    struct blame *caller = &call->caller->blame;

    caller->amount += amount;
    caller->received += amount;
    if (amount > caller->lead_amount) {
        caller->lead = call;
        caller->lead_amount = amount;
        caller->through = source;
    }
}

static void share_among_callers(struct suspect_function *suspect)
{
    struct blame *blame = &suspect->blame;
    long double before = 0, after = 0, moved = 0;

    each_item(call, suspect->calls_received)
        if (can_take_blame(call)) {
            before += call->before;
            after += call->after;
        }
    long double passed = explained_by_calls(blame, before, after);
    int direction = after > before ? 1 : -1;
    /* A function that is new says more to a reader than the old ones that it calls. */
    const struct suspect_function *source = blame->through && before ? blame->through : suspect;

    each_item(call, suspect->calls_received)
        if (can_take_blame(call))
            moved += fmaxl(direction * rise_of(call), 0);
    each_item(call, suspect->calls_received) {
        long double share = direction * rise_of(call);

        if (!can_take_blame(call))
            continue;
        if (before)
            call->caller->blame.base += blame->base * call->before / before;
        if (share > 0)
            pass_up(call, passed * share / moved, source);
    }
    blame->amount -= passed;
}

static void settle(struct suspect_function *suspect)
{
    struct blame *blame = &suspect->blame;

    if (blame->state != UNSEEN)
        return;
    blame->state = ON_THE_WAY;
    each_item(call, suspect->calls_made)
        settle(call->callee);
    if (blame->amount <= 0 || blame->received <= blame->amount / 2) {
        blame->lead = NULL;
        blame->through = NULL;
    }
    share_among_callers(suspect);
    blame->state = SETTLED;
}

void assign_blame(struct suspect_functions *suspects)
{
    each_item(suspect, suspects->all) {
        suspect->blame.amount = suspect->blame.after - suspect->blame.before;
        suspect->blame.base = suspect->blame.before;
    }
    cancel_moved_code(suspects);
    /* Starting from the top, so that a cycle's blame leaves it by the way in. */
    each_item(suspect, suspects->all)
        if (!suspect->calls_received.count)
            settle(suspect);
    each_item(suspect, suspects->all)
        settle(suspect);
}

void clear_blame(struct suspect_functions *suspects)
{
    each_item(suspect, suspects->all)
        suspect->blame = (struct blame){0};
}

static void release_suspect(void *item)
{
    struct suspect_function *suspect = item;

    free(suspect->signature);
    free(suspect->calls_made.items);
    free(suspect->calls_received.items);
}

void suspects_release(struct suspect_functions *suspects)
{
    tdestroy(suspects->tree, release_suspect);
    free(suspects->all.items);
    ctr_pool_release(&suspects->pool);
    *suspects = (struct suspect_functions){0};
}
