/* Follows arenas from one reading to the next, and adds readings up to a moving window. */
#include "common/ask/follow.h"

#include "common/ask/gather.h"
#include "common/base/clock.h"
#include "common/base/descriptors.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "format/lifetime.h"
#include "read/find.h"
#include "snapshot/copy.h"
#include "snapshot/join.h"
#include "snapshot/merge.h"
#include "snapshot/sort.h"

#include <errno.h>
#include <poll.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

/* An arena's start time is taken up to this long before its file can be seen. */
#define PUBLISHING_TIME (100 * MILLISECOND)

/* A window has this many slices, or fewer and longer ones if they would hold too many series. */
#define MOST_SLICES 60
#define FEWEST_SLICES 4
#define SERIES_BUDGET 100000

static void hold(struct follower *follower, const char *path, struct ctr_arena *arena)
{
    APPEND(&follower->held, (struct held_arena){must(strdup(path)), arena});
}

/* An ended arena is read once more at most, unless the request wants such arenas every time. */
static void keep_arena(void *context, const char *path, struct ctr_arena *arena,
                       enum ctr_state state)
{
    struct follower *follower = context;

    if (state == CTR_STATE_LIVE) {
        hold(follower, path, arena);
        return;
    }
    if (!request_wants_ended(follower->request))
        hold(follower, path, NULL);
    ctr_arena_close(arena);
}

void follower_open(struct follower *follower, const struct request *request, int64_t interval)
{
    *follower = (struct follower){request, interval, .news = -1};
    allow_most_descriptors();
    if (request->daemon || request->pids.count || request->paths.count || !*ctr_directory())
        return;
    follower->news = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (follower->news < 0 ||
        inotify_add_watch(follower->news, ctr_directory(), IN_CREATE | IN_MOVED_TO) < 0)
        must_succeed(ctr_snapshot_add_loss(
            &follower->missed, &(struct ctr_loss){CTR_LOSS_UNWATCHED, .detail = strerror(errno)}));
}

/* With the file gone, its name (ctr.PROGRAM.PID.RANDOM) is all that tells whose it was. */
static void warn_of_missed(struct follower *follower, const char *name)
{
    char *program = must(strdup(name + strlen(CTR_FILE_PREFIX)));

    *strrchr(program, '.') = '\0';
    *strrchr(program, '.') = '\0';
    must_succeed(ctr_snapshot_add_loss(
        &follower->missed, &(struct ctr_loss){CTR_LOSS_MISSED_PROCESS, program, .name = "*"}));
    free(program);
}

static void notice_arena(struct follower *follower, const char *name)
{
    const char *directory = ctr_directory();
    const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
    char *path = format_text("%s%s%s", directory, slash, name);
    struct ctr_arena *arena;
    struct ctr_error error;
    int result = ctr_arena_open(path, &arena, &error);

    /* After any other failure the file is still there, and the next reading reports it. */
    if (result == -ENOENT)
        warn_of_missed(follower, name);
    else if (!result)
        hold(follower, path, arena);
    free(path);
}

void follower_notice(struct follower *follower)
{
    _Alignas(struct inotify_event) char events[4096];
    ssize_t size;

    while (follower->news >= 0 && (size = read(follower->news, events, sizeof(events))) > 0) {
        for (const char *next = events; next < events + size;) {
            const struct inotify_event *event = (const void *)next;

            if (event->mask & IN_Q_OVERFLOW)
                must_succeed(ctr_snapshot_add_loss(&follower->missed,
                                                   &(struct ctr_loss){CTR_LOSS_UNWATCHED}));
            else if (event->len && ctr_is_arena_name(event->name))
                notice_arena(follower, event->name);
            next += sizeof(*event) + event->len;
        }
    }
}

static void wait_until(struct follower *follower, int64_t until)
{
    struct pollfd news = {.fd = follower->news, .events = POLLIN};

    while (poll_until(&news, 1, until))
        follower_notice(follower);
}

/* A process's arena keeps its pid and its start, though the program may change its name. */
static int compare_arenas(const void *left, const void *right)
{
    const struct ctr_origin *a = left, *b = right;

    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    if (a->started != b->started)
        return a->started < b->started ? -1 : 1;
    return a->started ? strcmp(a->path, b->path) : ctr_origin_compare(a, b);
}

static void leave_origin(void *origin)
{
    (void)origin;
}

/* Adds an origin's series to another snapshot, just as they are. */
static void copy_origin(struct ctr_snapshot *to, const struct ctr_snapshot *from,
                        const struct ctr_origin *origin)
{
    const struct ctr_origin *copy = must(ctr_snapshot_add_origin(to, origin));

    ctr_each_series(series, from) {
        struct ctr_series draft = *series;

        draft.origin = copy;
        if (series->origin == origin)
            must(ctr_snapshot_add_series(to, &draft));
    }
}

