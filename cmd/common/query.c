/* Takes a query's options, and chooses between countd and reading directly. */
#include "common/query.h"

#include "common/client.h"
#include "common/clock.h"
#include "common/gather.h"
#include "common/message.h"
#include "common/text.h"
#include "common/values.h"
#include "read/merge.h"

#include <errno.h>
#include <limits.h>

int take_pid(void *target, const char *value, struct ctr_error *error)
{
    int64_t pid;

    if (parse_integer(value, 1, INT_MAX, &pid, error))
        return ctr_fail(error, EINVAL, "not a process id (-P takes a program's name)");
    APPEND(&((struct query *)target)->pids, (pid_t)pid);
    return 0;
}

int take_program(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_program(&((struct query *)target)->filter, value, error);
}

int take_label(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_label(&((struct query *)target)->filter, value, error);
}

int take_selector(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_select(&((struct query *)target)->filter, value, error);
}

int take_exclude(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_exclude(&((struct query *)target)->filter, value, error);
}

void query_prepare(struct query *query, char **selectors)
{
    struct ctr_error error;

    for (; selectors && *selectors; selectors++)
        if (take_selector(query, *selectors, &error))
            die("selector '%.200s': %s", *selectors, error.text);
    if (query->daemon && query->direct)
        die("--daemon and --direct exclude each other");
    if (query->daemon && query->paths.count)
        die("--daemon and --from exclude each other");
}

void die_of_countd(int result, const char *wanted, const struct ctr_error *error)
{
    if (result == -ENOENT)
        die("%s needs countd, which is not running: start it", wanted);
    die("%s", error->text);
}

void die_of_window(const struct query *query, int result, const struct ctr_error *error)
{
    if (result == -ENOENT && !query->daemon)
        die("-w needs countd, which is not running: start it, or add --direct to wait that long");
    die_of_countd(result, "--daemon", error);
}

/* A window starts at a sample, so one as long as countd's interval covers up to twice as much. */
static bool is_overlong(int64_t covered, int64_t asked)
{
    return covered / 5 > asked / 2;
}

void warn_window_missed(int64_t covered, int64_t asked)
{
    char first[NUMBER_SIZE], second[NUMBER_SIZE];

    if (covered < asked - asked / 20)
        warning("countd's history covers only %s of the %s asked for",
                format_duration(first, (double)covered), format_duration(second, (double)asked));
    else if (is_overlong(covered, asked))
        warning("countd's samples are too far apart for %s, so this covers %s: --direct is exact",
                format_duration(second, (double)asked), format_duration(first, (double)covered));
}

static void settle(const struct query *query, struct ctr_snapshot *snapshot)
{
    ctr_snapshot_filter(snapshot, &query->filter);
    ctr_snapshot_sort(snapshot);
}

void query_present(const struct query *query, struct ctr_snapshot *snapshot)
{
    struct ctr_error error;
    int result = query->daemon ? client_present(query, snapshot, &error) : 0;

    if (result)
        die_of_countd(result, "--daemon", &error);
    if (!query->daemon)
        gather(query, snapshot);
    settle(query, snapshot);
}

bool has_match(const struct ctr_snapshot *snapshot, const struct ctr_selector *selector)
{
    ctr_each_series(series, snapshot)
        if (ctr_selector_matches(selector, series))
            return true;
    return false;
}

static bool has_gauge(const struct ctr_snapshot *snapshot)
{
    ctr_each_series(series, snapshot)
        if (series->kind == CTR_KIND_GAUGE)
            return true;
    return false;
}

int query_countd_window(const struct query *query, int64_t window, struct ctr_snapshot *snapshot,
                        struct ctr_snapshot *start, struct ctr_error *error)
{
    int result = client_window(query, window, snapshot, error);

    if (!result && start && snapshot->window && has_gauge(snapshot))
        result = client_totals(query, snapshot->window, start, error);
    return result;
}

static void read_twice(const struct query *query, int64_t window, struct ctr_snapshot *after,
                       struct ctr_snapshot *before)
{
    struct held_arenas held = {0};
    int64_t start = monotonic_clock(), wall_start = wall_clock();

    gather_before(query, &held, before);
    if (query->paths.count && (before->time < wall_start || !can_read_again(query)))
        die("a saved snapshot has no window or rate: compare two with ctr-diff");
    sleep_until(start + window);
    window = monotonic_clock() - start;
    gather_after(query, &held, after);
    after->window = window;
    must_succeed(ctr_snapshot_subtract(after, before));
}

/* countd may be new, or sample seldom, or not look at other libraries' counters. */
static bool serves(const struct query *query, const struct ctr_snapshot *answer, int64_t window)
{
    for (size_t i = 0; i < query->filter.selectors.count; i++)
        if (!has_match(answer, &query->filter.selectors.items[i]))
            return false;
    return answer->window >= window / 2 && !is_overlong(answer->window, window);
}

/* False if the caller should read twice instead. */
static bool ask_countd(const struct query *query, int64_t window, struct ctr_snapshot *snapshot,
                       struct ctr_snapshot *start)
{
    struct ctr_error error;
    int result = query_countd_window(query, window, snapshot, start, &error);

    if (!query->window && !query->daemon && (result || !serves(query, snapshot, window))) {
        if (result && result != -ENOENT)
            warning("%s: reading the arenas instead", error.text);
        return false;
    }
    if (result)
        die_of_window(query, result, &error);
    warn_window_missed(snapshot->window, window);
    return true;
}

void query_window(const struct query *query, struct ctr_snapshot *snapshot,
                  struct ctr_snapshot *start)
{
    int64_t window = query->window ? query->window : SECOND;
    struct ctr_snapshot unwanted = {0}, *before = start ? start : &unwanted;

    if (query->direct || query->paths.count || !ask_countd(query, window, snapshot, start)) {
        ctr_snapshot_release(snapshot);
        ctr_snapshot_release(before);
        read_twice(query, window, snapshot, before);
    }
    settle(query, snapshot);
    ctr_snapshot_filter(before, &query->filter);
    ctr_snapshot_release(&unwanted);
}
