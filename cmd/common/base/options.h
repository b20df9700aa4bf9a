/* The option parser. One table of a command's options drives the parsing and --help. */
#ifndef COMMON_BASE_OPTIONS_H
#define COMMON_BASE_OPTIONS_H

#include "snapshot/error.h"

#include <stdbool.h>

/* Stores an option's value at target. The parser puts the option and value before the cause. */
typedef int option_taker(void *target, const char *value, struct ctr_error *error);

struct command_option {
    char letter; /* or 0 */
    const char *name;
    const char *argument; /* such as "PID"; NULL for a flag */
    const char *help;
    option_taker *take;
    void *target;
};

/* A part of --help that follows the options, such as the list of columns. */
struct help_section {
    void (*print)(const void *subject); /* or NULL */
    const void *subject;
};

struct command {
    const char *usage;   /* what follows the command's name; a line for each form */
    const char *summary; /* a sentence */
    const struct command_option *options; /* ends with {0}; --help and --version are added */
    struct help_section more_help;
    const char *manual; /* such as "ctr-ls(1)" */
    bool runs_command;  /* options end at the first operand */
};

/* Returns the operands, ending with NULL. Exits for --help, --version and a mistake. */
char **parse_options(const struct command *command, int argc, char **argv);

option_taker take_flag;     /* bool */
option_taker take_string;   /* const char * */
option_taker take_strings;  /* struct ctr_words; repeatable */
option_taker take_count;    /* int64_t, above zero */
option_taker take_duration; /* int64_t nanoseconds, above zero */
option_taker take_size;     /* int64_t bytes */

/*
 * For an option with a few fixed values: the value's index in words, which ends with NULL; or an
 * error that lists them.
 */
int choose_word(const char *value, const char *const *words, struct ctr_error *error);

#endif
