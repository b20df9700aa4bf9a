/* Parses and matches selectors. */
#include "snapshot/selector.h"

#include "format/name.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
/* Room for the longest name with every label, and every byte of them escaped twice. */
#define LONGEST (8 * (CTR_MAX_NAME + CTR_MAX_LABELS * 2 * CTR_MAX_LABEL))

char *ctr_unescape(char *text)
{
    char *to = text;

    for (const char *from = text; *from; from++) {
        if (from[0] == '\\' && from[1] == 'x' && strspn(from + 2, "0123456789abcdefABCDEF") >= 2 &&
            strncmp(from + 2, "00", 2) != 0) {
            *to++ = (char)strtol((char[]){from[2], from[3], '\0'}, NULL, 16);
            from += 3;
        } else {
            from += from[0] == '\\' && (from[1] == '\\' || from[1] == '"');
            *to++ = *from;
        }
    }
    *to = '\0';
    return text;
}

/*
 * Cuts a word, quoted or bare, out of the text at *cursor, and the mark that follows it, which
 * goes to *mark. Returns NULL if a quote is left open.
 */
static char *take_word(char **cursor, char *mark)
{
    char *word = *cursor + strspn(*cursor, SPACES), *end, *next;

    if (*word == '"' || *word == '\'') {
        char quote = *word++;

        for (end = word; *end != quote; end += 1 + (end[0] == '\\' && end[1]))
            if (!*end)
                return NULL;
        next = end + 1 + strspn(end + 1, SPACES);
    } else {
        next = word + strcspn(word, "=,}");
        for (end = next; end > word && strchr(SPACES, end[-1]);)
            end--;
    }
    *mark = *next;
    *cursor = next + !!*next;
    *end = '\0';
    return ctr_unescape(word);
}

static int take_label(char **cursor, const char **pair, char *mark, struct ctr_error *error)
{
    const char *equals = strchrnul(*cursor, '=');

    if (*equals && equals > *cursor && (equals[-1] == '!' || !strncmp(equals, "=~\"", 3)))
        return ctr_fail(error, EINVAL, "labels in braces are literal: use -l or --exclude");
    pair[0] = take_word(cursor, mark);
    if (pair[0] && (*mark != '=' || !*pair[0]))
        return ctr_fail(error, EINVAL, "expected KEY=\"VALUE\" or } after { or a comma");
    pair[1] = pair[0] ? take_word(cursor, mark) : NULL;
    if (!pair[1])
        return ctr_fail(error, EINVAL, "a quote is not closed");
    if (*mark != ',' && *mark != '}')
        return ctr_fail(error, EINVAL, "expected a comma or } after the label '%s'", pair[0]);
    return 0;
}

/* *cursor is past the opening brace, and is left past the closing one. */
static int take_labels(struct ctr_pool *pool, char **cursor, struct ctr_selector *selector,
                       struct ctr_error *error)
{
    const char *labels[2 * CTR_MAX_LABELS + 1] = {NULL};
    char mark = ',';

    for (size_t count = 0; mark == ','; count += 2) {
        *cursor += strspn(*cursor, SPACES);
        if (**cursor == '}') {
            ++*cursor;
            break;
        }
        if (count == 2 * CTR_MAX_LABELS)
            return ctr_fail(error, E2BIG, "more than %d labels", CTR_MAX_LABELS);
        int result = take_label(cursor, &labels[count], &mark, error);

        if (result)
            return result;
        if (ctr_label_value(labels, labels[count]) != labels[count + 1])
            return ctr_fail(error, EINVAL, "the label '%s' is given twice", labels[count]);
    }
    selector->labels = ctr_labels_copy(pool, labels);
    return selector->labels ? 0 : ctr_fail_system(error, ENOMEM);
}

/* Folding would take the ! and - out of [!a-c], so they cross it in disguise. */
static int disguise_sets(char *glob, struct ctr_error *error)
{
    static const char marks[] = "!-^";
    bool inside = false;

    for (; *glob; glob++) {
        const char *mark = inside ? strchr(marks, *glob) : NULL;

        if (mark)
            *glob = "\1\2\1"[mark - marks];
        else if (*glob == 1 || *glob == 2 || (*glob == ']' && !inside))
            *glob = ' ';
        else if (*glob == '[' || *glob == ']')
            inside = *glob == '[';
    }
    return inside ? ctr_fail(error, EINVAL, "a [ is not closed") : 0;
}

static int take_glob(struct ctr_pool *pool, char *text, struct ctr_selector *selector,
                     struct ctr_error *error)
{
    char glob[CTR_MAX_NAME + 1] = "*";
    int result = disguise_sets(text, error);

    if (result)
        return result;
    if ((*text || !selector->labels) && !ctr_fold_name(glob, NULL, text, "*?[]\1\2"))
        return strlen(text) > CTR_MAX_NAME
                   ? ctr_fail(error, E2BIG, "a name is %d bytes at most", CTR_MAX_NAME)
                   : ctr_fail(error, EINVAL, "expected a name, such as cache.hits or 'cache.*'");
    for (char *at = glob; (at = strpbrk(at, "\1\2"));)
        *at = *at == 1 ? '!' : '-';
    selector->literal = !strpbrk(glob, "*?[");
    selector->glob = ctr_pool_text(pool, glob);
    return selector->glob ? 0 : ctr_fail_system(error, ENOMEM);
}

static int take_statistic(char *rest, struct ctr_selector *selector, struct ctr_error *error)
{
    char mark;
    const char *word = take_word(&rest, &mark);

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
        result = take_labels(pool, &rest, selector, error);
        rest += strspn(rest, SPACES);
    }
    if (!result && *rest)
        result = *rest == ':' ? take_statistic(rest + 1, selector, error)
                              : ctr_fail(error, EINVAL, "unexpected '%.40s'", rest);
    *end = '\0';
    return result ?: take_glob(pool, name, selector, error);
}

bool ctr_selector_matches_name(const struct ctr_selector *selector, const char *name)
{
    return selector->literal ? !strcmp(selector->glob, name) : !fnmatch(selector->glob, name, 0);
}

static bool has_labels(const char *const *labels, const char *const *wanted)
{
    if (!*wanted)
        return !*labels;
    for (; *wanted; wanted += 2) {
        const char *value = ctr_label_value(labels, wanted[0]);

        if (!value || strcmp(value, wanted[1]) != 0)
            return false;
    }
    return true;
}

bool ctr_selector_matches(const struct ctr_selector *selector, const struct ctr_series *series)
{
    return ctr_selector_matches_name(selector, series->name) &&
           (!selector->labels || has_labels(series->labels, selector->labels)) &&
           ctr_statistic_applies(selector->statistic, series->kind);
}

bool ctr_snapshot_has_match(const struct ctr_snapshot *snapshot,
                            const struct ctr_selector *selector)
{
    ctr_each_series(series, snapshot)
        if (ctr_selector_matches(selector, series))
            return true;
    return false;
}
