/* Splits standard input into lines, and each line into the words of an update. */
#include "ctr-put/put.h"

#include "common/base/message.h"
#include "common/base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINE 65535
#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct line_source {
    char bytes[MAX_LINE + 2]; /* a line, its newline, and a NUL if the last has no newline */
    char *next, *end;         /* what has been read and not yet given out */
    bool at_end;
    bool after_return; /* the last line ended in a CR, to which a newline may yet belong */
};

/* Moves what is left to the front, and reads more after it. */
static void refill(struct line_source *source)
{
    size_t left = source->end - source->next;

    memmove(source->bytes, source->next, left);
    ssize_t size = read(STDIN_FILENO, source->bytes + left, MAX_LINE + 1 - left);

    if (size < 0)
        die("standard input: %s", strerror(errno));
    source->next = source->bytes;
    source->end = source->bytes + left + size;
    source->at_end = size == 0;
}

/* Where the next line ends, in a newline or a CR; or NULL if that has yet to be read. */
static char *find_line_end(struct line_source *source)
{
    if (source->after_return && source->next < source->end) {
        source->next += *source->next == '\n';
        source->after_return = false;
    }
    for (char *at = source->next; at < source->end; at++)
        if (*at == '\n' || *at == '\r')
            return at;
    return NULL;
}

/* The next line as a string, or NULL at the end. *fault is NULL, or why the line is of no use. */
static char *next_line(struct line_source *source, const char **fault)
{
    char *end;

    *fault = NULL;
    while (!(end = find_line_end(source)) && !source->at_end) {
        if (source->end - source->next > MAX_LINE) {
            *fault = "longer than 64 KiB";
            source->next = source->end;
        }
        refill(source);
    }
    char *line = source->next;

    if (!end && line == source->end && !*fault)
        return NULL;
    source->next = end ? end + 1 : source->end;
    source->after_return = end && *end == '\r';
    if (!end)
        end = source->end;
    if (memchr(line, '\0', end - line))
        *fault = "it has a NUL byte; the input must be UTF-8 text";
    *end = '\0';
    return line;
}

static bool is_quote(char byte)
{
    return byte == '\'' || byte == '"';
}

/* Takes off the blanks around some text, and the quotes that it has if pasted from a command. */
static char *bare(char *text)
{
    text += strspn(text, BLANKS);
    char *end = text + strlen(text);

    while (end > text && strchr(BLANKS, end[-1]))
        end--;
    if (end - text >= 2 && is_quote(*text) && end[-1] == *text) {
        text++;
        end--;
    }
    *end = '\0';
    return text;
}

/* Cuts the first word off *text. A series' braces may hold blanks, so ask for those to be in it. */
static char *take_word(char **text, bool with_braces)
{
    char *word = *text + strspn(*text, BLANKS);
    char *brace = with_braces ? strrchr(word, '}') : NULL;
    char *end = brace ? brace : word;

    end += strcspn(end, BLANKS);
    *text = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

/* Text that is pasted from a page has no-break spaces. Those in labels and marks are kept. */
static void make_spaces_plain(char *text, size_t length)
{
    for (char *at = text; (at = memmem(at, text + length - at, NO_BREAK_SPACE, 2));)
        memset(at, ' ', 2);
}

/* Leaves a series and its number, with plain spaces around them and no comment. */
static void tidy_update(char *words)
{
    for (char *at = words; *(at += ctr_span_outside_braces(at, BLANKS NO_BREAK_SPACE)); at++) {
        make_spaces_plain(at, strnlen(at, strlen(NO_BREAK_SPACE)));
        if (strchr(BLANKS, at[0]) && at[1] == '#')
            at[1] = '\0';
    }
}

static int put_update(struct put_target *target, enum put_verb verb, char *words,
                      struct ctr_error *error)
{
    tidy_update(words);
    const char *series = bare(take_word(&words, true));
    const char *text = bare(words);
    struct put_amount amount;
    int result = parse_put_amount(verb, *text ? text : NULL, &amount, error);

    return result ? result : target_update(target, series, &amount, error);
}

static int put_line(struct put_target *target, char *line, struct ctr_error *error)
{
    enum put_verb verb;

    if (starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    size_t verb_end = strspn(line, BLANKS NO_BREAK_SPACE);

    verb_end += strcspn(line + verb_end, BLANKS NO_BREAK_SPACE);
    make_spaces_plain(line, strnlen(line, verb_end + strlen(NO_BREAK_SPACE)));
    const char *word = take_word(&line, false);

    if (*word == '#' || !*word)
        return 0;
    if (parse_verb(word, &verb, error))
        return -EINVAL;
    if (verb == VERB_TIME)
        return ctr_fail(error, EINVAL, "time runs a command, so it is only for the command line");
    if (verb == VERB_MARK)
        return target_mark(target, bare(line), error);
    return put_update(target, verb, line, error);
}

bool put_lines(struct put_target *target)
{
    static struct line_source source = {0};
    bool all_counted = true;
    struct ctr_error error;

    source.next = source.bytes;
    source.end = source.bytes;
    for (unsigned long long number = 1;; number++) {
        const char *fault;
        char *line = next_line(&source, &fault);

        if (!line)
            return all_counted;
        if (!fault && put_line(target, line, &error))
            fault = error.text;
        if (fault) {
            warning("standard input: line %llu: %s", number, fault);
            all_counted = false;
        }
    }
}
