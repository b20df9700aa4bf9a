/* Reads any bytes as an arena, whole and by the sampler, and holds the two to the same result. */
#include "fuzz.h"

#include "common/format/json.h"
#include "format/layout.h"
#include "read/sampler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* An input of odd size goes on as a hole, as far as its header says. */
static int file_of(const uint8_t *data, size_t size)
{
    int fd = memfd_create("arena", MFD_CLOEXEC);
    struct ctr_layout_header header;

    require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    if (size % 2 && size > sizeof header) {
        memcpy(&header, data, sizeof header);
        require(header.used < size || !ftruncate(fd, header.used));
    }
    return fd;
}

static int check_limits(void *context, size_t index, const struct ctr_series *draft)
{
    require(index == (*(size_t *)context)++);
    require(*draft->name && strlen(draft->name) <= CTR_MAX_NAME);
    require(strlen(draft->help) <= CTR_MAX_HELP);
    return 0;
}

static void compare_slowest(struct ctr_arena *arena, size_t index, struct ctr_slowest read)
{
    struct ctr_held_slowest held;
    struct ctr_error error;

    require(!ctr_arena_slowest(arena, index, &(struct ctr_seen_spans){0}, &held, &error) &&
            held.list.count == read.count);
    for (size_t i = 0; i < read.count; i++) {
        require(held.spans[i].duration == read.spans[i].duration);
        require(i == 0 || read.spans[i].duration <= read.spans[i - 1].duration);
        require(strlen(held.spans[i].note) <= CTR_MAX_NOTE);
    }
}

static void compare_sampled(struct ctr_arena *arena, const struct ctr_snapshot *snapshot)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_distribution distribution;
    struct ctr_error error;
    ctr_value billionths;
    int64_t set_at;
    size_t count = 0;

    require(!ctr_arena_catalog(arena, check_limits, &count, &error));
    /* A snapshot lacks the levels that are absent from a relay's arena. */
    if (count > snapshot->series_count &&
        ctr_arena_lacks_level(arena, &(struct ctr_series){.kind = CTR_KIND_GAUGE},
                              &(struct ctr_reading){CTR_LAYOUT_ABSENT}))
        return;
    int64_t *values = calloc(count + 1, sizeof *values);

    require(values && count == snapshot->series_count && !ctr_arena_sample(arena, values, &error));
    for (size_t i = 0; i < count; i++) {
        const struct ctr_reading *reading = &snapshot->series[i].reading;

        if (reading->distribution)
            compare_slowest(arena, i, reading->distribution->slowest);
        if (reading->distribution)
            require(!ctr_arena_distribution(arena, i, &distribution, buckets, &error) &&
                    ctr_distribution_count(&distribution) == reading->value);
        else if (snapshot->series[i].is_value)
            require(!ctr_arena_value(arena, i, &billionths, &set_at, &error) &&
                    billionths == reading->value && set_at == reading->level->set_at);
        else
            require(values[i] == reading->value);
    }
    free(values);
}

static void print(const struct ctr_snapshot *snapshot)
{
    struct text text = {0};

    for (size_t position = 0; json_add_snapshot_piece(&text, snapshot, &position);)
        text_clear(&text);
    text_release(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ctr_snapshot snapshot = {0};
    struct ctr_arena *arena;
    struct ctr_error error;

    if (ctr_arena_adopt(file_of(data, size), "arena", &arena, &error))
        return 0;
    if (ctr_arena_read(arena, &(struct ctr_filter){.slowest = true}, &snapshot, &error)) {
        require(!snapshot.origins && !snapshot.series_count && !snapshot.mark_count);
    } else {
        compare_sampled(arena, &snapshot);
        print(&snapshot);
    }
    ctr_snapshot_release(&snapshot);
    ctr_arena_close(arena);
    return 0;
}
