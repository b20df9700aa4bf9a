/* Parses selectors. */
#include "snapshot/selector.h"

#include "format/name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
/* Room for the longest name with every label, and every byte of them escaped twice. */
#define LONGEST (8 * (CTR_MAX_NAME + CTR_MAX_LABELS * 2 * CTR_MAX_LABEL))

static bool is_hex_escape(const char *text)
{
    return text[0] == '\\' && text[1] == 'x' && strspn(text + 2, "0123456789abcdefABCDEF") >= 2 &&
           strncmp(text + 2, "00", 2) != 0;
}

char *ctr_unescape(char *text)
{
    char *to = text;

    for (const char *from = text; *from; to++) {
        if (is_hex_escape(from)) {
            *to = (char)strtol((char[]){from[2], from[3], '\0'}, NULL, 16);
            from += 4;
        } else if (from[0] == '\\' && (from[1] == '\\' || from[1] == '"')) {
            *to = from[1];
            from += 2;
        } else {
            *to = *from;
            from++;
        }
    }
    *to = '\0';
    return text;
}

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

/* The quote that closes the one at text, or NULL. */
static char *closing_quote(char *text)
{
    for (char *end = text + 1; *end; end++) {
        if (*end == *text)
            return end;
        if (end[0] == '\\' && end[1])
            end++;
    }
    return NULL;
}

/* A key may hold a ~, which is an operator only before a quote. */
static bool starts_operator(const char *text)
{
    if (text[0] == '!' && text[1] == '=')
        return true;
    if (text[0] == '!')
        text++;
    return text[0] == '~' && is_quote(text[1 + strspn(text + 1, SPACES)]);
}

/*
 * Cuts a word, quoted or bare, out of the text at *cursor, and the mark that follows it, which
 * goes to *mark. Returns NULL if a quote is left open.
 */
static char *take_word(char **cursor, bool is_key, char *mark)
{
    char *word = *cursor + strspn(*cursor, SPACES), *end, *next = word;

    if (is_quote(*word)) {
        end = closing_quote(word);
        if (!end)
            return NULL;
        word++;
        next = end + 1 + strspn(end + 1, SPACES);
    } else {
        while (*next && !strchr("=,}", *next) && !(is_key && starts_operator(next)))
            next++;
        for (end = next; end > word && strchr(SPACES, end[-1]);)
            end--;
    }
    *mark = *next;
    *cursor = *next ? next + 1 : next;
    *end = '\0';
    return ctr_unescape(word);
}

static int take_test(char **cursor, struct ctr_label_test *test, char *mark,
                     struct ctr_error *error)
{
    *test = (struct ctr_label_test){.key = take_word(cursor, true, mark)};
    if (!test->key)
        return ctr_fail(error, EINVAL, "a quote is not closed");
    if (*mark == '!' && **cursor) {
        test->negated = true;
        *mark = **cursor;
        ++*cursor;
    }
    test->is_glob = *mark == '~';
    if (*mark == '=' && !strncmp(*cursor, "~\"", 2))
        return ctr_fail(error, EINVAL, "there is no =~: write a glob, as in code~\"5*\"");
    if (*mark != '=' && strchr(test->key, '~'))
        return ctr_fail(error, EINVAL, "a glob needs quotes, as in code~\"5*\"");
    if ((*mark != '=' && *mark != '~') || !*test->key)
        return ctr_fail(error, EINVAL, "expected KEY=\"VALUE\" or } after { or a comma");
    test->value = take_word(cursor, false, mark);
    if (!test->value)
        return ctr_fail(error, EINVAL, "a quote is not closed");
    if (*mark != ',' && *mark != '}')
        return ctr_fail(error, EINVAL, "expected a comma or } after the label '%s'", test->key);
    return 0;
}

static bool is_equality(const struct ctr_label_test *test)
{
    return !test->is_glob && !test->negated;
}

/* Whether the last of some tests asks for a second value of one label, which none can have. */
static bool repeats_key(const struct ctr_label_test *tests, const struct ctr_label_test *last)
{
    for (; is_equality(last) && tests < last; tests++)
        if (is_equality(tests) && !strcmp(tests->key, last->key))
            return true;
    return false;
}

static int collect_labels(struct ctr_pool *pool, struct ctr_selector *selector)
{
    const char *labels[2 * CTR_MAX_LABELS + 1] = {NULL};
    size_t count = 0;

    for (size_t i = 0; i < selector->test_count; i++) {
        if (!is_equality(&selector->tests[i])) {
            selector->has_label_patterns = true;
            continue;
        }
        labels[count++] = selector->tests[i].key;
        labels[count++] = selector->tests[i].value;
    }
    selector->labels = ctr_labels_copy(pool, labels);
    return selector->labels ? 0 : -ENOMEM;
}

/* *cursor is past the opening brace, and is left past the closing one. */
static int take_tests(struct ctr_pool *pool, char **cursor, struct ctr_selector *selector,
                      struct ctr_error *error)
{
    struct ctr_label_test tests[CTR_MAX_LABELS];
    size_t count = 0;

