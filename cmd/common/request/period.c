/* Turns the times that were typed into a period. */
#include "common/request/period.h"

#include "common/base/list.h"
#include "common/base/numbers.h"
#include "common/base/times.h"
#include "snapshot/selector.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#define MARK_PREFIX "mark:"

struct time_reference {
    int64_t now;
    const struct ctr_snapshot *marks;
};

static bool is_mark(const char *text)
{
    return text && !strncasecmp(text, MARK_PREFIX, strlen(MARK_PREFIX));
}

bool period_has_times(const struct period *period)
{
    return period->since || period->until || period->typed.since || period->typed.until;
}

bool period_is_span(const struct period *period)
{
    return period->window || period_has_times(period);
}

bool period_is_moment(const struct period *period)
{
    return period->at || period->ago || period->typed.at;
}

bool period_needs_marks(const struct period *period)
{
    const struct typed_times *typed = &period->typed;

    return is_mark(typed->since) || is_mark(typed->until) || is_mark(typed->at);
}

/* Days are local ones. A time that goes with a mark is left to the source, and may be local too. */
bool period_needs_zone(const struct period *period)
{
    return period->step >= DAY || period->round_steps ||
           (period->typed.since && period->typed.until);
}

static int find_mark(const struct ctr_snapshot *marks, const char *glob, int64_t *time,
                     struct ctr_error *error)
{
    const struct ctr_mark_entry *newest = NULL, *found = NULL;

    for (size_t i = 0; i < marks->mark_count; i++) {
        const struct ctr_mark_entry *mark = &marks->marks[i];
        bool matches = ctr_glob_matches(glob, mark->text);

        if (mark->type != CTR_MARK_TEXT)
            continue;
        if (!newest || mark->time >= newest->time)
            newest = mark;
        if (matches && (!found || mark->time >= found->time))
            found = mark;
    }
    if (!newest)
        return ctr_fail(error, EINVAL, "countd has no marks: ctr-put mark makes one");
    if (!found)
        return ctr_fail(error, EINVAL, "no mark matches; the newest is '%.100s'", newest->text);
    *time = found->time;
    return 0;
}

/* text may be NULL, for a time that was not given. */
static int resolve_time(const char *name, const char *text, struct time_reference reference,
                        int64_t after, int64_t *time, struct ctr_error *error)
{
    struct ctr_error cause;
    int result = 0;

    if (!text)
        return 0;
    if (is_mark(text))
        result = find_mark(reference.marks, text + strlen(MARK_PREFIX), time, &cause);
    else
        result = parse_typed_time(text, reference.now, after, time, &cause);
    if (result)
        return ctr_fail(error, EINVAL, "--%s '%.100s': %s", name, text, cause.text);
    /* 0 stands for a time that was not given. */
    if (*time < 1)
        *time = 1;
    return 0;
}

static int check_period(const struct period *period, int64_t now, struct ctr_error *error)
{
    char since[NUMBER_SIZE], until[NUMBER_SIZE];

    if (period->at && period->ago)
        return ctr_fail(error, EINVAL, "at and ago both name a moment: give one of them");
    if (period->window && period->since && period->until)
        return ctr_fail(error, EINVAL,
                        "--since and --until leave no room for -w: give two of the three");
    if (period->since >= now)
        return ctr_fail(error, EINVAL, "--since is %s, which is not in the past",
                        format_time(since, period->since));
    if (period->until && period->since >= period->until)
        return ctr_fail(error, EINVAL, "--since is %s, which is not before --until, %s",
                        format_time(since, period->since), format_time(until, period->until));
    return 0;
}

/* So long before a time, but after 0, which stands for a time that was not given. */
static int64_t time_before(int64_t time, int64_t distance)
{
    return MAX(1, time - distance);
}

int period_resolve(struct period *period, int64_t now, const struct ctr_snapshot *marks,
                   struct ctr_error *error)
{
    struct time_reference reference = {now, marks};
    struct typed_times typed = period->typed;

    period->typed = (struct typed_times){0};
    if (resolve_time("since", typed.since, reference, 0, &period->since, error) ||
        resolve_time("until", typed.until, reference, period->since, &period->until, error) ||
        resolve_time("at", typed.at, reference, 0, &period->at, error))
        return -EINVAL;
    if (period->since)
        period->since = time_before(period->since, period->lead);
    period->lead = 0;
    if (check_period(period, now, error))
        return -EINVAL;
    if (!period->window || !period_has_times(period))
        return 0;
    if (period->until)
        period->since = time_before(period->until, period->window);
    else
        period->until = period->since + MIN(period->window, INT64_MAX - period->since);
    period->window = 0;
    return 0;
}

struct period period_earlier(const struct period *period, int64_t now, int64_t distance,
                             bool is_range)
{
    if (!is_range)
        return (struct period){.at = time_before(period->at ? period->at : now, distance)};
    struct period earlier = {.until = time_before(period->until ? period->until : now, distance)};

    if (period->since)
        earlier.since = time_before(period->since, distance);
    else if (!period->until)
        earlier.since = time_before(earlier.until, period->window ? period->window : SECOND);
    return earlier;
}

int64_t round_step(int64_t length, int64_t most_steps)
{
    static const int64_t steps[] = {
        2 * SECOND, 5 * SECOND, 10 * SECOND, 15 * SECOND, 30 * SECOND, MINUTE,
        2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 20 * MINUTE, 30 * MINUTE,
        HOUR,       2 * HOUR,   3 * HOUR,    4 * HOUR,    6 * HOUR,    12 * HOUR,
    };
    int64_t least = length / most_steps;

    if (least <= SECOND)
        return 0;
    for (size_t i = 0; i < LENGTH(steps); i++)
        if (steps[i] >= least)
            return steps[i];
    return (least + DAY - 1) / DAY * DAY;
}
