/*
 * A program's call graph, read from the profiles that valgrind's callgrind writes. It has each
 * function as callgrind saw it, libc's included, with its symbol as that is in the file.
 */
#ifndef COMMON_SPAWN_MEASURE_CALLGRIND_H
#define COMMON_SPAWN_MEASURE_CALLGRIND_H

#include "common/base/list.h"

#include <stdint.h>

/* What callgrind must be told, for its profiles to be read here. */
#define CALLGRIND_FORMAT_OPTIONS                                                                   \
    "--collect-systime=yes", "--compress-pos=no", "--demangle=no", "--separate-recs=1",            \
        "--show-below-main=yes"

enum work_kind { WORK_INSTRUCTIONS, WORK_SYSTEM_CALLS, WORK_KINDS };

/* The work done at one line of the source. */
struct source_line {
    const char *file; /* NULL if there is no debugging information */
    int64_t number;
    int64_t work[WORK_KINDS];
};

typedef LIST(struct source_line) source_lines;

/* All the calls from one function to another. */
struct graph_call {
    struct graph_function *caller, *callee;
    int64_t count;
    int64_t work[WORK_KINDS]; /* done until they returned, in whatever function */
    source_lines lines;       /* where they were made */
};

struct graph_function {
    const char *symbol;       /* NULL if it has none */
    const char *address;      /* stands in for a missing symbol, and is otherwise "" */
    const char *object;       /* the base name of its executable or library */
    int64_t work[WORK_KINDS]; /* in the function itself */
    source_lines lines;
    LIST(struct graph_call *) calls_made, calls_received; /* neither has its calls of itself */

    /* For add_work_series(). A function passes its work on to its callers, and is then settled. */
    bool passes_on, visited, settled;
};

/* A zeroed one is empty. */
struct call_graph {
    LIST(struct graph_function *) functions;
    void *function_tree, *text_tree; /* for tsearch() */
    struct ctr_pool pool;
};

/* Whether callgrind has finished writing a profile, which is the whole text of a file. */
bool profile_is_whole(const char *profile);

/* The command line that a profile is of, to free(). */
char *profile_command(const char *profile);

/* Adds a whole profile, and overwrites its text. Returns false if that makes no sense. */
bool graph_add_profile(struct call_graph *graph, char *profile);

/* Adds work to a list that has each line once. The file must be one of the graph's own strings. */
void add_source_line(source_lines *lines, const struct source_line *line);

void graph_release(struct call_graph *graph);

#endif
