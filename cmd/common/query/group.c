/* Adds up a selector's matches in each part of an answer. */
#include "common/query/group.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/merge.h"

#include <errno.h>

int row_of_selector(struct row *row, struct answer *answer, const struct ctr_selector *selector,
                    bool several_names, struct ctr_error *error)
{
    const struct ctr_snapshot *parts[] = {&answer->present, &answer->increase, &answer->start};
    struct ctr_pool *pool = &answer->present.pool;
    struct ctr_series *sums = must(ctr_pool_alloc(pool, LENGTH(parts) * sizeof(*sums)));
    struct ctr_error cause;

    for (size_t i = 0; i < LENGTH(parts); i++) {
        int result = ctr_snapshot_total(parts[i], selector, several_names, pool, &sums[i], &cause);

        if (result && result != -ENOENT)
            return ctr_fail(error, -result, "'%s': %s", selector->text, cause.text);
    }
    /* The start is there even if nothing matched then: a gauge that is new has risen from zero. */
    *row = (struct row){answer, .statistic = selector->statistic, .start = &sums[2].reading};
    if (sums[1].name) {
        row->series = &sums[1];
        row->increase = &sums[1].reading;
    }
    if (sums[0].name) {
        row->series = &sums[0];
        row->present = &sums[0].reading;
    }
    return 0;
}
