/* Reads the counters of libdazzle, and of EggCounter before it. */
#include "common/format/foreign/per_cpu.h"

#include <errno.h>
#include <string.h>

#define MAGIC 0x71167125

/* Groups follow from first_row on: eight descriptors, and then a row for each CPU. */
struct dazzle_header {
    uint32_t magic, size, cpus, first_row, count;
};

struct dazzle_descriptor {
    unsigned row : 29, slot : 3;
    char category[20], name[32], description[72];
};

_Static_assert(sizeof(struct dazzle_descriptor) == 128, "libdazzle's layout");

static bool recognise(const struct input *input)
{
    return input->size >= sizeof(uint32_t) &&
           !memcmp(input->bytes, &(uint32_t){MAGIC}, sizeof(uint32_t));
}

static uint64_t descriptor_offset(const struct dazzle_header *header, uint32_t index)
{
    uint64_t group_size =
        ROW_SLOTS * sizeof(struct dazzle_descriptor) + (uint64_t)header->cpus * ROW_SIZE;

    return (uint64_t)header->first_row * ROW_SIZE + index / ROW_SLOTS * group_size +
           index % ROW_SLOTS * sizeof(struct dazzle_descriptor);
}

/* libdazzle registers more counters than its file has room for: those are unpublished. */
static int read_counters(struct import *import, const struct dazzle_header *header)
{
    const struct input *input = import->input;
    uint32_t index = 0;
    int result = 0;

    for (; index < header->count && !result; index++) {
        uint64_t offset = descriptor_offset(header, index);
        struct dazzle_descriptor counter;
        /* Nothing says which values only rise, and many count instances. */
        struct ctr_series series = {.kind = CTR_KIND_GAUGE};

        if (!input_holds(input, offset, sizeof(counter)))
            break;
        memcpy(&counter, input->bytes + offset, sizeof(counter));
        series.category = TERMINATED(counter.category);
        series.title = TERMINATED(counter.name);
        series.help = TERMINATED(counter.description);
        if (per_cpu_sum(import, (uint64_t)counter.row * ROW_SIZE, counter.slot,
                        &series.reading.value))
            result = import_series(import, series);
        else
            import->origin->unpublished[CTR_REFUSED_ROOM]++;
    }
    import->origin->unpublished[CTR_REFUSED_ROOM] += header->count - index;
    return result;
}

static int read_dazzle(const struct input *input, struct ctr_snapshot *snapshot,
                       struct ctr_error *error)
{
    struct import import = {input, snapshot, error};
    struct dazzle_header header;

    if (input->size < sizeof(header))
        return ctr_fail(error, EBADMSG, "libdazzle's header is cut short");
    memcpy(&header, input->bytes, sizeof(header));
    int result = per_cpu_begin(&import, "libdazzle", "libdazzle", header.size, header.cpus);

    if (!result)
        result = read_counters(&import, &header);
    return import_end(&import, result);
}

const struct input_format dazzle_format = {recognise, read_dazzle};
