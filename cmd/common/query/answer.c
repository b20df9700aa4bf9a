/* Makes an answer from two readings, and filters and groups it. */
#include "common/query/answer.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

bool is_gauge(const struct ctr_series *series)
{
    return series->kind == CTR_KIND_GAUGE;
}

struct ctr_snapshot *answer_values(const struct answer *answer)
{
    return (struct ctr_snapshot *)(answer->windowed ? &answer->increase : &answer->present);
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
    if (!elapsed)
        return;
    borrow(&answer->increase, after);
    must_succeed(ctr_snapshot_subtract(&answer->increase, before));
    answer->increase.since = before->time;
    answer->increase.window = elapsed;
    must_succeed(ctr_snapshot_copy(&answer->start, before, is_gauge));
}

void answer_filter(struct answer *answer, const struct request *request)
{
    struct ctr_snapshot *parts[] = {&answer->present, &answer->increase, &answer->start};

    for (size_t i = 0; i < LENGTH(parts); i++) {
        ctr_snapshot_filter(parts[i], &request->filter);
        ctr_snapshot_sort(parts[i]);
    }
}

void answer_group(struct answer *answer, const struct request *request)
{
    struct ctr_snapshot *parts[] = {&answer->present, &answer->increase, &answer->start};

    for (size_t i = 0; request->by_program && i < LENGTH(parts); i++)
        must_succeed(ctr_snapshot_merge(parts[i], CTR_BY_PROGRAM));
}

void answer_release(struct answer *answer)
{
    ctr_snapshot_release(&answer->present);
    ctr_snapshot_release(&answer->increase);
    ctr_snapshot_release(&answer->start);
    *answer = (struct answer){0};
}
