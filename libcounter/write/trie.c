/*
 * A hash trie of records, shared by processes that may be killed or stopped at any instruction.
 * A record or a branch is written whole and then linked by one compare-and-swap, so nobody waits
 * for anybody; the loser of a race wastes its room.
 */
#include "write/trie.h"

#include "write/allocator.h"

#define BRANCH_MASK ((1U << CTR_LAYOUT_BRANCH_BITS) - 1)

struct trie_search {
    struct ctr_layout_header *header;
    const struct ctr_key *key;
    uint32_t added;
    enum ctr_layout_reason reason;
};

struct ctr_layout_record *ctr_trie_record(uint32_t offset)
{
    struct ctr_layout_record *record = ctr_part_at(offset, sizeof *record);

    return record ? ctr_part_at(offset, sizeof *record + record->text_size) : NULL;
}

static struct ctr_layout_block *block_at(const struct ctr_layout_header *header, uint32_t offset)
{
    return ctr_part_at(offset, ctr_layout_block_size(header));
}

static uint32_t add_block(struct ctr_layout_header *header, uint32_t *link, uint32_t number)
{
    uint32_t offset = ctr_allocate(ctr_layout_block_size(header), CTR_LAYOUT_LINE);

    if (!offset)
        return follow(link);
    block_at(header, offset)->number = number;
    return publish_once(link, offset);
}

/* A block that had a free slot a moment ago. */
static uint32_t find_block(struct ctr_layout_header *header, enum ctr_layout_reason *reason)
{
    uint32_t offset = follow(&header->last_block);

    if (!offset && !(offset = follow(&header->first_block)))
        offset = add_block(header, &header->first_block, 0);
    for (struct ctr_layout_block *block; offset && (block = block_at(header, offset));) {
        uint32_t taken = load_relaxed(&block->taken), next = follow(&block->next);

        if (taken < CTR_LAYOUT_SLOTS) {
            if (block->number * CTR_LAYOUT_SLOTS + taken < CTR_MAX_SERIES)
                return offset;
            *reason = CTR_LAYOUT_PAST_LIMIT;
            break;
        }
        offset = next ? next : add_block(header, &block->next, block->number + 1);
        if (offset)
            publish(&header->last_block, offset);
    }
    return 0;
}

static bool take_slot(struct ctr_layout_header *header, struct ctr_layout_record *record,
                      enum ctr_layout_reason *reason)
{
    do {
        struct ctr_layout_block *block = block_at(header, record->block);
        uint32_t slot = add_relaxed(&block->taken, 1);

        record->slot = slot;
        if (slot < CTR_LAYOUT_SLOTS && block->number * CTR_LAYOUT_SLOTS + slot < CTR_MAX_SERIES)
            return true;
    } while ((record->block = find_block(header, reason)));
    return false;
}

static uint32_t add_histogram(const struct ctr_layout_header *header)
{
    size_t size = ctr_trie_histogram_size(header);
    uint32_t offset = ctr_allocate(size, CTR_LAYOUT_LINE);

    if (offset)
        ctr_trie_empty_histogram(ctr_part_at(offset, size));
    return offset;
}

/* The block comes first, so that definitions past the limit take no room. */
static uint32_t add_record(struct ctr_layout_header *header, const struct ctr_key *key,
                           enum ctr_layout_reason *reason)
{
    size_t size = sizeof(struct ctr_layout_record) + key->text_size;
    uint32_t block = find_block(header, reason), histogram = 0;

    if (!block || (key->kind >= CTR_LAYOUT_HISTOGRAM && !(histogram = add_histogram(header))))
        return 0;

    uint32_t offset = ctr_allocate(size, _Alignof(struct ctr_layout_record));

    if (!offset)
        return 0;

    struct ctr_layout_record *record = ctr_part_at(offset, size);

    *record = (struct ctr_layout_record){
        .block = block,
        .kind = key->kind,
        .label_count = key->label_count,
        .histogram = histogram,
        .text_size = key->text_size,
    };
    ctr_key_write(key, record->text);
    return take_slot(header, record, reason) ? offset : 0;
}

/* The record that this definition has made and not yet linked. */
static struct ctr_layout_record *own_record(struct trie_search *search)
{
    if (!search->added)
        search->added = add_record(search->header, search->key, &search->reason);
    return search->added ? ctr_trie_record(search->added) : NULL;
}

