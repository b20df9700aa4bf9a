/* Gives any bytes to each reader of another library's files that takes them for its own. */
#include "fuzz.h"

#include "common/base/memory.h"
#include "common/format/input/input.h"
#include "snapshot/merge.h"

#include <stdlib.h>
#include <string.h>

static void check(bool holds)
{
    if (!holds)
        abort();
}

/* A failure leaves nothing and says why. A success leaves one origin, and no series twice. */
static void try_format(const struct input_format *format, const struct input *input)
{
    struct ctr_snapshot snapshot = {0};
    struct ctr_error error = {""};

    if (!format->recognise(input))
        return;
    if (format->read(input, &snapshot, &error))
        check(*error.text && !snapshot.origins && !snapshot.series_count);
    else
        check(snapshot.origins && *snapshot.origins->program &&
              snapshot.origins->series_count == (int64_t)snapshot.series_count);
    for (size_t i = 1; i < snapshot.series_count; i++)
        check(ctr_series_compare(&snapshot.series[i - 1], &snapshot.series[i]) < 0);
    ctr_snapshot_release(&snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = memcpy(allocate(size + 1, 1), data, size);
    struct input input = {"input.ticky", bytes, size, -1};

    try_format(&dazzle_format, &input);
    try_format(&mongoc_format, &input);
    try_format(&jvm_format, &input);
    try_format(&ticky_format, &input);
    free(bytes);
    return 0;
}