/*
 * Makes the two readings fit to subtract. An arena that is in both gets its present name and owner
 * in both. One that is old, but has only now come into view, would put its whole life into this
 * span: so it is taken to have stood in the earlier reading as it does now.
 */
static void match_arenas(struct ctr_snapshot *before, struct ctr_snapshot *after)
{
    void *known = NULL;

    ctr_each_origin(origin, before)
        must(tsearch(origin, &known, compare_arenas));
    ctr_each_origin(origin, after) {
        struct ctr_origin **earlier = tfind(origin, &known, compare_arenas);

        if (earlier) {
            (*earlier)->program = must((char *)ctr_pool_text(&before->pool, origin->program));
            (*earlier)->uid = origin->uid;
        } else if (origin->started < before->time - PUBLISHING_TIME) {
            copy_origin(before, after, origin);
            must_succeed(
                ctr_snapshot_add_loss(after, &(struct ctr_loss){CTR_LOSS_LATE, .origin = origin}));
        }
    }
    tdestroy(known, leave_origin);
}

/* Reads what is held, and then whatever else is there. Holds on to what is still live. */
static int read_arenas(struct follower *follower, struct ctr_error *error)
{
    bool first = !follower->read_at;
    struct request request = *follower->request;
    struct gathering gathering = {
        &request,           &follower->after,   .ended_too = !first, .pids_may_lack = !first,
        .keep = keep_arena, .context = follower};
    __typeof__(follower->held) earlier = follower->held;

    /* Any program may yet take a name that is wanted, and then its start must be known. */
    if (first)
        request.filter.programs.count = 0;
    memset(&follower->held, 0, sizeof(follower->held));
    ctr_arena_guard();
    each_item(held, earlier) {
        if (!held.arena && !access(held.path, F_OK))
            hold(follower, held.path, NULL);
        gather_arena(&gathering, held.path, held.arena);
        free(held.path);
    }
    free(earlier.items);
    return gather(&gathering, error);
}

/* An arena that has just ended is read for its last counts, but its gauges no longer hold. */
static void drop_ended_gauges(struct ctr_snapshot *snapshot)
{
    ctr_each_series(series, snapshot)
        if (is_gauge(series) && series->origin->state != CTR_STATE_LIVE)
            series->origin = NULL;
    ctr_snapshot_drop(snapshot);
}

static int take_reading(struct follower *follower, struct ctr_error *error)
{
    int64_t now = monotonic_clock();

    follower_notice(follower);
    ctr_snapshot_release(&follower->before);
    follower->before = follower->after;
    follower->after = follower->missed;
    follower->missed = (struct ctr_snapshot){0};
    int result = read_arenas(follower, error);

    if (result)
        return result;
    if (!request_wants_ended(follower->request))
        drop_ended_gauges(&follower->after);
    if (follower->read_at) {
        match_arenas(&follower->before, &follower->after);
        follower->elapsed = now - follower->read_at;
    }
    follower->read_at = now;
    ctr_snapshot_sort(&follower->before);
    ctr_snapshot_sort(&follower->after);
    return 0;
}

static bool has_counted(const struct ctr_series *series)
{
    return !is_gauge(series) && series->reading.value;
}

static void release_slice(struct window_slice *slice)
{
    ctr_snapshot_release(&slice->increase);
    ctr_snapshot_release(&slice->start);
}

/* Lengths are rounded to whole spans, so leeway is half of one. */
static bool is_full(const struct follower *follower, const struct window_slice *slice,
                    int64_t leeway)
{
    size_t series = 1 + slice->increase.series_count + slice->start.series_count;
    int64_t slices = MAX(FEWEST_SLICES, MIN(MOST_SLICES, SERIES_BUDGET / series));

    return slice->increase.window + leeway >= follower->request->period.window / slices;
}

