/*
 * Reads the counters of libdazzle, of EggCounter before it, and of the MongoDB C driver. In all of
 * them counters come in groups of eight, and a group has a row of eight 64-bit values for each CPU.
 */
#include "common/format/foreign/import.h"
#include "common/format/foreign/process.h"

#include <errno.h>
#include <string.h>

#define ROW_SIZE 64
#define ROW_SLOTS 8

/* Ends the text in an array, whatever it holds. */
#define TERMINATED(array) ((array)[sizeof(array) - 1] = '\0', (array))

/*
 * Checks the size and the CPUs that a header claims, and adds the file's origin. source is the
 * library's name in the origin, and library its name in a message.
 */
static int per_cpu_begin(struct import *import, const char *source, const char *library,
                         uint32_t size, uint32_t cpus)
{
    const struct input *input = import->input;
    char program[PROGRAM_SIZE];

    if (!size)
        return ctr_fail(import->error, EAGAIN, "%s has not finished making it", library);
    if (size > input->size)
        return ctr_fail(import->error, EBADMSG, "cut short: %zu bytes of %u", input->size, size);
    if (!cpus || cpus > CTR_MAX_STRIPES)
        return ctr_fail(import->error, EBADMSG, "damaged: it claims %u CPUs", cpus);
    struct ctr_origin origin = process_origin(input, source);

    process_name(&origin, program);
    origin.stripes = cpus;
    import_begin(import, origin);
    return 0;
}

static bool input_holds(const struct input *input, uint64_t offset, uint64_t size)
{
    return offset <= input->size && size <= input->size - offset;
}

/* Adds up a slot of the rows from offset on, wrapping as the writer does. False if outside. */
static bool per_cpu_sum(const struct import *import, uint64_t offset, uint32_t slot,
                        ctr_value *value)
{
    uint64_t cpus = import->origin->stripes, sum = 0, part;

    if (slot >= ROW_SLOTS || !input_holds(import->input, offset, cpus * ROW_SIZE))
        return false;
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        memcpy(&part, import->input->bytes + offset + cpu * ROW_SIZE + slot * sizeof(part),
               sizeof(part));
        sum += part;
    }
    *value = (int64_t)sum;
    return true;
}

#define DAZZLE_MAGIC 0x71167125

/* Groups follow from first_row on: eight descriptors, and then a row for each CPU. */
struct dazzle_header {
    uint32_t magic, size, cpus, first_row, count;
};

struct dazzle_descriptor {
    unsigned row : 29, slot : 3;
    char category[20], name[32], description[72];
};

_Static_assert(sizeof(struct dazzle_descriptor) == 128, "libdazzle's layout");

static bool recognise_dazzle(const struct input *input)
{
    return input->size >= sizeof(uint32_t) &&
           !memcmp(input->bytes, &(uint32_t){DAZZLE_MAGIC}, sizeof(uint32_t));
}

static uint64_t descriptor_offset(const struct dazzle_header *header, uint32_t index)
{
    uint64_t group_size =
        ROW_SLOTS * sizeof(struct dazzle_descriptor) + (uint64_t)header->cpus * ROW_SIZE;

    return (uint64_t)header->first_row * ROW_SIZE + index / ROW_SLOTS * group_size +
           index % ROW_SLOTS * sizeof(struct dazzle_descriptor);
}

/* libdazzle registers more counters than its file has room for: those are unpublished. */
static int read_dazzle_counters(struct import *import, const struct dazzle_header *header)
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
        result = read_dazzle_counters(&import, &header);
    return import_end(&import, result);
}

const struct input_format dazzle_format = {recognise_dazzle, read_dazzle};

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
static bool recognise_mongoc(const struct input *input)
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

static int read_mongoc_counter(struct import *import, const struct mongoc_header *header,
                               size_t index)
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
        result = read_mongoc_counter(&import, &header, i);
    return import_end(&import, result);
}

const struct input_format mongoc_format = {recognise_mongoc, read_mongoc};
