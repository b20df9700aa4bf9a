/* ctr-put: counts from a shell, in an arena that outlives each call. */
#include "common/base/message.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "common/spawn/child.h"
#include "ctr-put/put.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_PROGRAM "shell"

static struct put_target target;

static const struct command_option options[] = {
    {'P', "program", "NAME", "count as this program (default: $CTR_PROGRAM, or shell)", take_string,
     &target.program},
    {'d', "description", "TEXT", "what a new series counts, shown as its help", take_string,
     &target.help},
    {0},
};

static const struct command command = {
    .usage = "[options] add SERIES [NUMBER]\n"
             "[options] set SERIES NUMBER\n"
             "[options] observe SERIES NUMBER|DURATION\n"
             "[options] time SERIES [--] COMMAND...\n"
             "[options] mark TEXT\n"
             "[options] -",
    .summary = "Count from a shell. With -, read such updates from standard input, one a line.",
    .options = options,
    .manual = "ctr-put(1)",
    .runs_command = true,
};

static void check_options(void)
{
    if (!target.program) {
        const char *named = getenv("CTR_PROGRAM");

        target.program = named && *named ? named : DEFAULT_PROGRAM;
    }
    if (!*target.program || strlen(target.program) > CTR_MAX_NAME)
        die("a program's name has from 1 to %d bytes", CTR_MAX_NAME);
    if (target.help && strlen(target.help) > CTR_MAX_HELP)
        die("a description has %d bytes at most", CTR_MAX_HELP);
}

static void check_series(const char *operand)
{
    struct ctr_pool pool = {0};
    struct ctr_selector series;
    struct ctr_error error;

    if (!operand)
        die("a series must follow, such as files.copied");
    int result = parse_series(&pool, operand, &series, &error);

    ctr_pool_release(&pool);
    if (result)
        die("%s", error.text);
}

static int update(enum put_verb verb, char **operands)
{
    struct put_amount amount;
    struct ctr_error error;

    check_series(operands[0]);
    if (operands[1] && operands[2])
        die("'%s': one operand too many; options go before the verb", operands[2]);
    if (parse_put_amount(verb, operands[1], &amount, &error) ||
        target_update(&target, operands[0], &amount, &error))
        die("%s", error.text);
    return EXIT_SUCCESS;
}

static int mark(char **words)
{
    struct text text = {0};
    struct ctr_error error;

    text_add(&text, "");
    for (char **word = words; *word; word++) {
        if (word != words)
            text_add_char(&text, ' ');
        text_add(&text, *word);
    }
    int result = target_mark(&target, text.data, &error);

    text_release(&text);
    if (result)
        die("%s", error.text);
    return EXIT_SUCCESS;
}

/* The arena is opened afterwards, so that trouble with it cannot keep the command from running. */
static int time_command(char **operands)
{
    struct ctr_error error;

    trouble_status = EXIT_FAILED;
    check_series(operands[0]);
    struct child child = {.command = operands + 1};

    if (*child.command && !strcmp(*child.command, "--"))
        child.command++;
    if (!*child.command)
        die("%s: a command must follow", operands[0]);
    signals_hold();
    child_fork(&child);
    child_start(&child);
    child_wait(&child);
    struct put_amount amount = {.kind = CTR_LAYOUT_TIMER, .digits = child.wall_time};

    if (target_update(&target, operands[0], &amount, &error)) {
        warning("%s", error.text);
        if (child.status == 0)
            return EXIT_FAILED;
    }
    return pass_on_status(child.status);
}

static int read_standard_input(char **operands)
{
    struct ctr_error error;

    if (*operands)
        die("'%s': nothing may follow -", *operands);
    if (target_open(&target, &error))
        die("%s", error.text);
    return put_lines(&target) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    char **operands = parse_options(&command, argc, argv);
    struct ctr_error error;
    enum put_verb verb;

    check_options();
    if (!*operands)
        die("expected add, set, observe, time, mark or -; try --help");
    if (!strcmp(*operands, "-"))
        return read_standard_input(operands + 1);
    if (parse_verb(*operands, &verb, &error))
        die("%s", error.text);
    if (verb == VERB_TIME)
        return time_command(operands + 1);
    return verb == VERB_MARK ? mark(operands + 1) : update(verb, operands + 1);
}
