/* Runs the two commands of --exec, and makes their totals fit to compare. */
#include "ctr-diff/exec.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/base/values.h"
#include "common/request/evidence.h"
#include "common/spawn/child.h"
#include "common/spawn/measure/totals.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define MAX_WARMUPS 10000
#define BLANKS " \t"
#define SHELL "sh"
#define PROGRESS_WIDTH 50

enum { BEFORE, AFTER };

static const char *const side_names[] = {"BEFORE", "AFTER"};

int take_warmups(void *target, const char *value, struct ctr_error *error)
{
    return parse_integer(value, 0, MAX_WARMUPS, target, error);
}

int take_directory(void *target, const char *value, struct ctr_error *error)
{
    struct exec_plan *plan = target;
    char path[PATH_MAX];

    if (plan->directory_count == MAX_GROUPS)
        return ctr_fail(error, EINVAL, "there is one for BEFORE and one for AFTER, and no more");
    if (!realpath(value, path))
        return ctr_fail_system(error, errno);
    const char *kept = pool_strdup(&plan->pool, path);

    /* The first serves both, unless there is a second. */
    for (int side = plan->directory_count; side < MAX_GROUPS; side++)
        plan->measurement.working_directories[side] = kept;
    plan->directory_count++;
    return 0;
}

/* As in make(1), a line of plain words is run directly, so that no shell is measured with it. */
static bool needs_shell(const char *line)
{
    static const char *const builtins[] = {".", ":", "cd", "command", "eval", "exec", "exit"};
    const char *word = line + strspn(line, BLANKS);
    size_t length = strcspn(word, BLANKS);

    for (size_t i = 0; i < LENGTH(builtins); i++)
        if (strlen(builtins[i]) == length && strncmp(word, builtins[i], length) == 0)
            return true;
    return strpbrk(line, "|&;<>()$`\\\"'*?[#~!\n") || memchr(word, '=', length);
}

/* The arguments for execvp(), with memory from the pool. */
static char **split_command(struct ctr_pool *pool, const char *line)
{
    char *copy = pool_strdup(pool, line);
    char *through_shell[] = {(char *)"/bin/" SHELL, (char *)"-c", copy, NULL};

    if (needs_shell(line))
        return must(ctr_pool_copy(pool, through_shell, sizeof(through_shell)));
    char **words = must(ctr_pool_alloc(pool, (strlen(line) / 2 + 2) * sizeof(*words)));
    size_t count = 0;
    char *rest;

    for (char *word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        words[count++] = word;
    words[count] = NULL;
    if (!count)
        die("--exec: a command is empty");
    return words;
}

/* The cursor is left at the start of the line, so that any other message takes its place. */
static void show_progress(const char *text)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%-*s\r", PROGRESS_WIDTH, text);
}

static void announce_pair(const struct exec_plan *plan, int64_t done, int64_t elapsed)
{
    int64_t repeats = plan->measurement.repeats, left = plan->warmups + repeats - done;
    struct text line = {0};

    if (done < plan->warmups)
        text_printf(&line, "Warm-up %d of %d", (int)done + 1, (int)plan->warmups);
    else
        text_printf(&line, "Pair %d of %d", (int)(done - plan->warmups) + 1, (int)repeats);
    if (done > 0)
        text_printf(
            &line, ", about %s left",
            format_duration((char[NUMBER_SIZE]){0}, (double)elapsed / (double)done * (double)left));
    show_progress(line.data);
    text_release(&line);
}

static void run_side(struct exec_plan *plan, int side, bool warm_up)
{
    struct ctr_ending ending = collector_run(&plan->measurement, side, warm_up);
    struct text failure = {0};

    if ((ending.type == CTR_ENDING_SUCCEEDED || plan->allow_failure) && !signals_interrupted())
        return;
    show_progress("");
    if (signals_interrupted()) {
        collector_dismiss();
        die_by_signal(signals_interrupted());
    }
    text_add_ending(&failure, ending);
    warning("%s %s: %s", side_names[side], failure.data, plan->lines[side]);
    text_release(&failure);
    exit(EXIT_TROUBLE);
}

static int toss_for_side(void)
{
    unsigned char byte;

    if (getrandom(&byte, 1, 0) != 1)
        die("cannot get a random number: %s", strerror(errno));
    return byte % 2 ? AFTER : BEFORE;
}

