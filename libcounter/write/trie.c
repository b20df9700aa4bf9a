/*
 * A hash trie of records, shared by processes that may be killed or stopped at any instruction.
 * A record or a branch is written whole and then linked by one compare-and-swap, so nobody waits
 * for anybody; the loser of a race wastes what it allocated.
 */
#include "write/trie.h"

#include "write/loss.h"
#include "write/slot.h"

#define BRANCH_LINKS (1U << CTR_LAYOUT_BRANCH_BITS)

/* How many series a family may have beside its overflow, unless ctr_family_limit() has said. */
#define DEFAULT_FAMILY_LIMIT 10000
#define DEFAULT_HISTOGRAM_FAMILY_LIMIT 200

struct trie_search {
    struct ctr_writer *writer;
    const struct ctr_key *key;
    struct ctr_layout_record *overflow;
    bool joined_family; /* it has raised overflow->family_size */
    uint32_t added;     /* the record that it has made, and may or may not get to link */
    enum ctr_layout_reason reason;
};

typedef bool record_test(const struct ctr_key *key, const struct ctr_layout_record *record);

struct ctr_layout_record *ctr_trie_record(struct ctr_writer *writer, uint32_t offset)
{
    struct ctr_layout_record *record = ctr_part_at(writer, offset, sizeof *record);

    return record ? ctr_part_at(writer, offset, sizeof *record + record->text_size) : NULL;
}

bool ctr_trie_parts(struct ctr_writer *writer, uint32_t offset, struct ctr_series_parts *parts)
{
    struct ctr_layout_record *record = ctr_trie_record(writer, offset);

    if (!record)
        return false;
    *parts = (struct ctr_series_parts){offset, record, ctr_block_at(writer, record->block)};
    if (record->part)
        parts->part = ctr_part_at(writer, record->part,
                                  ctr_layout_part_size(ctr_header_of(writer), record->kind));
    return parts->block && (parts->part || !record->part);
}

/* Returns false if the kind needs a part and the arena is full. */
static bool add_part(struct ctr_writer *writer, unsigned kind, uint32_t *offset)
{
    size_t size = ctr_layout_part_size(ctr_header_of(writer), kind);

    if (!size)
        return true;
    *offset = ctr_allocate(writer, size, CTR_LAYOUT_LINE);
    if (*offset && ctr_layout_has_histogram(kind))
        ctr_trie_empty_histogram(ctr_part_at(writer, *offset, size));
    return *offset != 0;
}

/* It looks for a slot first, so that definitions past CTR_MAX_SERIES allocate nothing. */
static uint32_t add_record(struct ctr_writer *writer, const struct ctr_key *key,
                           enum ctr_layout_reason *reason)
{
    size_t size = sizeof(struct ctr_layout_record) + key->text_size;
    uint32_t part = 0;
    struct ctr_slot slot;

    if (!ctr_slot_is_available(writer, reason) || !add_part(writer, key->kind, &part))
        return 0;

    uint32_t offset = ctr_allocate(writer, size, _Alignof(struct ctr_layout_record));

    if (!offset || !ctr_slot_take(writer, &slot, reason))
        return 0;

    struct ctr_layout_record *record = ctr_part_at(writer, offset, size);

    *record = (struct ctr_layout_record){
        .block = slot.block,
        .slot = slot.index,
        .kind = key->kind,
        .label_count = key->label_count,
        .part = part,
        .text_size = key->text_size,
    };
    ctr_key_write(key, record->text);
    return offset;
}

static uint32_t family_limit(const struct ctr_layout_record *overflow)
{
    uint32_t chosen = load_relaxed(&overflow->family_limit);

    if (chosen)
        return chosen - 1;
    return ctr_layout_has_histogram(overflow->kind) ? DEFAULT_HISTOGRAM_FAMILY_LIMIT
                                                    : DEFAULT_FAMILY_LIMIT;
}

/* A series is counted before it is made, so that writers who race cannot pass the limit. */
static bool join_family(struct trie_search *search)
{
    uint32_t size = load_relaxed(&search->overflow->family_size);

    while (size < family_limit(search->overflow))
        if (compare_and_swap(&search->overflow->family_size, &size, size + 1)) {
            search->joined_family = true;
            return true;
        }
    search->reason = CTR_LAYOUT_PAST_LIMIT;
    return false;
}

/* The record for the key, not yet linked: made at the first call, and the same after that. */
static struct ctr_layout_record *new_record(struct trie_search *search)
{
    if (!search->added && (!search->overflow || join_family(search)))
        search->added = add_record(search->writer, search->key, &search->reason);
    return search->added ? ctr_trie_record(search->writer, search->added) : NULL;
}

