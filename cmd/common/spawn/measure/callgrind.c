/*
 * Reads the format that valgrind's manual gives under "Callgrind Format Specification". After a
 * header, a profile is lines such as these:
 *
 *     ob=(1) /bin/app       the object, the file and the function that what follows is in
 *     fl=(1) app.c
 *     fn=(1) main
 *     12 340 1              line 12 took 340 instructions and 1 system call
 *     cob=(2) libc.so.6     it called this function
 *     cfn=(2) puts
 *     calls=3 40            3 times,
 *     13 900                from line 13, for 900 instructions
 *
 * A name is given in full only the first time, and after that by its number alone.
 */
#include "common/spawn/measure/callgrind.h"

#include "common/base/text.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define EVENTS_LINE "\nevents: Ir sysCount"
#define COMMAND_KEY "\ncmd:"
#define TOTALS_KEY "totals:"
#define UNKNOWN_NAME "???"

/* The profiled program could write a profile of its own, with any numbers in it. */
#define MAX_NAME_NUMBER (16 * 1024 * 1024)

typedef LIST(const char *) numbered_names;

struct profile_reader {
    struct call_graph *graph;
    numbered_names objects, files, symbols;

    const char *object, *file;
    struct graph_function *function;

    /* The call that is being described. Its object is NULL where that is the caller's. */
    const char *callee_object, *callee_symbol;
    struct graph_call *call;

    int64_t instructions; /* so far, to hold against the profile's own total */
};

bool profile_is_whole(const char *profile)
{
    const char *totals = strstr(profile, "\n" TOTALS_KEY);

    return totals && strchr(totals + 1, '\n');
}

