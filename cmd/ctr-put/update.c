/* Parses the words of an update and makes it. An error quotes the word, or says what refused. */
#include "ctr-put/put.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/values.h"
#include "read/find.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int parse_verb(const char *word, enum put_verb *verb, struct ctr_error *error)
{
    static const char *const verbs[] = {"add", "set", "observe", "time", "mark"};

    for (size_t i = 0; i < LENGTH(verbs); i++)
        if (!strcasecmp(word, verbs[i])) {
            *verb = i;
            return 0;
        }
    return ctr_fail(error, EINVAL, "'%.60s': expected add, set, observe, time or mark", word);
}

static int blame(const char *word, const char *cause, struct ctr_error *error)
{
    return ctr_fail(error, EINVAL, "'%.100s': %s", word, cause);
}

int parse_series(struct ctr_pool *pool, const char *text, struct ctr_selector *series,
                 struct ctr_error *error)
{
    struct ctr_error cause;

    if (*text == '-')
        return blame(text, "expected a series; options go before the verb", error);
    if (ctr_selector_parse(pool, text, series, &cause))
        return blame(text, cause.text, error);
    if (!series->literal || series->has_label_patterns || series->statistic.type != CTR_STAT_VALUE)
        return blame(text, "expected one series, such as files.copied{disk=\"a\"}", error);
    return 0;
}

/* A value has as many of its nine decimals as fit in 64 bits beside its whole part. */
static int take_value(const char *text, struct put_amount *put, struct ctr_error *error)
{
    ctr_value digits;

    if (!decimal_billionths(text, &digits))
        return blame(text, "expected a number, such as 42 or 0.75", error);
    put->kind = CTR_LAYOUT_VALUE;
    for (put->scale = CTR_LAYOUT_MAX_SCALE; digits != (int64_t)digits; put->scale--) {
        if (!put->scale)
            return blame(text, "the number is too large", error);
        digits /= 10;
    }
    put->digits = (int64_t)digits;
    return 0;
}

static int take_amount(enum put_verb verb, const char *text, struct put_amount *put,
                       struct ctr_error *error)
{
    struct amount amount;
    struct ctr_error ignored; /* it would suggest a percentage */
    bool is_add = verb == VERB_ADD;
    int result = parse_amount(text, &amount, &ignored);

    if (result == -ERANGE || (!result && amount.whole > INT64_MAX))
        return blame(text, "the number is too large", error);
    if (is_add && !result && amount.sign < 0)
        return blame(text, "a counter only rises; for a level, use set", error);
    if (result || amount.sign < 0 || amount.unit == AMOUNT_PERCENT ||
        (amount.unit == AMOUNT_PLAIN && amount.billionths) ||
        (amount.unit == AMOUNT_TIME && is_add))
        return blame(text,
                     is_add ? "expected a whole number"
                            : "expected a whole number from 0, or a time such as 12ms or 0.25s",
                     error);
    if (is_add)
        put->kind = CTR_LAYOUT_COUNTER;
    else
        put->kind = amount.unit == AMOUNT_TIME ? CTR_LAYOUT_TIMER : CTR_LAYOUT_HISTOGRAM;
    put->digits = (int64_t)amount.whole;
    return 0;
}

int parse_put_amount(enum put_verb verb, const char *text, struct put_amount *put,
                     struct ctr_error *error)
{
    *put = (struct put_amount){0};
    if (!text && verb != VERB_ADD)
        return ctr_fail(error, EINVAL, "a number must follow the series");
    if (!text)
        text = "1";
    /* Some commands that count, such as uniq, put spaces before their numbers. */
    text += strspn(text, " ");
    if (strchr(text, ','))
        return blame(text, "expected a number with no comma, such as 0.75 or 1000", error);
    return verb == VERB_SET ? take_value(text, put, error) : take_amount(verb, text, put, error);
}

static const char full[] = "the lasting arena or its file system is full; ctr-rm -P empties it";

int target_open(struct put_target *target, struct ctr_error *error)
{
    if (target->is_open || !*ctr_directory())
        return 0;
    int result = ctr_put_open(&target->writer, target->program);

    if (result)
        return ctr_fail(error, -result, "cannot make or open an arena in %s: %s", ctr_directory(),
                        strerror(-result));
    target->is_open = true;
    return 0;
}

static const char *kind_in_words(unsigned kind)
{
    switch (kind) {
    case CTR_LAYOUT_COUNTER:
        return "a counter (add)";
    case CTR_LAYOUT_HISTOGRAM:
        return "a histogram (observe a number)";
    case CTR_LAYOUT_TIMER:
        return "a timer (observe a time)";
    default:
        return "a value (set)";
    }
}

static int explain(const char *name, unsigned kind, enum ctr_layout_reason reason,
                   struct ctr_error *error)
{
    switch (reason) {
    case CTR_LAYOUT_KIND_CLASH:
        return ctr_fail(error, EEXIST, "%s: the name is in use, and not for %s", name,
                        kind_in_words(kind));
    case CTR_LAYOUT_NO_ROOM:
        return ctr_fail(error, ENOSPC, "%.200s: %s", name, full);
    default:
        return ctr_fail(error, E2BIG,
                        "%s: past a limit: %d bytes for a label's key or value, or %d series", name,
                        CTR_MAX_LABEL, CTR_MAX_SERIES);
    }
}

static int define(struct put_target *target, const struct ctr_selector *series, unsigned kind,
                  struct ctr_series_parts *parts, struct ctr_error *error)
{
    struct ctr_definition definition = {.title = series->glob, .help = target->help, .kind = kind};
    enum ctr_layout_reason reason;
    int result = target_open(target, error);

    if (!target->is_open)
        return result;
    if (!ctr_put_define(&target->writer, &definition, series->labels, parts, &reason))
        return explain(series->glob, kind, reason, error);
    return 0;
}

/* Finds the series that a text names, and lets it replace whatever the entry held. */
static int learn(struct put_target *target, const char *text, unsigned kind,
                 struct known_series *entry, struct ctr_error *error)
{
    struct ctr_pool pool = {0};
    struct ctr_selector series;
    struct ctr_series_parts parts;
    int result = parse_series(&pool, text, &series, error);

    if (!result)
        result = define(target, &series, kind, &parts, error);
    ctr_pool_release(&pool);
    if (result || !target->is_open)
        return result;
    free(entry->text);
    *entry = (struct known_series){must(strdup(text)), parts};
    return 0;
}

int target_update(struct put_target *target, const char *series, const struct put_amount *amount,
                  struct ctr_error *error)
{
    struct known_series *entry =
        &target->known[ctr_hash_text(0, series, strlen(series)) % KNOWN_SERIES];

    if (!entry->text || strcmp(entry->text, series) != 0 ||
        entry->parts.record->kind != amount->kind) {
        int result = learn(target, series, amount->kind, entry, error);

        if (result || !target->is_open)
            return result;
    }
    if (!ctr_put_update(&target->writer, &entry->parts, amount->digits, amount->scale))
        return explain(series, amount->kind, CTR_LAYOUT_NO_ROOM, error);
    return 0;
}

int target_mark(struct put_target *target, const char *text, struct ctr_error *error)
{
    if (!*text)
        return ctr_fail(error, EINVAL, "mark: some text must follow");
    int result = target_open(target, error);

    if (!target->is_open)
        return result;
    return ctr_put_mark(&target->writer, text) ? 0 : ctr_fail(error, ENOSPC, "mark: %s", full);
}