/* Puts a branch in a record's place, with the record under it. To lose the race is no failure. */
static bool split(struct ctr_writer *writer, uint32_t *link, uint32_t record, uint32_t hash_left)
{
    uint32_t offset = ctr_allocate(writer, sizeof(struct ctr_layout_branch), sizeof(uint32_t));

    if (!offset)
        return false;

    struct ctr_layout_branch *branch = ctr_part_at(writer, offset, sizeof *branch);

    branch->replaced = record;
    branch->links[hash_left % BRANCH_LINKS] = record;
    compare_and_swap(link, &record, offset + CTR_LAYOUT_BRANCH);
    return true;
}

/* Returns the offset of the record that matches, which may be a new one; or 0. */
static uint32_t find_in_trie(struct trie_search *search, uint32_t *link, uint32_t hash,
                             record_test *matches)
{
    struct ctr_writer *writer = search->writer;

    for (unsigned shift = 0;;) {
        uint32_t offset = follow(link);

        if (offset & CTR_LAYOUT_BRANCH) {
            struct ctr_layout_branch *branch =
                ctr_part_at(writer, offset - CTR_LAYOUT_BRANCH, sizeof *branch);

            if (!branch)
                return 0;
            link = &branch->links[(hash >> shift) % BRANCH_LINKS];
            shift += CTR_LAYOUT_BRANCH_BITS;
        } else if (offset) {
            struct ctr_layout_record *record = ctr_trie_record(writer, offset);

            if (!record)
                return 0;
            if (record->hash == hash && matches(search->key, record))
                return offset;
            if (record->hash == hash)
                link = &record->same_hash;
            else if (!new_record(search) || !split(writer, link, offset, record->hash >> shift))
                return 0;
        } else {
            struct ctr_layout_record *record = new_record(search);

            if (!record)
                return 0;
            record->hash = hash;
            if (compare_and_swap(link, &offset, search->added))
                return search->added;
        }
    }
}

/* A value's newest setting wins, so in a lasting arena another title is only a later release's. */
static void check_title(const struct trie_search *search, const struct ctr_layout_record *first)
{
    bool is_lasting = ctr_header_of(search->writer)->flags & CTR_LAYOUT_LASTING;

    if (!(is_lasting && first->kind == CTR_LAYOUT_VALUE) && !ctr_key_has_title(search->key, first))
        ctr_note_loss(search->writer, search->key->name, CTR_LAYOUT_TITLES);
}

/* The first series of a name settles its kind, and holds the trie of those with other labels. */
static uint32_t find_or_add(struct trie_search *search)
{
    const struct ctr_key *key = search->key;
    uint32_t *root = &ctr_header_of(search->writer)->root;
    uint32_t offset = find_in_trie(search, root, key->name_hash, ctr_key_has_name);

    if (!offset || offset == search->added)
        return offset;

    struct ctr_layout_record *first = ctr_trie_record(search->writer, offset);

    if (first->kind != key->kind) {
        search->reason = CTR_LAYOUT_KIND_CLASH;
        return 0;
    }
    check_title(search, first);
    if (ctr_key_has_name_and_labels(key, first))
        return offset;
    return find_in_trie(search, &first->same_name, key->hash, ctr_key_has_name_and_labels);
}

bool ctr_trie_define(struct ctr_writer *writer, const struct ctr_key *key,
                     struct ctr_layout_record *overflow, struct ctr_series_parts *parts,
                     enum ctr_layout_reason *reason)
{
    struct trie_search search = {writer, key, overflow, .reason = CTR_LAYOUT_NO_ROOM};
    uint32_t offset = find_or_add(&search);

    /* Another writer added the series first, or there was no room for it. */
    if (search.joined_family && (!offset || offset != search.added))
        add_relaxed(&overflow->family_size, -1);
    *reason = search.reason;
    return offset && ctr_trie_parts(writer, offset, parts);
}

void ctr_trie_list(struct ctr_writer *writer, const struct ctr_series_parts *parts)
{
    if (follow(&parts->record->listed))
        return;
    publish(&parts->block->records[parts->record->slot], parts->offset);
    publish_add(&ctr_header_of(writer)->generation, 1);
    publish(&parts->record->listed, 1);
}

static bool visit_below(struct ctr_writer *writer, const uint32_t *link, ctr_trie_visitor *visit)
{
    uint32_t offset = follow(link);
    struct ctr_series_parts parts;

    if (!offset)
        return true;
    if (!(offset & CTR_LAYOUT_BRANCH))
        return ctr_trie_parts(writer, offset, &parts) && visit(writer, &parts) &&
               visit_below(writer, &parts.record->same_name, visit) &&
               visit_below(writer, &parts.record->same_hash, visit);

    const struct ctr_layout_branch *branch =
        ctr_part_at(writer, offset - CTR_LAYOUT_BRANCH, sizeof *branch);

    for (unsigned i = 0; branch && i < BRANCH_LINKS; i++)
        if (!visit_below(writer, &branch->links[i], visit))
            return false;
    return branch != NULL;
}

bool ctr_trie_visit(struct ctr_writer *writer, ctr_trie_visitor *visit)
{
    return visit_below(writer, &ctr_header_of(writer)->root, visit);
}
