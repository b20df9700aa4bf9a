/* Makes an answer from two readings, and filters and groups it. */
#include "common/request/answer.h"

#include "common/base/memory.h"
#include "common/request/losses.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <stdlib.h>
#include <string.h>

bool is_gauge(const struct ctr_series *series)
{
    return series->kind == CTR_KIND_GAUGE;
}

struct ctr_snapshot *answer_part(const struct answer *answer, enum answer_part part)
{
    const struct ctr_snapshot *parts[] = {&answer->present, &answer->increase, &answer->start,
                                          &answer->marks, &answer->absent};

    return (struct ctr_snapshot *)parts[part];
}

struct ctr_snapshot *answer_values(const struct answer *answer)
{
    return answer_part(answer, answer->windowed ? ANSWER_INCREASE : ANSWER_PRESENT);
}

static void borrow(struct ctr_snapshot *part, const struct ctr_snapshot *reading)
{
    must_succeed(ctr_snapshot_borrow(part, reading));
    must_succeed(ctr_snapshot_copy_warnings(part, reading));
    part->time = reading->time;
}

void answer_between(struct answer *answer, struct ctr_snapshot *before,
                    const struct ctr_snapshot *after, int64_t elapsed)
{
    borrow(&answer->present, after);
    answer->coverage =
        (struct coverage){elapsed ? before->time : after->time, after->time, elapsed};
    if (!elapsed)
        return;
    borrow(&answer->increase, after);
    must_succeed(ctr_snapshot_subtract(&answer->increase, before));
    answer->increase.since = before->time;
    answer->increase.window = elapsed;
    must_succeed(ctr_snapshot_copy(&answer->start, before, is_gauge));
}

void answer_take_range(struct answer *answer, struct answer *other)
{
    struct ctr_snapshot present = answer->present;

    answer->present = other->present;
    other->present = present;
    answer_release(answer);
    *answer = *other;
    *other = (struct answer){0};
}

void answer_filter(struct answer *answer, const struct request *request)
{
    for (enum answer_part part = 0; part < ANSWER_PARTS; part++) {
        ctr_snapshot_filter(answer_part(answer, part), &request->filter);
        ctr_snapshot_sort(answer_part(answer, part));
    }
}

/* The origins must be sorted. */
static bool has_namesakes(const struct ctr_snapshot *snapshot)
{
    ctr_each_origin(origin, snapshot)
        if (origin->next && !strcmp(origin->program, origin->next->program))
            return true;
    return false;
}

void answer_group(struct answer *answer, const struct request *request)
{
    for (enum answer_part part = 0; part < ANSWER_PARTS; part++) {
        /* A history's steps come merged by program and user, which is mostly all there is to do. */
        if (request->by_program && (!answer->is_step || has_namesakes(answer_part(answer, part))))
            must_succeed(ctr_snapshot_merge(answer_part(answer, part), CTR_BY_PROGRAM));
        drop_unused_overflows(answer_part(answer, part));
    }
}

void answer_release(struct answer *answer)
{
    for (enum answer_part part = 0; part < ALL_ANSWER_PARTS; part++)
        ctr_snapshot_release(answer_part(answer, part));
    each_pointer(earlier, answer->earlier)
        answer_release(earlier);
    free(answer->earlier.items);
    free(answer->unmatched.items);
    *answer = (struct answer){0};
}
