/* Gathers the candidates for a breach's causes, picks the largest, and puts them in words. */
#include "ctr-diff/cause.h"

#include "common/base/demangle.h"
#include "common/base/text.h"
#include "common/format/json.h"
#include "ctr-diff/blame.h"
#include "snapshot/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Causes are named until they account for this much of the movement towards the bound. */
#define EXPLAINED_SHARE 0.8

struct cause_search {
    struct ctr_pool *pool;
    const struct sides *sides;
    const struct change *total;
    const char *program;
    int direction; /* 1 if the total is too high, and -1 if it is too low */

    struct suspect_functions suspects;
    LIST(struct cause) candidates;          /* those that moved in that direction */
    const struct suspect_function *wrapper; /* what allocated a leak, once that is known */
};

/* The label "function" of a series that has no other; or NULL. */
static const char *function_of(const struct ctr_series *series)
{
    const char *const *labels = series->labels;

    return labels[0] && !labels[2] && strcmp(labels[0], "function") == 0 ? labels[1] : NULL;
}

static const char *source_name(struct ctr_pool *pool, const struct suspect_function *suspect)
{
    char *name = demangle(suspect->label, false);

    if (!name)
        return suspect->label;
    const char *kept = pool_strdup(pool, name);

    free(name);
    return kept;
}

/* _Znw and _Zna are how operator new and new[] are mangled. */
static bool is_allocator(const struct suspect_function *suspect)
{
    static const char *const names[] = {"malloc",   "calloc",         "strdup",       "strndup",
                                        "memalign", "posix_memalign", "aligned_alloc"};

    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(suspect->label, names[i]) == 0)
            return true;
    return starts_with(suspect->label, "_Znw") || starts_with(suspect->label, "_Zna");
}

/* _Zdl and _Zda are operator delete and delete[]. */
static bool is_deallocator(const struct suspect_function *suspect)
{
    return strcmp(suspect->label, "free") == 0 || starts_with(suspect->label, "_Zdl") ||
           starts_with(suspect->label, "_Zda");
}

/* Of two, the calls that rose more, or failing that are more. The first may be NULL. */
static const struct call_change *more_telling(const struct call_change *a,
                                              const struct call_change *b)
{
    if (!a)
        return b;
    if (rise_of(a) != rise_of(b))
        return rise_of(a) > rise_of(b) ? a : b;
    return a->after >= b->after ? a : b;
}

/* Where a function calls an allocator, or the wrapper if that is not NULL. */
static const char *place_of_allocating(const struct suspect_function *suspect,
                                       const struct suspect_function *wrapper)
{
    const struct call_change *best = NULL;

    each_item(call, suspect->calls_made) {
        const struct suspect_function *callee = call->callee;

        if (call->place &&
            (callee == wrapper || is_allocator(callee) || strcmp(callee->label, "realloc") == 0))
            best = more_telling(best, call);
    }
    return best ? best->place : NULL;
}

/* The line in AFTER's series of this name for the function; or NULL. */
static const char *place_in_series(const struct cause_search *search, const char *name,
                                   const struct suspect_function *suspect)
{
    struct ctr_origin origin = {.program = search->program};
    struct ctr_series key = {.origin = &origin,
                             .name = name,
                             .labels = (const char *const[]){"function", suspect->label, NULL},
                             .kind = CTR_KIND_COUNTER};
    const struct ctr_series *found = ctr_snapshot_find(&search->sides->after, &key);

    return found ? place_of(found) : NULL;
}

/* A function's busiest line says nothing of its allocations, but it does tell its file. */
static const char *file_of(const struct cause_search *search,
                           const struct suspect_function *suspect)
{
    const char *place = place_in_series(search, "work.instructions", suspect);
    const char *colon = place ? strrchr(place, ':') : NULL;

    return colon ? pool_printf(search->pool, "%.*s", (int)(colon - place), place) : NULL;
}

static const char *place_of_blame(const struct cause_search *search,
                                  const struct suspect_function *suspect)
{
    const char *name = search->total->series->name;
    const char *place;

    if (suspect->blame.lead)
        place = suspect->blame.lead->place;
    else if (starts_with(name, "heap."))
        place = place_of_allocating(suspect, search->wrapper);
    else
        place = place_in_series(search, name, suspect);
    return place ? place : file_of(search, suspect);
}

/* The calls that make up most of the rise in those that a function receives; or NULL. */
static const struct call_change *rising_calls(const struct suspect_function *suspect)
{
    const struct call_change *most = NULL;
    long double rise = 0;

    each_item(call, suspect->calls_received) {
        rise += rise_of(call);
        most = more_telling(most, call);
    }
    return most && rise > 0 && rise_of(most) > rise / 2 ? most : NULL;
}

