/* Reads the counters of the MongoDB C driver. */
#include "common/format/foreign/per_cpu.h"

#include <errno.h>
#include <string.h>

struct mongoc_header {
    uint32_t size, cpus, count, descriptors, values;
    uint32_t padding[11];
};

struct mongoc_descriptor {
    uint32_t row, slot;
    char category[24], name[32], description[64];
};

_Static_assert(sizeof(struct mongoc_header) == 64 && sizeof(struct mongoc_descriptor) == 128,
               "mongoc's layout");

/* There is no magic number, so the header has to agree with itself. */
static bool recognise(const struct input *input)
{
    struct mongoc_header header;

    if (input->size < sizeof(header))
        return false;
    memcpy(&header, input->bytes, sizeof(header));
    return header.cpus && header.descriptors == sizeof(header) &&
           header.values >=
               sizeof(header) + (uint64_t)header.count * sizeof(struct mongoc_descriptor) &&
           header.values % ROW_SIZE == 0;
}

static int read_counter(struct import *import, const struct mongoc_header *header, size_t index)
{
    struct mongoc_descriptor counter;
    struct ctr_series series = {0};

    memcpy(&counter, import->input->bytes + header->descriptors + index * sizeof(counter),
           sizeof(counter));
    series.category = TERMINATED(counter.category);
    series.title = TERMINATED(counter.name);
    series.help = TERMINATED(counter.description);
    /* The file has no kinds. These are the ones that the driver also decrements. */
    series.kind = strcmp(series.title, "Active") ? CTR_KIND_COUNTER : CTR_KIND_GAUGE;
    if (!per_cpu_sum(import, counter.row, counter.slot, &series.reading.value))
        return ctr_fail(import->error, EBADMSG, "damaged: counter %zu lies outside the file",
                        index + 1);
    return import_series(import, series);
}

static int read_mongoc(const struct input *input, struct ctr_snapshot *snapshot,
                       struct ctr_error *error)
{
    struct import import = {input, snapshot, error};
    struct mongoc_header header;

    memcpy(&header, input->bytes, sizeof(header));
    int result = per_cpu_begin(&import, "mongoc", "the MongoDB C driver", header.size, header.cpus);

    if (!result && !input_holds(input, header.values, (uint64_t)header.count * header.cpus * 8))
        result = ctr_fail(error, EBADMSG, "damaged: %u counters do not fit", header.count);
    for (size_t i = 0; i < header.count && !result; i++)
        result = read_counter(&import, &header, i);
    return import_end(&import, result);
}

const struct input_format mongoc_format = {recognise, read_mongoc};
