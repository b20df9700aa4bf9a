/* Makes updates, and puts the library's reasons for refusing one into words. */
#include "ctr-put/target.h"

#include "common/base/memory.h"
#include "read/find.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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