char *profile_command(const char *profile)
{
    const char *command = strstr(profile, COMMAND_KEY);

    command = command ? command + strlen(COMMAND_KEY) : "";
    command += strspn(command, " ");
    return must(strndup(command, strcspn(command, "\n")));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* The graph's one copy of a text. So two are equal only if they have the same address. */
static const char *intern(struct call_graph *graph, const char *text)
{
    const char **found = tfind(text, &graph->text_tree, compare_texts);

    if (!found)
        found = must(tsearch(pool_strdup(&graph->pool, text), &graph->text_tree, compare_texts));
    return *found;
}

/* Reads "(NUMBER) NAME" or "(NUMBER)". Returns NULL for anything else. */
static const char *read_name(struct call_graph *graph, numbered_names *names, const char *text)
{
    char *end;

    if (*text != '(')
        return NULL;
    size_t number = strtoul(text + 1, &end, 10);

    if (*end != ')' || number > MAX_NAME_NUMBER)
        return NULL;
    while (names->count <= number)
        APPEND(names, NULL);
    if (end[1] == ' ')
        names->items[number] = intern(graph, end + 2);
    return names->items[number];
}

static int compare_functions(const void *left, const void *right)
{
    const struct graph_function *a = left, *b = right;
    int order = strcmp(a->symbol ? a->symbol : a->address, b->symbol ? b->symbol : b->address);

    return order ? order : strcmp(a->object, b->object);
}

/* Finds a function, or adds it. callgrind names one that has no symbol by its address. */
static struct graph_function *function_named(struct call_graph *graph, const char *object,
                                             const char *name)
{
    struct graph_function key = {.symbol = name, .address = "", .object = basename(object)};

    if (strcmp(object, UNKNOWN_NAME) == 0)
        key.object = "unknown";
    if (starts_with(name, "0x")) {
        key.symbol = NULL;
        key.address = name;
    }
    struct graph_function **found = tfind(&key, &graph->function_tree, compare_functions);

    if (found)
        return *found;
    struct graph_function *function = must(ctr_pool_copy(&graph->pool, &key, sizeof(key)));

    must(tsearch(function, &graph->function_tree, compare_functions));
    APPEND(&graph->functions, function);
    return function;
}

static struct graph_call *call_between(struct call_graph *graph, struct graph_function *caller,
                                       struct graph_function *callee)
{
    struct graph_call draft = {caller, callee};

    each_item(call, caller->calls_made)
        if (call->callee == callee)
            return call;
    struct graph_call *call = must(ctr_pool_copy(&graph->pool, &draft, sizeof(draft)));

    if (caller != callee) {
        APPEND(&caller->calls_made, call);
        APPEND(&callee->calls_received, call);
    }
    return call;
}

static void add_work(int64_t total[WORK_KINDS], const int64_t more[WORK_KINDS])
{
    for (int kind = 0; kind < WORK_KINDS; kind++)
        total[kind] += more[kind];
}

void add_source_line(source_lines *lines, const struct source_line *line)
{
    if (!line->file || line->number == 0)
        return;
    each_pointer(each, *lines)
        if (each->number == line->number && each->file == line->file) {
            add_work(each->work, line->work);
            return;
        }
    APPEND(lines, *line);
}

/* A line of numbers is the cost of the call that was just described, or else the function's own. */
static bool read_costs(struct profile_reader *reader, char *text)
{
    struct source_line line = {.number = strtoll(text, &text, 10)};
    struct graph_call *call = reader->call;

    if (!reader->function)
        return false;
    if (reader->file && strcmp(reader->file, UNKNOWN_NAME) != 0)
        line.file = reader->file;
    /* Zeros at the end of a line are left out. */
    for (int kind = 0; kind < WORK_KINDS; kind++)
        line.work[kind] = strtoll(text, &text, 10);
    reader->call = NULL;
    if (!call) {
        add_work(reader->function->work, line.work);
        add_source_line(&reader->function->lines, &line);
        reader->instructions += line.work[WORK_INSTRUCTIONS];
    } else if (call->callee != call->caller) {
        add_work(call->work, line.work);
        add_source_line(&call->lines, &line);
    }
    return true;
}

static bool read_call(struct profile_reader *reader, const char *count)
{
    const char *object = reader->callee_object ? reader->callee_object : reader->object;

    if (!reader->function || !reader->callee_symbol)
        return false;
    struct graph_function *callee = function_named(reader->graph, object, reader->callee_symbol);

    reader->call = call_between(reader->graph, reader->function, callee);
    reader->call->count += strtoll(count, NULL, 10);
    reader->callee_object = NULL;
    return true;
}

static bool read_assignment(struct profile_reader *reader, const char *key, const char *value)
{
    struct call_graph *graph = reader->graph;
    const char *name = "";

    if (strcmp(key, "calls") == 0)
        return read_call(reader, value);
    if (strcmp(key, "ob") == 0) {
        name = reader->object = read_name(graph, &reader->objects, value);
    } else if (strcmp(key, "cob") == 0) {
        name = reader->callee_object = read_name(graph, &reader->objects, value);
    } else if (strcmp(key, "fl") == 0 || strcmp(key, "fi") == 0 || strcmp(key, "fe") == 0) {
        name = reader->file = read_name(graph, &reader->files, value);
    } else if (strcmp(key, "cfi") == 0 || strcmp(key, "cfl") == 0) {
        name = read_name(graph, &reader->files, value);
    } else if (strcmp(key, "cfn") == 0) {
        name = reader->callee_symbol = read_name(graph, &reader->symbols, value);
    } else if (strcmp(key, "fn") == 0) {
        name = read_name(graph, &reader->symbols, value);
        if (name)
            reader->function = function_named(graph, reader->object, name);
    }
    return name != NULL;
}

static bool read_line(struct profile_reader *reader, char *line)
{
    char *equals = strchr(line, '=');

    if (*line >= '0' && *line <= '9')
        return read_costs(reader, line);
    if (starts_with(line, TOTALS_KEY))
        return strtoll(line + strlen(TOTALS_KEY), NULL, 10) == reader->instructions;
    if (!equals)
        return true;
    *equals = '\0';
    return read_assignment(reader, line, equals + 1);
}

bool graph_add_profile(struct call_graph *graph, char *profile)
{
    struct profile_reader reader = {.graph = graph, .object = UNKNOWN_NAME};
    char *rest = strstr(profile, EVENTS_LINE);
    bool is_sound = rest != NULL;

    while (is_sound && rest)
        is_sound = read_line(&reader, strsep(&rest, "\n"));
    free(reader.objects.items);
    free(reader.files.items);
    free(reader.symbols.items);
    return is_sound;
}

void graph_release(struct call_graph *graph)
{
    each_item(function, graph->functions) {
        each_item(call, function->calls_made)
            free(call->lines.items);
        free(function->calls_made.items);
        free(function->calls_received.items);
        free(function->lines.items);
    }
    free(graph->functions.items);
    tdestroy(graph->function_tree, leave_to_pool);
    tdestroy(graph->text_tree, leave_to_pool);
    ctr_pool_release(&graph->pool);
    *graph = (struct call_graph){0};
}
