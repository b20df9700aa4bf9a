/* Checks a file of per-CPU rows, and adds up its rows. */
#include "common/format/foreign/per_cpu.h"

#include "common/format/foreign/process.h"

#include <errno.h>
#include <string.h>

int per_cpu_begin(struct import *import, const char *source, const char *library, uint32_t size,
                  uint32_t cpus)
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
    return import_begin(import, origin);
}

bool input_holds(const struct input *input, uint64_t offset, uint64_t size)
{
    return offset <= input->size && size <= input->size - offset;
}

bool per_cpu_sum(const struct import *import, uint64_t offset, uint32_t slot, ctr_value *value)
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
