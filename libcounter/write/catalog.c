/*
 * A hash trie of records, shared by processes that may be killed or stopped at any instruction.
 * A record is written whole and then linked by one compare-and-swap, so nobody waits for anybody;
 * the loser of a race wastes its room.
 */
#include "write/catalog.h"

#include "write/room.h"

struct ctr_layout_record *ctr_catalog_record(uint32_t offset)
{
    struct ctr_layout_record *record = ctr_room_at(offset, sizeof *record);

    return record ? ctr_room_at(offset, sizeof *record + record->text_size) : NULL;
}

static struct ctr_layout_block *block_at(const struct ctr_layout_header *header, uint32_t offset)
{
    return ctr_room_at(offset, ctr_layout_block_size(header));
}

static uint32_t add_block(struct ctr_layout_header *header, uint32_t *link, uint32_t number)
{
    uint32_t offset = ctr_room_take(ctr_layout_block_size(header), CTR_LAYOUT_LINE);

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
    size_t size = ctr_catalog_histogram_size(header);
    uint32_t offset = ctr_room_take(size, CTR_LAYOUT_LINE);

    if (offset)
        ctr_catalog_empty_histogram(ctr_room_at(offset, size));
    return offset;
}

/* Half of each hash, so that a walk seldom compares text in vain. */
static uint32_t short_hash(const struct ctr_key *key)
{
    return (uint32_t)(key->name_hash >> 48) << 16 | (uint32_t)(key->hash >> 48);
}

/* The block comes first, so that definitions past the limit take no room. */
static uint32_t add_record(struct ctr_layout_header *header, const struct ctr_key *key,
                           enum ctr_layout_reason *reason)
{
    size_t size = sizeof(struct ctr_layout_record) + key->text_size;
    uint32_t block = find_block(header, reason), histogram = 0;

    if (!block || (key->kind >= CTR_LAYOUT_HISTOGRAM && !(histogram = add_histogram(header))))
        return 0;

    uint32_t offset = ctr_room_take(size, _Alignof(struct ctr_layout_record));

    if (!offset)
        return 0;

    struct ctr_layout_record *record = ctr_room_at(offset, size);

    *record = (struct ctr_layout_record){
        .hash = short_hash(key),
        .block = block,
        .kind = key->kind,
        .label_count = key->label_count,
        .histogram = histogram,
        .text_size = key->text_size,
    };
    ctr_key_write(key, record->text);
    return take_slot(header, record, reason) ? offset : 0;
}

static bool is_match(const struct ctr_layout_record *record, const struct ctr_key *key)
{
    return record->hash == short_hash(key) && record->label_count == key->label_count &&
           ctr_key_has_name_and_labels(key, record->text);
}

/*
 * The name's hash leads to the first series of that name, which settles the name's kind. From
 * there on, the hash with the labels leads.
 */
static uint32_t find_or_add(struct ctr_layout_header *header, const struct ctr_key *key,
                            enum ctr_layout_reason *reason)
{
    uint32_t *link = &header->root, added = 0;
    uint64_t path = key->name_hash;
    bool met_name = false;

    for (;; path = path >> 2 | path << 62) {
        uint32_t offset = follow(link);

        if (!offset) {
            if (!added && !(added = add_record(header, key, reason)))
                return 0;
            if ((offset = publish_once(link, added)) == added)
                return added;
        }

        struct ctr_layout_record *record = ctr_catalog_record(offset);

        if (!record)
            return 0;
        if (!met_name && record->hash >> 16 == short_hash(key) >> 16 &&
            ctr_key_has_name(key, record->text)) {
            if (record->kind != key->kind) {
                *reason = CTR_LAYOUT_KIND_CLASH;
                return 0;
            }
            met_name = true;
            path = key->hash;
        }
        if (met_name && is_match(record, key))
            return offset;
        link = &record->children[path & 3];
    }
}

/* Whoever finds a record does this, in case the one who linked it got no further. */
static void list(struct ctr_layout_header *header, const struct ctr_place *place)
{
    if (follow(&place->record->listed))
        return;
    publish(&place->block->records[place->record->slot], place->offset);
    publish_add(&header->generation, 1);
    publish(&place->record->listed, 1);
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
        publish(&header->unpublished_name[reason], ctr_room_take_string(key->name));
}

bool ctr_catalog_define(const struct ctr_definition *definition, const char *const *labels,
                        struct ctr_place *place)
{
    struct ctr_layout_header *header = ctr_room_header();
    enum ctr_layout_reason reason;
    struct ctr_key key;

    if (ctr_key_make(&key, definition, labels, &reason)) {
        reason = CTR_LAYOUT_NO_ROOM;
        if ((place->offset = find_or_add(header, &key, &reason)) &&
            (place->record = ctr_catalog_record(place->offset)) &&
            (place->block = block_at(header, place->record->block))) {
            list(header, place);
            return true;
        }
    }
    refuse(header, &key, definition->kind, reason);
    return false;
}
