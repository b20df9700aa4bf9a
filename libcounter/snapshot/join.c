/* A merge join of two snapshots. */
#include "snapshot/join.h"

static struct ctr_series *series_at(const struct ctr_snapshot *snapshot, size_t index)
{
    return index < snapshot->series_count ? &snapshot->series[index] : NULL;
}

bool ctr_join_next(struct ctr_join *join)
{
    join->left = series_at(join->left_snapshot, join->next_left);
    join->right = series_at(join->right_snapshot, join->next_right);
    if (join->left && join->right) {
        int order = join->compare(join->left, join->right);

        if (order < 0)
            join->right = NULL;
        if (order > 0)
            join->left = NULL;
    }
    if (join->left)
        join->next_left++;
    if (join->right)
        join->next_right++;
    return join->left || join->right;
}
