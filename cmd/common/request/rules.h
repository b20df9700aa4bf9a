/* Files of rules, one a line: ctr-check's conditions and ctr-diff's limits. */
#ifndef COMMON_REQUEST_RULES_H
#define COMMON_REQUEST_RULES_H

#include "common/format/input/input.h"

/* Gets a rule's text, and its place for messages ("FILE: line N: "). Neither outlasts the call. */
typedef int rule_taker(void *context, const char *text, const char *place, struct ctr_error *error);

/*
 * Gives the taker each rule of a file. Blank lines and what follows a # are passed over, and so are
 * the quotes that come along when a rule is pasted from a command. A file with no rule is an error,
 * which calls it what; any other error names its line.
 */
int read_rules(const struct input *input, const char *what, rule_taker *take, void *context,
               struct ctr_error *error);

/* The same for a path, of which - is stdin. */
int read_rules_file(const char *path, const char *what, rule_taker *take, void *context,
                    struct ctr_error *error);

#endif
