/*
 * Splits a row of a table into its fields, as ctr-ls, an editor or a spreadsheet has parted them.
 */
#ifndef COMMON_FORMAT_INPUT_FIELDS_H
#define COMMON_FORMAT_INPUT_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Cuts the first field off *rest, in place, and returns it without the spaces or the quotes around
 * it. The separator is a comma, a semicolon, a tab, or a space, which stands for tabs as well. A
 * run of blanks is one separator. Past the end of the row every field is "".
 */
char *cut_field(char **rest, char separator);

/* The same for a last field, in which blanks part nothing. */
char *cut_last_field(char **rest, char separator);

/* How many fields tabs alone would part the row into. */
size_t count_tabbed_fields(const char *row);

/* Whether the row has that many fields only if some between two tabs are empty. */
bool has_empty_tabbed_field(const char *row, size_t count);

#endif
