/* Cuts fields off a row, and undoes a spreadsheet's quotes. */
#include "common/format/input/fields.h"

#include <string.h>

#define BLANKS " \t"

/* What follows the closing quote of a field that is wholly in quotes; NULL for any other field. */
static char *pass_quoted(char *field, const char *separators)
{
    if (*field != '"')
        return NULL;
    char *quote = strchr(field + 1, '"');

    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    if (!quote)
        return NULL;
    char *after = quote + 1;

    return strchr(separators, *after) || strchr(separators, after[strspn(after, " ")]) ? after
                                                                                       : NULL;
}

/* Takes off the quotes, and makes one of each pair between them. */
static void unquote(char *field)
{
    char *to = field;

    for (const char *from = field + 1; from[1]; from++) {
        *to++ = *from;
        if (*from == '"')
            from++;
    }
    *to = '\0';
}

static char *cut_at(char **rest, const char *separators)
{
    char *start = *rest + strspn(*rest, BLANKS);
    char *after_quotes = pass_quoted(start, separators);
    char *stop = after_quotes ? after_quotes : start;

    stop += strcspn(stop, separators);
    *rest = *stop ? stop + 1 : stop;
    while (stop > start && strchr(BLANKS, stop[-1]))
        stop--;
    *stop = '\0';
    if (after_quotes)
        unquote(start);
    return start;
}

char *cut_field(char **rest, char separator)
{
    return cut_at(rest, separator == ' ' ? BLANKS : (char[]){separator, '\0'});
}

char *cut_last_field(char **rest, char separator)
{
    return strchr(BLANKS, separator) ? cut_at(rest, "") : cut_field(rest, separator);
}

size_t count_tabbed_fields(const char *row)
{
    size_t count = 1;

    for (row = strchr(row, '\t'); row; row = strchr(row + strspn(row, BLANKS), '\t'))
        count++;
    return count;
}

bool has_empty_tabbed_field(const char *row, size_t count)
{
    size_t tabs = 0;

    if (!strstr(row, "\t\t"))
        return false;
    for (const char *tab = strchr(row, '\t'); tab; tab = strchr(tab + 1, '\t'))
        tabs++;
    return tabs + 1 == count && count_tabbed_fields(row) < count;
}
