/* Passes the work of libc's functions up to their callers, and makes series of what is left. */
#include "common/spawn/measure/work.h"

#include "common/base/demangle.h"
#include "common/base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* How many of libc's functions may lie between its caller and a function that it calls back. */
#define MAX_CALLBACK_DEPTH 32

struct work_writer {
    struct ctr_snapshot *snapshot;
    const char *directory;
};

static const struct ctr_series work_drafts[WORK_KINDS] = {
    {.name = "work.instructions", .title = "Instructions", .help = "Instructions run"},
    {.name = "work.system_calls", .title = "System Calls", .help = "System calls made"},
};

static const struct ctr_series calls_draft = {
    .name = "work.calls", .title = "Calls", .help = "Calls from the caller to the function"};

void label_function(char label[CTR_LABEL_SIZE], const char *symbol, const char *object)
{
    /* A versioned symbol is such as memcpy@@GLIBC_2.14. */
    char *bare = symbol ? must(strndup(symbol, strcspn(symbol, "@"))) : NULL;
    char *path = bare ? demangle_rust(bare) : NULL;

    ctr_label_whole_function(label, (struct ctr_location){path ? path : bare, object});
    free(path);
    free(bare);
}

/* valgrind preloads a library of its own, which does next to nothing. */
static bool is_runtime(const struct graph_function *function)
{
    return ctr_is_runtime(function->object) || starts_with(function->object, "vgpreload_");
}

/*
 * Whether it is an entry of a procedure linkage table, which has no symbol and only jumps on.
 * callgrind looks through those in .plt, but not those in .plt.sec and .plt.got.
 */
static bool is_stub(const struct graph_function *function)
{
    int64_t calls = 0;

    if (function->symbol || function->calls_made.count == 0)
        return false;
    each_item(call, function->calls_received)
        calls += call->count;
    return function->work[WORK_INSTRUCTIONS] <= 2 * calls;
}

/* The call that took most instructions, of a list that is not empty. */
static const struct graph_call *heaviest(struct graph_call *const *calls, size_t count)
{
    const struct graph_call *found = calls[0];

    for (size_t i = 1; i < count; i++)
        if (calls[i]->work[WORK_INSTRUCTIONS] > found->work[WORK_INSTRUCTIONS])
            found = calls[i];
    return found;
}

/*
 * These read the clock or the CPU's number from a page of the kernel's, the vDSO. valgrind hides
 * that page, so under it they make system calls that they otherwise would not.
 */
static bool uses_vdso(const struct graph_function *function)
{
    static const char *const words[] = {"clock_gettime", "clock_getres", "gettimeofday", "getcpu"};
    const char *symbol = function->symbol;

    if (!symbol || !ctr_is_libc(function->object))
        return false;
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strstr(symbol, words[i]))
            return true;
    return strcmp(symbol, "time") == 0 || strcmp(symbol, "time_syscall") == 0;
}

/*
 * Shares a function's work among the callers that have yet to be settled, in proportion to what
 * their calls took. That is exact, unless libc recursed or called back into the program.
 */
static void pass_to_callers(struct graph_function *function, enum work_kind kind)
{
    int64_t weight_left = 0;

    each_item(call, function->calls_received)
        if (!call->caller->settled)
            weight_left += call->work[kind];
    each_item(call, function->calls_received) {
        if (call->caller->settled || call->work[kind] == 0)
            continue;
        int64_t share =
            (int64_t)((long double)function->work[kind] * call->work[kind] / weight_left);

        if (call->work[kind] == weight_left)
            share = function->work[kind];
        call->caller->work[kind] += share;
        function->work[kind] -= share;
        weight_left -= call->work[kind];
    }
}

/* Callees come first, so that a function passes on what they have passed to it. */
static void settle(struct graph_function *function)
{
    if (function->visited || !function->passes_on)
        return;
    function->visited = true;
    each_item(call, function->calls_made)
        settle(call->callee);
    if (uses_vdso(function))
        function->work[WORK_SYSTEM_CALLS] = 0;
    for (int kind = 0; kind < WORK_KINDS; kind++)
        pass_to_callers(function, kind);
    each_item(call, function->calls_received)
        each_pointer(line, call->lines)
            add_source_line(&call->caller->lines, line);
    function->settled = true;
}