/* Puts a branch in a record's parts, with the record under it. To lose the race is no failure. */
static bool split(uint32_t *link, uint32_t record, uint32_t hash_left)
{
    uint32_t offset = ctr_allocate(sizeof(struct ctr_layout_branch), sizeof(uint32_t));

    if (!offset)
        return false;

    struct ctr_layout_branch *branch = ctr_part_at(offset, sizeof *branch);

    branch->links[hash_left & BRANCH_MASK] = branch->replaced = record;
    compare_and_swap(link, &record, offset + CTR_LAYOUT_BRANCH);
    return true;
}

/* Follows branches to a link that leads to a record or nowhere, and gives its value in found. */
static uint32_t *descend(uint32_t *link, uint32_t hash, unsigned *shift, uint32_t *found)
{
    for (; (*found = follow(link)) & CTR_LAYOUT_BRANCH; *shift += CTR_LAYOUT_BRANCH_BITS) {
        struct ctr_layout_branch *branch = ctr_part_at(*found - CTR_LAYOUT_BRANCH, sizeof *branch);

        if (!branch)
            return NULL;
        link = &branch->links[hash >> *shift & BRANCH_MASK];
    }
    return link;
}

static uint32_t find_in_trie(struct trie_search *search, uint32_t *link, uint32_t hash,
                             bool (*matches)(const struct ctr_key *,
                                             const struct ctr_layout_record *))
{
    uint32_t offset;

    for (unsigned shift = 0; (link = descend(link, hash, &shift, &offset));) {
        struct ctr_layout_record *record = offset ? ctr_trie_record(offset) : NULL, *own;

        if (record && record->hash == hash) {
            if (matches(search->key, record))
                return offset;
            link = &record->same_hash;
            continue;
        }
        if ((offset && !record) || !(own = own_record(search)) ||
            (record && !split(link, offset, record->hash >> shift)))
            break;
        own->hash = hash;
        if (!record && compare_and_swap(link, &offset, search->added))
            return search->added;
    }
    return 0;
}

/* The first series of a name settles its kind, and holds the trie of those with other labels. */
static uint32_t find_or_add(struct trie_search *search)
{
    const struct ctr_key *key = search->key;
    uint32_t offset = find_in_trie(search, &search->header->root, key->name_hash, ctr_key_has_name);
    struct ctr_layout_record *first = offset ? ctr_trie_record(offset) : NULL;

    if (!first || offset == search->added)
        return offset;
    if (first->kind != key->kind) {
        search->reason = CTR_LAYOUT_KIND_CLASH;
        return 0;
    }
    if (ctr_key_has_name_and_labels(key, first))
        return offset;
    return find_in_trie(search, &first->same_name, key->hash, ctr_key_has_name_and_labels);
}

/* Whoever finds a record does this, in case the one who linked it got no further. */
static void list(struct ctr_layout_header *header, const struct ctr_series_parts *parts)
{
    if (follow(&parts->record->listed))
        return;
    publish(&parts->block->records[parts->record->slot], parts->offset);
    publish_add(&header->generation, 1);
    publish(&parts->record->listed, 1);
}

/* Once the table is full, every refusal of a series that is not in it counts. */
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

static void refuse(struct ctr_layout_header *header, const struct ctr_key *key, uint32_t kind,
                   enum ctr_layout_reason reason)
{
    if (!is_first_refusal(header, key->hash + kind * UINT64_C(0x9e3779b97f4a7c15)) ||
        load_relaxed(&header->unpublished[reason]) >= INT32_MAX)
        return;
    if (!add_relaxed(&header->unpublished[reason], 1))
        publish(&header->unpublished_name[reason], ctr_allocate_string(key->name));
}

bool ctr_trie_define(const struct ctr_definition *definition, const char *const *labels,
                     struct ctr_series_parts *parts)
{
    struct ctr_layout_header *header = ctr_own_header();
    struct ctr_key key;
    struct trie_search search = {.header = header, .key = &key};

    if (ctr_key_make(&key, definition, labels, &search.reason)) {
        search.reason = CTR_LAYOUT_NO_ROOM;
        if ((parts->offset = find_or_add(&search)) &&
            (parts->record = ctr_trie_record(parts->offset)) &&
            (parts->block = block_at(header, parts->record->block))) {
            list(header, parts);
            return true;
        }
    }
    refuse(header, &key, definition->kind, search.reason);
    return false;
}
