/* Copies and borrows snapshots. */
#include "snapshot/copy.h"

#include <errno.h>
#include <stdlib.h>

/* Walks a snapshot's origins and their copies in step. */
struct origin_pairs {
    const struct ctr_origin *first_original, *first_copy;
    const struct ctr_origin *original, *copy;
};

/* The search goes on from the last pair found, so it takes a step at most in a sorted snapshot. */
static const struct ctr_origin *copy_of(struct origin_pairs *pairs, const struct ctr_origin *origin)
{
    while (pairs->original != origin) {
        bool at_end = !pairs->original || !pairs->original->next;

        pairs->original = at_end ? pairs->first_original : pairs->original->next;
        pairs->copy = at_end ? pairs->first_copy : pairs->copy->next;
    }
    return pairs->copy;
}

static int copy_origins_and_marks(struct ctr_snapshot *to, const struct ctr_snapshot *from,
                                  struct origin_pairs *pairs)
{
    *pairs = (struct origin_pairs){.first_original = from->origins};
    ctr_each_origin(origin, from) {
        const struct ctr_origin *copy = ctr_snapshot_add_origin(to, origin);

        if (!copy)
            return -ENOMEM;
        if (!pairs->first_copy)
            pairs->first_copy = copy;
    }
    for (size_t i = 0; i < from->mark_count; i++) {
        struct ctr_mark_entry mark = from->marks[i];

        mark.origin = copy_of(pairs, mark.origin);
        if (!ctr_snapshot_add_mark(to, &mark))
            return -ENOMEM;
    }
    return 0;
}

static struct ctr_series draft_of(const struct ctr_series *series, struct origin_pairs *pairs)
{
    struct ctr_series draft = *series;

    draft.origin = copy_of(pairs, series->origin);
    draft.run_count = 0;
    return draft;
}

int ctr_snapshot_copy(struct ctr_snapshot *copy, const struct ctr_snapshot *original,
                      bool (*wanted)(const struct ctr_series *series))
{
    struct origin_pairs pairs;

    if (copy_origins_and_marks(copy, original, &pairs))
        return -ENOMEM;
    ctr_each_series(series, original) {
        if (!wanted(series))
            continue;
        struct ctr_series draft = draft_of(series, &pairs);

        if (!ctr_snapshot_add_series(copy, &draft))
            return -ENOMEM;
    }
    return 0;
}

int ctr_snapshot_borrow(struct ctr_snapshot *borrower, const struct ctr_snapshot *lender)
{
    size_t needed = borrower->series_count + lender->series_count;
    struct origin_pairs pairs;

    if (copy_origins_and_marks(borrower, lender, &pairs))
        return -ENOMEM;
    if (needed > borrower->series_capacity) {
        struct ctr_series *all = realloc(borrower->series, needed * sizeof(*all));

        if (!all)
            return -ENOMEM;
        borrower->series = all;
        borrower->series_capacity = needed;
    }
    for (size_t i = 0; i < lender->series_count; i++)
        borrower->series[borrower->series_count++] = draft_of(&lender->series[i], &pairs);
    return 0;
}

int ctr_snapshot_copy_warnings(struct ctr_snapshot *copy, const struct ctr_snapshot *original)
{
    for (const struct ctr_warning *each = original->warnings; each; each = each->next)
        if (ctr_snapshot_warn(copy, "%s", each->text))
            return -ENOMEM;
    return ctr_snapshot_copy_losses(copy, original);
}
