/* Reads the counters of the MongoDB C driver. */
#include "common/format/foreign/import.h"
#include "common/format/foreign/process.h"
#include "common/format/foreign/rows.h"

#include <errno.h>

struct header {
    uint32_t size, cpus, count, descriptors, values;
    uint32_t padding[11];
};

struct descriptor {
    uint32_t row, slot;
    char category[24], name[32], description[64];
};

_Static_assert(sizeof(struct header) == 64 && sizeof(struct descriptor) == 128, "mongoc's layout");

/* There is no magic number, so the header has to agree with itself. */
static bool recognise(const struct input *input)
{
    struct header header;

    if (input->size < sizeof(header))
        return false;
    memcpy(&header, input->bytes, sizeof(header));
    return header.cpus && header.descriptors == sizeof(header) &&
           header.values >= sizeof(header) + (uint64_t)header.count * sizeof(struct descriptor) &&
           header.values % ROW_SIZE == 0;
}

static int check_header(const struct input *input, const struct header *header,
                        struct ctr_error *error)
{
    if (!header->size)
        return ctr_fail(error, EAGAIN, "the MongoDB C driver has not finished making it");
    if (header->size > input->size)
        return ctr_fail(error, EBADMSG, "cut short: %zu bytes of %u", input->size, header->size);
    if (header->cpus > CTR_MAX_STRIPES)
        return ctr_fail(error, EBADMSG, "damaged: it claims %u CPUs", header->cpus);
    if (!input_holds(input, header->values, (uint64_t)header->count * header->cpus * 8))
        return ctr_fail(error, EBADMSG, "damaged: %u counters do not fit", header->count);
    return 0;
}

static int read_counter(struct import *import, const struct header *header, size_t index)
{
    struct descriptor counter;
    struct ctr_series series = {0};

    memcpy(&counter, import->input->bytes + header->descriptors + index * sizeof(counter),
           sizeof(counter));
    series.category = TERMINATED(counter.category);
    series.title = TERMINATED(counter.name);
    series.help = TERMINATED(counter.description);
    /* The file has no kinds. These are the ones that the driver also decrements. */
    series.kind = strcmp(series.title, "Active") ? CTR_KIND_COUNTER : CTR_KIND_GAUGE;
    if (!sum_rows(import->input, counter.row, counter.slot, header->cpus, &series.reading.value))
        return ctr_fail(import->error, EBADMSG, "damaged: counter %zu lies outside the file",
                        index + 1);
    return import_series(import, series);
}

static int read_mongoc(const struct input *input, struct ctr_snapshot *snapshot,
                       struct ctr_error *error)
{
    struct import import = {input, snapshot, error};
    struct header header;
    char program[PROGRAM_SIZE];

    memcpy(&header, input->bytes, sizeof(header));
    int result = check_header(input, &header, error);

    if (result)
        return result;
    struct ctr_origin origin = process_origin(input, "mongoc");

    process_name(&origin, program);
    origin.stripes = header.cpus;
    result = import_begin(&import, origin);
    for (size_t i = 0; i < header.count && !result; i++)
        result = read_counter(&import, &header, i);
    return import_end(&import, result);
}

const struct input_format mongoc_format = {recognise, read_mongoc};