/* The sum goes to a new snapshot, since merging in place never gives memory back. */
static void add_to_slice(struct window_slice *slice, const struct ctr_snapshot *increase)
{
    struct ctr_snapshot sum = {.window = slice->increase.window + increase->window};

    must_succeed(ctr_snapshot_copy(&slice->increase, increase, has_counted));
    slice->increase.mark_count = 0;
    must_succeed(ctr_snapshot_merge(&slice->increase, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_copy(&sum, &slice->increase, has_counted));
    ctr_snapshot_release(&slice->increase);
    slice->increase = sum;
}

static int64_t time_covered(const struct follower *follower)
{
    int64_t covered = 0;

    each_pointer(slice, follower->slices)
        covered += slice->increase.window;
    return covered;
}

static void add_to_window(struct follower *follower, const struct answer *answer)
{
    int64_t leeway = answer->increase.window / 2;
    size_t count = follower->slices.count;

    if (!count || is_full(follower, &follower->slices.items[count - 1], leeway)) {
        APPEND(&follower->slices, (struct window_slice){0});
        must_succeed(
            ctr_snapshot_copy(&follower->slices.items[count].start, &answer->start, is_gauge));
    }
    struct window_slice *slices = follower->slices.items;

    add_to_slice(&slices[follower->slices.count - 1], &answer->increase);
    while (follower->slices.count > 1 &&
           time_covered(follower) - slices[0].increase.window + leeway >=
               follower->request->period.window) {
        release_slice(&slices[0]);
        follower->slices.count--;
        memmove(slices, slices + 1, follower->slices.count * sizeof(*slices));
    }
}

int follower_read(struct follower *follower, struct answer *answer, struct ctr_error *error)
{
    const struct request *request = follower->request;
    int result = take_reading(follower, error);

    if (result)
        return result;
    answer_between(answer, &follower->before, &follower->after, follower->elapsed);
    answer->coverage.asked = request->period.window;
    ctr_snapshot_release(&follower->before);
    ctr_each_origin(origin, &answer->present)
        origin->dropped = origin->state != CTR_STATE_LIVE && !request_wants_ended(request);
    answer_filter(answer, request);
    if (request->period.window && follower->elapsed)
        add_to_window(follower, answer);
    return 0;
}

void follower_widen(const struct follower *follower, struct answer *answer)
{
    struct ctr_snapshot *increase = &answer->increase;

    if (!follower->slices.count)
        return;
    /* The newest slice has these already. Idle series stay, so that they show as 0. */
    ctr_each_series(series, increase)
        if (has_counted(series))
            series->origin = NULL;
    ctr_snapshot_drop(increase);
    each_pointer(slice, follower->slices)
        must_succeed(ctr_snapshot_borrow(increase, &slice->increase));
    must_succeed(ctr_snapshot_merge(increase, CTR_BY_PROGRAM));
    increase->window = time_covered(follower);
    increase->since = increase->time - increase->window;
    answer->coverage.since = increase->since;
    answer->coverage.length = increase->window;
    ctr_snapshot_release(&answer->start);
    must_succeed(ctr_snapshot_borrow(&answer->start, &follower->slices.items[0].start));
}

void follower_close(struct follower *follower)
{
    each_item(held, follower->held) {
        ctr_arena_close(held.arena);
        free(held.path);
    }
    free(follower->held.items);
    each_pointer(slice, follower->slices)
        release_slice(slice);
    free(follower->slices.items);
    if (follower->news >= 0)
        close(follower->news);
    ctr_snapshot_release(&follower->before);
    ctr_snapshot_release(&follower->after);
    ctr_snapshot_release(&follower->missed);
}

static int read_twice(struct follower *follower, struct ctr_error *error)
{
    const struct request *request = follower->request;
    int64_t began = wall_clock();
    int result = take_reading(follower, error);

    if (result)
        return result;
    if (request->paths.count && (follower->after.time < began || !can_read_again(request)))
        return ctr_fail(error, EINVAL,
                        "a saved snapshot has no window or rate: compare two with ctr-diff");
    wait_until(follower, follower->read_at + follower->interval);
    return take_reading(follower, error);
}

/*
 * With only a window's two ends to go by, spans that were open at both are taken to be hung, if
 * none has ended in between.
 */
static void note_hung_spans(struct ctr_snapshot *increase, const struct ctr_snapshot *before)
{
    struct ctr_join join = {increase, before, ctr_row_compare};

    while (ctr_join_next(&join)) {
        if (!join.left || !join.right || join.left->kind != CTR_KIND_TIMER ||
            join.left->reading.value || join.left->origin->state != CTR_STATE_LIVE)
            continue;
        struct ctr_distribution *spans =
            must(ctr_distribution_copy(&increase->pool, join.left->reading.distribution));

        spans->hung = MIN(spans->open, join.right->reading.distribution->open);
        spans->hung_for = spans->hung > 0 ? increase->window : 0;
        join.left->reading.distribution = spans;
    }
}

int follow_window(const struct request *request, int64_t window, struct answer *answer,
                  struct ctr_error *error)
{
    struct follower follower;

    follower_open(&follower, request, window);
    int result = read_twice(&follower, error);

    if (!result) {
        answer_between(answer, &follower.before, &follower.after, follower.elapsed);
        answer->coverage.asked = window;
        if (request->for_verdict)
            note_hung_spans(&answer->increase, &follower.before);
        ctr_pool_adopt(&answer->increase.pool, &follower.after.pool);
    }
    if (!result && request->ends) {
        ctr_snapshot_release(&answer->start);
        answer->start = follower.before;
        follower.before = (struct ctr_snapshot){0};
    } else {
        ctr_snapshot_release(&answer->present);
    }
    follower_close(&follower);
    return result;
}
