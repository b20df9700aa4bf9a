/* Reads any bytes as a file. What is accepted must survive being merged, printed and read again. */
#include "fuzz.h"

#include "common/format/input/input.h"
#include "common/format/json.h"
#include "snapshot/merge.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void write_and_read(const struct ctr_snapshot *snapshot)
{
    struct ctr_snapshot again = {0};
    struct ctr_error error;
    struct text text = {0};

    for (size_t position = 0; json_add_snapshot_piece(&text, snapshot, &position);)
        continue;
    struct input input = {"-", text.data, text.length, -1};

    if (json_format.read(&input, &again, &error) || again.series_count != snapshot->series_count)
        abort();
    for (size_t i = 0; i < again.series_count; i++)
        if (again.series[i].reading.value != snapshot->series[i].reading.value ||
            again.series[i].is_value != snapshot->series[i].is_value)
            abort();
    ctr_snapshot_release(&again);
    text_release(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ctr_snapshot snapshot = {0};
    struct ctr_error error;
    int fd = memfd_create("input", MFD_CLOEXEC);
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    if (!input_read(path, NULL, false, &snapshot, &error)) {
        if (ctr_snapshot_merge(&snapshot, CTR_BY_PROGRAM))
            abort();
        write_and_read(&snapshot);
    } else if (snapshot.origins || snapshot.series_count || snapshot.mark_count ||
               snapshot.warnings || snapshot.loss_count) {
        abort();
    }
    ctr_snapshot_release(&snapshot);
    close(fd);
    return 0;
}
