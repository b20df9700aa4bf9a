/* Makes updates, and puts the library's reasons for refusing one into words. */
#include "ctr-put/target.h"

#include "read/find.h"

#include <errno.h>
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

static int explain(const struct ctr_put *put, enum ctr_layout_reason reason,
                   struct ctr_error *error)
{
    const char *name = put->definition.title;

    switch (reason) {
    case CTR_LAYOUT_KIND_CLASH:
        return ctr_fail(error, EEXIST, "%s: the name is in use, and not for %s", name,
                        kind_in_words(put->definition.kind));
    case CTR_LAYOUT_NO_ROOM:
        return ctr_fail(error, ENOSPC, "%s: %s", name, full);
    default:
        return ctr_fail(error, E2BIG,
                        "%s: past a limit: %d bytes for a label's key or value, or %d series", name,
                        CTR_MAX_LABEL, CTR_MAX_SERIES);
    }
}

int target_update(struct put_target *target, struct ctr_put *put, struct ctr_error *error)
{
    enum ctr_layout_reason reason;
    int result = target_open(target, error);

    if (!target->is_open)
        return result;
    put->definition.help = target->help;
    return ctr_put_update(&target->writer, put, &reason) ? 0 : explain(put, reason, error);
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