    for (char mark = ','; mark == ','; count++) {
        struct ctr_label_test *test = &tests[count];

        *cursor += strspn(*cursor, SPACES);
        if (**cursor == '}') {
            ++*cursor;
            break;
        }
        if (count == CTR_MAX_LABELS)
            return ctr_fail(error, E2BIG, "more than %d labels", CTR_MAX_LABELS);
        int result = take_test(cursor, test, &mark, error);

        if (result)
            return result;
        /* A snapshot's labels are valid UTF-8, and these must be made so in the same way. */
        test->key = ctr_pool_text(pool, test->key);
        test->value = ctr_pool_text(pool, test->value);
        if (!test->key || !test->value)
            return ctr_fail_system(error, ENOMEM);
        if (repeats_key(tests, test))
            return ctr_fail(error, EINVAL, "the label '%s' is given twice", test->key);
    }
    selector->unlabelled = count == 0;
    selector->test_count = count;
    selector->tests = ctr_pool_copy(pool, tests, count * sizeof(*tests));
    if (!selector->tests || collect_labels(pool, selector))
        return ctr_fail_system(error, ENOMEM);
    return 0;
}

/* Folding a name would take the ! and - out of a set such as [!a-c], so these stand in for them. */
#define NOT_STAND_IN '\1'
#define RANGE_STAND_IN '\2'

static int protect_sets(char *glob, struct ctr_error *error)
{
    bool inside = false;

    for (; *glob; glob++) {
        if (inside && (*glob == '!' || *glob == '^'))
            *glob = NOT_STAND_IN;
        else if (inside && *glob == '-')
            *glob = RANGE_STAND_IN;
        else if (*glob == NOT_STAND_IN || *glob == RANGE_STAND_IN || (*glob == ']' && !inside))
            *glob = ' ';
        else if (*glob == '[' || *glob == ']')
            inside = *glob == '[';
    }
    return inside ? ctr_fail(error, EINVAL, "a [ is not closed") : 0;
}

static void restore_sets(char *glob)
{
    for (; *glob; glob++) {
        if (*glob == NOT_STAND_IN)
            *glob = '!';
        else if (*glob == RANGE_STAND_IN)
            *glob = '-';
    }
}

/* Braces with no name before them ask for any name. */
static int take_glob(struct ctr_pool *pool, char *text, struct ctr_selector *selector,
                     struct ctr_error *error)
{
    static const char kept[] = {'*', '?', '[', ']', NOT_STAND_IN, RANGE_STAND_IN, '\0'};
    char glob[CTR_MAX_NAME + 1] = "*";
    int result = protect_sets(text, error);

    if (result)
        return result;
    if ((*text || !selector->tests) && !ctr_fold_name(glob, NULL, text, kept)) {
        if (strlen(text) > CTR_MAX_NAME)
            return ctr_fail(error, E2BIG, "a name is %d bytes at most", CTR_MAX_NAME);
        return ctr_fail(error, EINVAL, "expected a name, such as cache.hits or 'cache.*'");
    }
    restore_sets(glob);
    size_t plain = strcspn(glob, "*?[\\");

    selector->literal = !strpbrk(glob, "*?[");
    selector->prefix = strcmp(glob + plain, "*") ? 0 : plain;
    selector->gauge_extremes = selector->literal;
    selector->glob = ctr_pool_text(pool, glob);
    return selector->glob ? 0 : ctr_fail_system(error, ENOMEM);
}

static int take_statistic(char *rest, struct ctr_selector *selector, struct ctr_error *error)
{
    char mark;
    const char *word = take_word(&rest, false, &mark);

    if (!word || mark)
        return ctr_fail(error, EINVAL, "expected one statistic after the colon, and nothing more");
    return ctr_statistic_parse(word, &selector->statistic, error);
}

int ctr_selector_parse(struct ctr_pool *pool, const char *text, struct ctr_selector *selector,
                       struct ctr_error *error)
{
    size_t length = strnlen(text, LONGEST + 1);

    if (length > LONGEST)
        return ctr_fail(error, E2BIG, "a selector is %d bytes at most", LONGEST);
    char *name = ctr_pool_copy(pool, text, length + 1);

    *selector = (struct ctr_selector){.text = ctr_pool_text(pool, text)};
    if (!name || !selector->text)
        return ctr_fail_system(error, ENOMEM);
    char *end = name + strcspn(name, "{}:"), *rest = end;
    int result = 0;

    if (*rest == '{') {
        rest++;
        result = take_tests(pool, &rest, selector, error);
        rest += strspn(rest, SPACES);
    }
    if (!result && *rest == ':')
        result = take_statistic(rest + 1, selector, error);
    else if (!result && *rest)
        result = ctr_fail(error, EINVAL, "unexpected '%.40s'", rest);
    *end = '\0';
    return result ? result : take_glob(pool, name, selector, error);
}

size_t ctr_span_outside_braces(const char *text, const char *stops)
{
    bool in_braces = false;
    char quote = '\0';
    size_t at = 0;

    for (; text[at] && (in_braces || !strchr(stops, text[at])); at++) {
        if (text[at] == '\\' && text[at + 1])
            at++;
        else if (quote && text[at] == quote)
            quote = '\0';
        else if (quote)
            continue;
        else if (in_braces && strchr("\"'", text[at]) && strchr("{,=~ ", text[at - 1]))
            quote = text[at];
        else if (text[at] == '{' || text[at] == '}')
            in_braces = text[at] == '{';
    }
    return at;
}
