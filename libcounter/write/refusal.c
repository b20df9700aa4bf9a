/* Counts refused series, each once for as long as the header has room to remember it. */
#include "write/refusal.h"

#include "write/allocator.h"

/* Once the table is full, every refusal of a series that is not in it is taken for a first. */
static bool is_first_refusal(struct ctr_layout_header *header, uint64_t hash)
{
    uint32_t tag = (uint32_t)(hash >> 32) | 1;

    for (unsigned i = 0; i < CTR_LAYOUT_REFUSED; i++) {
        uint32_t *entry = &header->refused[(hash + i) % CTR_LAYOUT_REFUSED];
        uint32_t seen = load_relaxed(entry);

        if (!seen && compare_and_swap(entry, &seen, tag))
            return true;
        if (seen == tag)
            return false;
    }
    return true;
}

void ctr_note_refusal(struct ctr_writer *writer, const struct ctr_key *key,
                      enum ctr_layout_reason reason)
{
    struct ctr_layout_header *header = ctr_header_of(writer);

    if (!is_first_refusal(header, ctr_hash_mix(key->hash, key->kind)) ||
        load_relaxed(&header->unpublished[reason]) >= INT32_MAX)
        return;
    if (add_relaxed(&header->unpublished[reason], 1) == 0)
        publish(&header->unpublished_name[reason], ctr_allocate_string(writer, key->name));
}
