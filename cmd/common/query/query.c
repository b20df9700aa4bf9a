/* Takes a request's options, and chooses between countd and reading directly. */
#include "common/query/query.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/base/values.h"
#include "common/query/client.h"
#include "common/query/gather.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <limits.h>

void die_of_countd(int result, const char *wanted, const struct ctr_error *error)
{
    if (result == -ENOENT)
        die("%s needs countd, which is not running: start it", wanted);
    die("%s", error->text);
}

void die_of_window(const struct request *request, int result, const struct ctr_error *error)
{
    if (result == -ENOENT && !request->daemon)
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

static void settle(const struct request *request, struct ctr_snapshot *snapshot)
{
    ctr_snapshot_filter(snapshot, &request->filter);
    ctr_snapshot_sort(snapshot);
}

void query_present(const struct request *request, struct ctr_snapshot *snapshot)
{
    struct ctr_error error;
    int result = request->daemon ? client_present(request, snapshot, &error) : 0;

    if (result)
        die_of_countd(result, "--daemon", &error);
    if (!request->daemon)
        gather(request, snapshot);
    settle(request, snapshot);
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

int query_countd_window(const struct request *request, int64_t window,
                        struct ctr_snapshot *snapshot, struct ctr_snapshot *start,
                        struct ctr_error *error)
{
    int result = client_window(request, window, snapshot, error);

    if (!result && start && snapshot->window && has_gauge(snapshot))
        result = client_totals(request, snapshot->window, start, error);
    return result;
}

static void read_twice(const struct request *request, int64_t window, struct ctr_snapshot *after,
                       struct ctr_snapshot *before)
{
    struct held_arenas held = {0};
    int64_t start = monotonic_clock(), wall_start = wall_clock();

    gather_before(request, &held, before);
    if (request->paths.count && (before->time < wall_start || !can_read_again(request)))
        die("a saved snapshot has no window or rate: compare two with ctr-diff");
    sleep_until(start + window);
    window = monotonic_clock() - start;
    gather_after(request, &held, after);
    after->window = window;
    must_succeed(ctr_snapshot_subtract(after, before));
}

/* countd may be new, or sample seldom, or not look at other libraries' counters. */
static bool serves(const struct request *request, const struct ctr_snapshot *answer, int64_t window)
{
    for (size_t i = 0; i < request->filter.selectors.count; i++)
        if (!has_match(answer, &request->filter.selectors.items[i]))
            return false;
    return answer->window >= window / 2 && !is_overlong(answer->window, window);
}

/* False if the caller should read twice instead. */
static bool ask_countd(const struct request *request, int64_t window, struct ctr_snapshot *snapshot,
                       struct ctr_snapshot *start)
{
    struct ctr_error error;
    int result = query_countd_window(request, window, snapshot, start, &error);

    if (!request->period.window && !request->daemon &&
        (result || !serves(request, snapshot, window))) {
        if (result && result != -ENOENT)
            warning("%s: reading the arenas instead", error.text);
        return false;
    }
    if (result)
        die_of_window(request, result, &error);
    warn_window_missed(snapshot->window, window);
    return true;
}

void query_window(const struct request *request, struct ctr_snapshot *snapshot,
                  struct ctr_snapshot *start)
{
    int64_t window = request->period.window ? request->period.window : SECOND;
    struct ctr_snapshot unwanted = {0}, *before = start ? start : &unwanted;

    if (request->direct || request->paths.count || !ask_countd(request, window, snapshot, start)) {
        ctr_snapshot_release(snapshot);
        ctr_snapshot_release(before);
        read_twice(request, window, snapshot, before);
    }
    settle(request, snapshot);
    ctr_snapshot_filter(before, &request->filter);
    ctr_snapshot_release(&unwanted);
}
