/* Parses a command line by a table of options, and prints --help from the same table. */
#include "common/base/options.h"

#include "common/base/demangle.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/base/values.h"
#include "snapshot/filter.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define HELP_COLUMN 27 /* where an option's description starts, in --help */
#define MAX_OPTIONS 64
#define FIRST_CODE 256 /* getopt gives a long option as this plus its index */

/* A command's options, and the same again in the two forms that getopt_long() takes. */
struct option_parser {
    struct command_option options[MAX_OPTIONS];
    size_t count;
    char letters[2 * MAX_OPTIONS + 3];
    struct option names[MAX_OPTIONS + 1];
};

static const struct command_option usual_options[] = {
    {'h', "help", NULL, "show this help"},
    {'V', "version", NULL, "show the version"},
    {0},
};

static void add_options(struct option_parser *parser, const struct command_option *option)
{
    for (char *letters = strchr(parser->letters, '\0'); option->name; option++) {
        assert(parser->count < MAX_OPTIONS);
        parser->names[parser->count] = (struct option){option->name, option->argument != NULL, NULL,
                                                       FIRST_CODE + parser->count};
        parser->options[parser->count++] = *option;
        if (option->letter)
            *letters++ = option->letter;
        if (option->letter && option->argument)
            *letters++ = ':';
    }
}

static const struct command_option *find_option(const struct option_parser *parser, int code)
{
    if (code >= FIRST_CODE)
        return &parser->options[code - FIRST_CODE];
    for (size_t i = 0; code && i < parser->count; i++)
        if (parser->options[i].letter == code)
            return &parser->options[i];
    return NULL;
}

static void print_option(const struct command_option *option)
{
    int width = option->letter ? printf(" -%c, ", option->letter) : printf("     ");

    width += printf("--%s %s", option->name, option->argument ? option->argument : "");
    printf("%*s %s\n", MAX(0, HELP_COLUMN - width), "", option->help);
}

static void print_help(const struct command *command, const struct option_parser *parser)
{
    puts("Usage:");
    for (const char *form = command->usage, *end; *form; form = *end ? end + 1 : end) {
        end = strchrnul(form, '\n');
        printf(" %s %.*s\n", program_invocation_short_name, (int)(end - form), form);
    }
    printf("\n%s\n\nOptions:\n", command->summary);
    for (size_t i = 0; i < parser->count; i++)
        print_option(&parser->options[i]);
    if (command->more_help.print)
        command->more_help.print(command->more_help.subject);
    printf("\nFor more, see %s.\n", command->manual);
}

/* Dies of what getopt_long() could not take. code is what that returned, and word the argument. */
static _Noreturn void refuse(const struct option_parser *parser, int code, const char *word)
{
    const struct command_option *option = find_option(parser, optopt);
    size_t length = strcspn(word, "=");
    bool ambiguous = false;

    if (option && code == ':')
        die("--%s needs a value: %s", option->name, option->argument);
    if (option)
        die("--%s takes no value", option->name);
    if (optopt)
        die("unknown option '-%c': see --help", optopt);
    for (size_t i = 0; length > 2 && i < parser->count; i++)
        if (!strncmp(parser->options[i].name, word + 2, length - 2))
            ambiguous = true;
    die("%s option '%.*s': see --help", ambiguous ? "ambiguous" : "unknown", (int)length, word);
}

static void take_option(const struct command_option *option, bool by_letter)
{
    struct ctr_error error;

    if (!option->take(option->target, optarg, &error))
        return;
    const char *name = by_letter ? (char[]){option->letter, '\0'} : option->name;

    if (option->argument)
        die("%s%s '%.200s': %s", by_letter ? "-" : "--", name, optarg, error.text);
    die("%s%s: %s", by_letter ? "-" : "--", name, error.text);
}

char **parse_options(const struct command *command, int argc, char **argv)
{
    struct option_parser parser = {0};

    ctr_demangler = demangle; /* every tool starts here */
    stpcpy(parser.letters, command->runs_command ? "+:" : ":");
    add_options(&parser, command->options);
    add_options(&parser, usual_options);
    for (;;) {
        int code = getopt_long(argc, argv, parser.letters, parser.names, NULL);

        if (code == -1)
            break;
        const struct command_option *option = find_option(&parser, code);

        if (!option)
            refuse(&parser, code, argv[optind - 1]);
        if (option->take) {
            take_option(option, code < FIRST_CODE);
            continue;
        }
        if (option->letter == 'h')
            print_help(command, &parser);
        else
            printf("%s from %s\n", program_invocation_short_name, PACKAGE_STRING);
        exit(finish(EXIT_SUCCESS));
    }
    return argv + optind;
}

int take_flag(void *target, const char *value, struct ctr_error *error)
{
    *(bool *)target = true;
    return 0;
}

int take_string(void *target, const char *value, struct ctr_error *error)
{
    *(const char **)target = value;
    return 0;
}

int take_strings(void *target, const char *value, struct ctr_error *error)
{
    APPEND((struct ctr_words *)target, value);
    return 0;
}

int take_count(void *target, const char *value, struct ctr_error *error)
{
    return parse_integer(value, 1, INT64_MAX, target, error);
}

int take_duration(void *target, const char *value, struct ctr_error *error)
{
    int result = parse_duration(value, target, error);

    if (!result && *(int64_t *)target == 0)
        return ctr_fail(error, ERANGE, "must be above zero");
    return result;
}

int take_size(void *target, const char *value, struct ctr_error *error)
{
    return parse_size(value, target, error);
}

int choose_word(const char *value, const char *const *words, struct ctr_error *error)
{
    for (int i = 0; words[i]; i++)
        if (!strcasecmp(words[i], value))
            return i;
    ctr_error_format(error, "expected %s", *words);
    while (*++words)
        ctr_error_format(error, "%s%s%s", error->text, words[1] ? ", " : " or ", *words);
    return -EINVAL;
}