static struct cause cause_in(const struct cause_search *search,
                             const struct suspect_function *suspect)
{
    const char *const labels[] = {"function", suspect->label, NULL};
    const struct call_change *calls = rising_calls(suspect);
    struct cause cause = {
        .labels = must(ctr_pool_copy(search->pool, labels, sizeof(labels))),
        .delta = (ctr_value)roundl(suspect->blame.amount),
        .function = source_name(search->pool, suspect),
        .place = place_of_blame(search, suspect),
    };

    if (suspect->blame.through)
        cause.through = source_name(search->pool, suspect->blame.through);
    /* The new calls may be far larger than the old, and then it is not they that got the blame. */
    if (calls && calls->after >= 2 * calls->before)
        cause.caller = source_name(search->pool, calls->caller);
    return cause;
}

static void consider(struct cause_search *search, struct cause cause)
{
    if (cause.delta * search->direction > 0)
        APPEND(&search->candidates, cause);
}

static void consider_blames(struct cause_search *search)
{
    assign_blame(&search->suspects);
    each_item(suspect, search->suspects.all)
        if (suspect->blame.amount * search->direction > 0)
            consider(search, cause_in(search, suspect));
}

static void consider_parts(struct cause_search *search, const total_parts *parts)
{
    each_pointer(part, *parts) {
        const char *function = function_of(part->series);

        if (!function) {
            consider(search, (struct cause){part->series->labels, change_delta(part)});
            continue;
        }
        struct blame *blame = &suspect_named(&search->suspects, function)->blame;

        blame->before += (long double)part->before.value;
        blame->after += (long double)part->after.value;
    }
    consider_blames(search);
}

/* Takes each function's count from the series of another name than the total's. */
static void charge_series(struct cause_search *search, const char *name)
{
    const struct ctr_snapshot *const sides[] = {&search->sides->before, &search->sides->after};

    for (size_t i = 0; i < LENGTH(sides); i++) {
        ctr_each_series(series, sides[i]) {
            if (strcmp(series->name, name) != 0 || !function_of(series) ||
                strcmp(series->origin->program, search->program) != 0)
                continue;
            struct blame *blame = &suspect_named(&search->suspects, function_of(series))->blame;

            if (sides[i] == &search->sides->before)
                blame->before += (long double)series->reading.value;
            else
                blame->after += (long double)series->reading.value;
        }
    }
}

/* Blames the change in the calls of free and its like, or else of malloc and its like. */
static void blame_calls_of(struct suspect_functions *suspects,
                           bool (*is_wanted)(const struct suspect_function *))
{
    clear_blame(suspects);
    each_item(suspect, suspects->all)
        each_item(call, suspect->calls_made)
            if (is_wanted(call->callee) && !is_wanted(suspect)) {
                suspect->blame.before += call->before;
                suspect->blame.after += call->after;
            }
    assign_blame(suspects);
}

/*
 * What is unfreed counts in the function that allocated it, but the fault lies with one that now
 * allocates more than it frees, or frees less than it did. Returns that function, if there is one
 * that accounts for most of the blocks.
 */
static struct suspect_function *find_leaker(struct cause_search *search)
{
    struct suspect_functions *suspects = &search->suspects;
    long double leaked = 0;

    clear_blame(suspects);
    charge_series(search, "heap.unfreed_allocations");
    each_item(suspect, suspects->all)
        leaked += suspect->blame.after - suspect->blame.before;
    long double *allocated = allocate(suspects->all.count, sizeof(*allocated));
    long double most = leaked / 2;
    struct suspect_function *leaker = NULL;

    blame_calls_of(suspects, is_allocator);
    for (size_t i = 0; i < suspects->all.count; i++)
        allocated[i] = suspects->all.items[i]->blame.amount;
    blame_calls_of(suspects, is_deallocator);
    for (size_t i = 0; leaked > 0 && i < suspects->all.count; i++) {
        long double kept = allocated[i] - suspects->all.items[i]->blame.amount;

        if (kept > most) {
            most = kept;
            leaker = suspects->all.items[i];
        }
    }
    free(allocated);
    clear_blame(suspects);
    return leaker;
}

/* The first cause is where most of what is unfreed was allocated. The leaker goes before it. */
static void name_leaker(struct cause_search *search, struct cause *first)
{
    const struct suspect_function *leaker = find_leaker(search);

    if (!leaker || !first->function)
        return;
    search->wrapper = suspect_named(&search->suspects, first->labels[1]);
    if (leaker == search->wrapper)
        return;
    struct cause cause = cause_in(search, leaker);

    cause.delta = first->delta;
    cause.through = first->through ? first->through : first->function;
    *first = cause;
}

/*
 * --allocations alone does not count calls, but only for whom each function allocated. If a
 * function allocates more for one caller, and just as it did for another, the change is not in the
 * function.
 */
static void name_caller(struct cause_search *search, struct cause *cause)
{
    const struct suspect_function *suspect = suspect_named(&search->suspects, cause->labels[1]);
    const struct call_change *most = rising_calls(suspect);
    bool serves_another_as_before = false;

    if (!most)
        return;
    each_item(call, suspect->calls_received)
        if (rise_of(call) == 0)
            serves_another_as_before = true;
    struct cause in_caller = cause_in(search, most->caller);

    if (serves_another_as_before) {
        cause->through = cause->function;
        cause->function = in_caller.function;
        cause->labels = in_caller.labels;
    } else {
        cause->caller = in_caller.function;
    }
}

