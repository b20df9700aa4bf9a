/* Puts a span in the lists of its second and its minute, in place of a faster or an older one. */
#include "write/slowest.h"

#include <errno.h>

#include "format/name.h"
#include "write/allocator.h"
#include "write/clock.h"
#include "write/identity.h"
#include "write/pin.h"

#define SECOND_NS INT64_C(1000000000)

/*
 * A place's key is the low bits of its second's or minute's number, then its span's rank, then the
 * busy bit. A rank is the duration plus 1, which leaves 0 for a place that is free.
 */
#define BUSY UINT64_C(1)
#define PERIOD_SHIFT 48
#define MAX_RANK ((INT64_C(1) << (PERIOD_SHIFT - 1)) - 1)

/* The list of one second or minute. */
struct slow_list {
    uint64_t *keys;
    struct ctr_layout_span *spans;
    uint16_t period;
};

struct slow_place {
    unsigned index;
    uint64_t key;
    int64_t rank;
};

static struct slow_list list_for(struct ctr_layout_slowest *table, unsigned first_list,
                                 uint64_t period)
{
    size_t first = (first_list + period % CTR_SLOWEST_PERIODS) * CTR_SLOWEST;

    return (struct slow_list){table->keys + first, table->spans + first, period};
}

/* A place of another period is free even if it is busy: its writer is dead, or long stopped. */
static int64_t rank_of(struct slow_list list, uint64_t key)
{
    if (key >> PERIOD_SHIFT != list.period)
        return 0;
    return key & BUSY ? MAX_RANK : (int64_t)(key >> 1) & MAX_RANK;
}

static struct slow_place lowest_place(struct slow_list list)
{
    struct slow_place lowest = {.rank = MAX_RANK};

    for (unsigned i = 0; i < CTR_SLOWEST; i++) {
        uint64_t key = follow(&list.keys[i]);
        int64_t rank = rank_of(list, key);

        if (rank < lowest.rank)
            lowest = (struct slow_place){i, key, rank};
    }
    return lowest;
}

static void add_to_list(struct slow_list list, const struct ctr_layout_span *span)
{
    int64_t rank = span->duration < MAX_RANK ? span->duration + 1 : MAX_RANK;
    uint64_t key = (uint64_t)list.period << PERIOD_SHIFT | rank << 1, busy = key | BUSY;
    struct slow_place place;

    do {
        place = lowest_place(list);
        if (rank <= place.rank)
            return;
    } while (!compare_and_swap(&list.keys[place.index], &place.key, busy));
    list.spans[place.index] = *span;
    /* This fails if we were stopped for so long that a later period has taken the place. */
    compare_and_swap(&list.keys[place.index], &busy, key);
}

/* The duration that a span must pass to be sure of a place, once those that are busy are filled. */
static int64_t duration_to_pass(struct slow_list list)
{
    int64_t lowest = MAX_RANK;

    for (unsigned i = 0; i < CTR_SLOWEST; i++) {
        int64_t rank = rank_of(list, load_relaxed(&list.keys[i]) & ~BUSY);

        if (rank < lowest)
            lowest = rank;
    }
    return lowest - 1;
}

/* Returns what the next span of the same second must pass. */
static int64_t add_to_table(struct ctr_layout_slowest *table, struct ctr_layout_span *span,
                            const char *note)
{
    uint64_t second = span->time / SECOND_NS;
    struct slow_list of_second = list_for(table, 0, second);

    /* Another CPU's row may have raised the bar since this one's was set. */
    if (span->duration > duration_to_pass(of_second)) {
        struct ctr_identity identity = ctr_identity();

        span->pid = identity.pid;
        span->tid = identity.tid;
        if (note)
            memcpy(span->note, note, ctr_fitting_length(note, CTR_MAX_NOTE));
        span->check = ctr_layout_span_check(span);
        add_to_list(of_second, span);
        add_to_list(list_for(table, CTR_SLOWEST_PERIODS, second / 60), span);
    }
    return duration_to_pass(of_second);
}

/* The timers' clock may be slow by 0.1%, so this errs by that much on the early side. */
static uint64_t ticks_to_next_second(int64_t time)
{
    int64_t left = SECOND_NS - time % SECOND_NS, ticks = INT64_C(1) << 24;

    return (left - left / 1000) * ticks / ctr_clock_nanoseconds(ticks);
}

struct ctr_layout_slowest *ctr_slowest_table(struct ctr_writer *writer,
                                             struct ctr_layout_histogram *shared)
{
    uint32_t *link = &shared->rows[ctr_layout_slowest_link(ctr_header_of(writer))];

    return ctr_allocate_once(writer, link, sizeof(struct ctr_layout_slowest));
}

void ctr_slowest_keep(struct ctr_rows *rows, struct ctr_layout_row *row, int64_t nanoseconds,
                      const char *note)
{
    int saved_errno = errno;
    uint64_t now = ctr_clock_ticks();
    struct ctr_layout_span span = {.time = ctr_system_time(CLOCK_REALTIME),
                                   .duration = nanoseconds};

    ctr_pin_arena();

    struct ctr_layout_slowest *table = ctr_slowest_table(ctr_own_writer, rows->shared);

    /*
     * With no room for a table, it asks again in the next second. The deadline is stored last, so
     * that a thread which was held up here leaves one that has passed.
     */
    store_relaxed(&row->slow_above, table ? add_to_table(table, &span, note) : INT64_MAX);
    publish(&row->slow_until, now + ticks_to_next_second(span.time));
    ctr_unpin_arena();
    errno = saved_errno;
}
