/* Puts what a reader finds in another library's file into a snapshot, whole or not at all. */
#include "common/format/foreign/import.h"

#include "common/base/memory.h"
#include "format/name.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void import_begin(struct import *import, struct ctr_origin draft)
{
    const struct input *input = import->input;
    struct stat status;

    draft.path = input->path;
    draft.arena = basename(input->path);
    draft.size = (int64_t)input->size;
    draft.uid = fstat(input->fd, &status) ? CTR_UNKNOWN : (int64_t)status.st_uid;
    import->first_series = import->snapshot->series_count;
    import->origin = must(ctr_snapshot_add_origin(import->snapshot, &draft));
}

int import_series(struct import *import, struct ctr_series draft)
{
    char name[CTR_MAX_NAME + 1];

    if (import->snapshot->series_count - import->first_series == CTR_MAX_SERIES)
        return ctr_fail(import->error, EFBIG, "more than %d series", CTR_MAX_SERIES);
    if (!ctr_fold_name(name, draft.category, draft.title, NULL)) {
        import->origin->unpublished[CTR_REFUSED_LIMIT]++;
        return 0;
    }
    draft.name = name;
    draft.origin = import->origin;
    must(ctr_snapshot_add_series(import->snapshot, &draft));
    return 0;
}

static int compare_series(const void *a, const void *b)
{
    return ctr_series_compare(a, b);
}

/* Adds up the series that have the same name and labels. Returns how many are left. */
static size_t merge_duplicates(struct ctr_series *series, size_t count)
{
    size_t last = 0;

    qsort(series, count, sizeof(*series), compare_series);
    for (size_t i = 1; i < count; i++) {
        struct ctr_reading *total = &series[last].reading;

        if (ctr_series_compare(&series[last], &series[i]))
            series[++last] = series[i];
        else
            total->value = ctr_value_add(total->value, series[i].reading.value);
    }
    return last + 1;
}

int import_end(struct import *import, int result)
{
    struct ctr_snapshot *snapshot = import->snapshot;

    if (!import->origin)
        return result;
    if (result) {
        ctr_snapshot_retract(snapshot, import->origin);
        return result;
    }
    size_t count = snapshot->series_count - import->first_series;

    if (count)
        count = merge_duplicates(snapshot->series + import->first_series, count);
    snapshot->series_count = import->first_series + count;
    import->origin->series_count = (int64_t)count;
    must_succeed(ctr_snapshot_add_origin_losses(snapshot, import->origin));
    return 0;
}