static void name_callers(struct cause_search *search, struct causes *causes)
{
    suspects_add_calls(&search->suspects, search->sides, search->program, "callers.allocations");
    for (size_t i = 0; i < causes->count; i++)
        if (causes->items[i].function)
            name_caller(search, &causes->items[i]);
}

static int by_falling_size(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;

    if (a->delta != b->delta)
        return magnitude_of(a->delta) > magnitude_of(b->delta) ? -1 : 1;
    return ctr_labels_compare(a->labels, b->labels);
}

/* Returns how far all the candidates moved. */
static double pick_largest(struct cause_search *search, struct causes *causes)
{
    double movement = 0, explained = 0;

    if (search->candidates.count)
        qsort(search->candidates.items, search->candidates.count, sizeof(struct cause),
              by_falling_size);
    each_pointer(candidate, search->candidates)
        movement += (double)magnitude_of(candidate->delta);
    each_pointer(candidate, search->candidates) {
        if (causes->count == MAX_CAUSES || explained >= EXPLAINED_SHARE * movement)
            break;
        causes->items[causes->count++] = *candidate;
        explained += (double)magnitude_of(candidate->delta);
    }
    causes->opening = explained > movement / 2 ? "mostly" : "widely spread, led by";
    return movement;
}

struct causes *find_causes(struct ctr_pool *pool, const struct sides *sides,
                           const struct change *total, bool too_high, const total_parts *parts)
{
    const char *name = total->series->name;
    struct cause_search search = {pool, sides, total, total->series->origin->program,
                                  too_high ? 1 : -1};
    struct causes causes = {.total = *total};
    bool is_peak = strcmp(name, "heap.peak_bytes") == 0;

    /* A quantile is no sum of its parts'; and a total of one bare series is that series. */
    if (!is_additive(total) || (!is_peak && parts->count == 1 && !*parts->items[0].series->labels))
        return NULL;
    /* The first is from --instructions, and the second from libcounter-calls. */
    bool knows_calls = suspects_add_calls(&search.suspects, sides, search.program, "work.calls") ||
                       suspects_add_calls(&search.suspects, sides, search.program, "calls.edges");

    if (is_peak) {
        charge_series(&search, "heap.bytes");
        consider_blames(&search);
    } else {
        consider_parts(&search, parts);
    }
    double movement = pick_largest(&search, &causes);

    if (is_peak)
        causes.opening = "more was asked for by";
    /* Then the same bytes are held for longer, and nothing that we count says by whom. */
    if (is_peak && movement < (double)change_delta(total) / 2)
        causes.count = 0;
    if (causes.count && too_high && starts_with(name, "heap.")) {
        if (!knows_calls)
            name_callers(&search, &causes);
        else if (starts_with(name, "heap.unfreed_"))
            name_leaker(&search, &causes.items[0]);
    }
    suspects_release(&search.suspects);
    free(search.candidates.items);
    return causes.count ? must(ctr_pool_copy(pool, &causes, sizeof(causes))) : NULL;
}

void text_add_cause_labels(struct text *text, const struct cause *cause)
{
    if (!*cause->labels)
        text_add(text, "the part with no label");
    for (const char *const *label = cause->labels; *label; label += 2) {
        if (label != cause->labels)
            text_add_char(text, ',');
        text_add_printable(text, label[0]);
        text_add(text, "=\"");
        text_add_printable(text, cause->function ? cause->function : label[1]);
        text_add_char(text, '"');
    }
}

static void add_if_known(struct text *text, const char *words, const char *users_text)
{
    if (!users_text)
        return;
    text_add(text, words);
    text_add_printable(text, users_text);
}

void text_add_causes(struct text *text, const struct causes *causes)
{
    text_add(text, causes->opening);
    for (size_t i = 0; i < causes->count; i++) {
        const struct cause *cause = &causes->items[i];

        text_add(text, i > 0 ? ", " : " ");
        text_add_cause_labels(text, cause);
        text_add_amount(text, cause->delta > 0 ? " (+" : " (", &causes->total, cause->delta);
        text_add_char(text, ')');
        add_if_known(text, " at ", cause->place);
        add_if_known(text, " through ", cause->through);
        add_if_known(text, " called from ", cause->caller);
    }
}

void json_add_causes(struct text *text, const struct causes *causes)
{
    json_add_key(text, "causes");
    for (size_t i = 0; i < causes->count; i++) {
        const struct cause *cause = &causes->items[i];

        text_add(text, i ? ", {" : "[{");
        json_add_labels(text, cause->labels);
        json_add_cell(text, "delta", change_cell(&causes->total, cause->delta));
        json_add_text(text, "function", cause->function);
        json_add_text(text, "place", cause->place);
        json_add_text(text, "through", cause->through);
        json_add_text(text, "caller", cause->caller);
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
}