/* How many pairs there are to be, where so many were not enough. */
static int64_t pairs_after(int64_t pairs)
{
    if (pairs < RUNS_FOR_A_BREACH)
        return RUNS_FOR_A_BREACH;
    return pairs < FIRST_PAIRS ? FIRST_PAIRS : 2 * pairs;
}

int run_in_pairs(struct exec_plan *plan)
{
    struct measurement *measurement = &plan->measurement;
    bool adds_pairs = !measurement->repeats;
    int64_t most = measurement->instructions ? MOST_SLOW_PAIRS : MOST_PAIRS;

    /* Programs are chosen later, once those of BEFORE have their final names. */
    plan->series_filter = *plan->filter;
    plan->series_filter.programs.count = 0;
    measurement->filter = &plan->series_filter;
    if (adds_pairs)
        measurement->repeats = measurement->instructions ? FIRST_SLOW_PAIRS : FIRST_PAIRS;
    measurement->commands[BEFORE] = split_command(&plan->pool, plan->lines[BEFORE]);
    measurement->commands[AFTER] = split_command(&plan->pool, plan->lines[AFTER]);
    measurement->child.keeps_trouble_status = true;
    measurement->child.output = DISCARD_OUTPUT;
    collector_start(measurement);
    int64_t start = monotonic_clock();

    for (int64_t done = 0; done < plan->warmups + measurement->repeats; done++) {
        int first = toss_for_side();

        announce_pair(plan, done, monotonic_clock() - start);
        run_side(plan, first, done < plan->warmups);
        run_side(plan, first == BEFORE ? AFTER : BEFORE, done < plan->warmups);
        bool is_last = done + 1 == plan->warmups + measurement->repeats;

        if (is_last && adds_pairs && measurement->repeats < most && !collector_has_enough())
            measurement->repeats = pairs_after(measurement->repeats);
    }
    show_progress("");
    return collector_finish();
}

/* What the shell allocates depends on the length of its command, and is no part of the work. */
static void drop_shell_series(struct ctr_snapshot *side)
{
    ctr_each_series(series, side)
        if (strcmp(series->origin->program, SHELL) == 0 && !is_run_series(series))
            series->origin = NULL;
    ctr_snapshot_drop(side);
}

/* Whether a program counted anything in an arena. Both sides' run.* series have AFTER's name. */
static bool has_counted(const struct ctr_snapshot *side, const char *program)
{
    ctr_each_series(series, side)
        if (strcmp(series->origin->program, program) == 0 && !is_run_series(series))
            return true;
    return false;
}

/*
 * The program that counted on this side and not on the other. Of several it is the command itself,
 * if that is among them, and otherwise NULL.
 */
static struct ctr_origin *unmatched_program(const struct ctr_snapshot *side,
                                            const struct ctr_snapshot *other, char **command)
{
    struct ctr_origin *found = NULL;
    size_t count = 0;

    ctr_each_origin(origin, side) {
        if (!has_counted(side, origin->program) || has_counted(other, origin->program))
            continue;
        if (strcmp(origin->program, basename(command[0])) == 0)
            return origin;
        found = origin;
        count++;
    }
    return count == 1 ? found : NULL;
}

/* Gives BEFORE's program the name of AFTER's, so that ./old and ./new compare. */
static void match_programs(struct sides *sides, char **const commands[MAX_GROUPS])
{
    struct ctr_origin *earlier = unmatched_program(&sides->before, &sides->after, commands[BEFORE]);
    struct ctr_origin *later = unmatched_program(&sides->after, &sides->before, commands[AFTER]);

    if (!earlier || !later)
        return;
    ctr_each_loss(loss, &sides->before)
        if (!strcmp(loss->program, earlier->program))
            loss->program = later->program;
    earlier->program = later->program;
    must_succeed(ctr_snapshot_merge(&sides->before, CTR_BY_PROGRAM));
}

void sides_from_runs(struct sides *sides, const struct exec_plan *plan,
                     struct ctr_snapshot totals[MAX_GROUPS])
{
    sides->before = totals[BEFORE];
    sides->after = totals[AFTER];
    memset(totals, 0, MAX_GROUPS * sizeof(*totals));
    if (needs_shell(plan->lines[BEFORE]) || needs_shell(plan->lines[AFTER])) {
        drop_shell_series(&sides->before);
        drop_shell_series(&sides->after);
    }
    match_programs(sides, plan->measurement.commands);
    sides_filter(sides);
}