/* A line inlined from the system's headers, or from Rust's library, is no place to look. */
static const struct source_line *busiest_line(const source_lines *lines, enum work_kind kind)
{
    const struct source_line *busiest = NULL;

    each_pointer(line, *lines) {
        if (strstr(line->file, "/include/c++/") || starts_with(line->file, "/usr/include/") ||
            starts_with(line->file, "/usr/lib/") || starts_with(line->file, "/rustc/"))
            continue;
        if (line->work[kind] > (busiest ? busiest->work[kind] : 0))
            busiest = line;
    }
    return busiest;
}

/* A build in a directory of its own gives paths such as build/src/../../src/app.c. */
static void text_add_place(struct text *text, const struct source_line *line, const char *directory)
{
    char resolved[PATH_MAX];
    const char *file = realpath(line->file, resolved) ? resolved : line->file;

    if (starts_with(file, directory) && file[strlen(directory)] == '/')
        file += strlen(directory) + 1;
    else
        file = basename(file);
    text_printf(text, PLACE_IN_HELP "%s:%d", file, (int)line->number);
}

static void add_series(const struct work_writer *writer, struct ctr_series draft,
                       const char *const *labels, int64_t value, const struct source_line *line)
{
    struct text help = {0};

    text_add(&help, draft.help);
    if (line)
        text_add_place(&help, line, writer->directory);
    draft.kind = CTR_KIND_COUNTER;
    draft.category = "Work";
    draft.help = help.data;
    draft.labels = labels;
    draft.origin = writer->snapshot->last_origin;
    draft.reading.value = value;
    must(ctr_snapshot_add_series(writer->snapshot, &draft));
    text_release(&help);
}

static void label_of(char label[CTR_LABEL_SIZE], const struct graph_function *function)
{
    label_function(label, function->symbol, function->object);
}

/* All that is left in libc's functions had no caller: it is the loader's, or a thread's start. */
static void add_function(const struct work_writer *writer, const struct graph_function *function)
{
    char label[CTR_LABEL_SIZE] = CTR_LIBC_LABEL;
    const char *const labels[] = {"function", label, NULL};

    if (!is_runtime(function))
        label_of(label, function);
    for (int kind = 0; kind < WORK_KINDS; kind++) {
        const struct source_line *line = busiest_line(&function->lines, kind);

        if (function->work[kind])
            add_series(writer, work_drafts[kind], labels, function->work[kind],
                       function->passes_on ? NULL : line);
    }
}

static void add_call(const struct work_writer *writer, const struct graph_call *call,
                     const struct graph_function *callee, int64_t count)
{
    char caller_label[CTR_LABEL_SIZE], callee_label[CTR_LABEL_SIZE];
    const char *const labels[] = {"caller", caller_label, "function", callee_label, NULL};

    label_of(caller_label, call->caller);
    label_of(callee_label, callee);
    /* They are the same for the pieces of one function, such as f and f.cold. */
    if (count && strcmp(caller_label, callee_label) != 0)
        add_series(writer, calls_draft, labels, count,
                   busiest_line(&call->lines, WORK_INSTRUCTIONS));
}

/* A function that libc calls back, as qsort() does, counts as called by whoever called libc. */
static void add_callback(const struct work_writer *writer, const struct graph_call *callback)
{
    const struct graph_call *call = callback;

    for (int depth = 0; call->caller->passes_on; depth++) {
        if (depth == MAX_CALLBACK_DEPTH || call->caller->calls_received.count == 0)
            return;
        call = heaviest(call->caller->calls_received.items, call->caller->calls_received.count);
    }
    add_call(writer, call, callback->callee, callback->count);
}

static void add_calls_made(const struct work_writer *writer, const struct graph_function *function)
{
    each_item(call, function->calls_made) {
        const struct graph_function *callee = call->callee;

        if (callee->passes_on && !is_runtime(callee))
            callee = heaviest(callee->calls_made.items, callee->calls_made.count)->callee;
        if (!function->passes_on)
            add_call(writer, call, callee, call->count);
        else if (is_runtime(function) && !callee->passes_on)
            add_callback(writer, call);
    }
}

void add_work_series(struct ctr_snapshot *snapshot, struct call_graph *graph, const char *directory)
{
    const struct work_writer writer = {snapshot, directory};

    each_item(function, graph->functions)
        function->passes_on = is_runtime(function) || is_stub(function);
    /* Starting where the program calls libc, so that a cycle in libc is left by the way in. */
    each_item(function, graph->functions)
        if (!function->passes_on)
            each_item(call, function->calls_made)
                settle(call->callee);
    each_item(function, graph->functions)
        settle(function);
    each_item(function, graph->functions) {
        add_function(&writer, function);
        add_calls_made(&writer, function);
    }
}
