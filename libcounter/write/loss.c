/* Keeps an arena's list of losses, and its totals of them: see struct ctr_layout_loss. */
#include "write/loss.h"

#include <errno.h>
#include <string.h>

#include "write/allocator.h"
#include "write/pin.h"
#include "write/system.h"
#include "write/trie.h"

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

/* The entry at an offset, with its name, or NULL if it cannot be mapped. */
static struct ctr_layout_loss *entry_at(struct ctr_writer *writer, uint32_t offset)
{
    const struct ctr_layout_loss *loss = ctr_part_at(writer, offset, sizeof *loss);

    return loss ? ctr_part_at(writer, offset, sizeof *loss + loss->name_size) : NULL;
}

static uint32_t new_entry(struct ctr_writer *writer, const char *name,
                          enum ctr_layout_reason reason, int64_t now)
{
    size_t name_size = strlen(name) + 1, size = sizeof(struct ctr_layout_loss) + name_size;
    uint32_t offset = ctr_allocate_extra(writer, size, sizeof(uint64_t), 0);

    if (!offset)
        return 0;

    struct ctr_layout_loss *loss = ctr_part_at(writer, offset, size);

    *loss = (struct ctr_layout_loss){.reason = reason, .name_size = name_size, .when = {now, now}};
    memcpy(loss->name, name, name_size);
    return offset;
}

/* Returns NULL if the list is full, or there is no room. */
static struct ctr_layout_loss *find_or_add(struct ctr_writer *writer, const char *name,
                                           enum ctr_layout_reason reason, int64_t now)
{
    uint32_t *link = &ctr_header_of(writer)->first_loss;
    uint32_t added = 0;

    for (unsigned count = 0; count < CTR_LAYOUT_MAX_LOSSES; count++) {
        uint32_t offset = follow(link);

        if (!offset && !added)
            added = new_entry(writer, name, reason, now);
        if (!offset)
            offset = publish_once(link, added);

        struct ctr_layout_loss *loss = offset ? entry_at(writer, offset) : NULL;

        if (!loss || (loss->reason == reason && !strcmp(loss->name, name)))
            return loss;
        link = &loss->next;
    }
    return NULL;
}

static void add_to_totals(struct ctr_writer *writer, const char *name,
                          enum ctr_layout_reason reason)
{
    struct ctr_layout_header *header = ctr_header_of(writer);

    if (reason == CTR_LAYOUT_DROPPED)
        publish_add(&header->dropped, 1);
    if (reason >= CTR_LAYOUT_REASONS || load_relaxed(&header->unpublished[reason]) >= INT32_MAX)
        return;
    if (publish_add(&header->unpublished[reason], 1) == 0 && name)
        publish(&header->unpublished_name[reason], ctr_allocate_string(writer, name));
}

/* The beginning that a name has in common with those before it, which can only get shorter. */
static void narrow_start(struct ctr_layout_header *header, const char *name)
{
    uint64_t known = load_relaxed(&header->unnamed_start), common;

    do {
        common = CTR_LAYOUT_HAS_START;
        for (unsigned i = 0; i < CTR_LAYOUT_START_BYTES; i++) {
            uint64_t byte = (unsigned char)name[i];

            if (!byte || byte > 0x7f || (known && (known >> 8 * i & 0xff) != byte))
                break;
            common |= byte << 8 * i;
        }
    } while (common != known && !compare_and_swap(&header->unnamed_start, &known, common));
}

static void note(struct ctr_writer *writer, const char *name, enum ctr_layout_reason reason,
                 bool counts)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    int saved_errno = errno;
    int64_t now = ctr_system_time(CLOCK_REALTIME);

    ctr_pin_arena();

    struct ctr_layout_loss *loss = name ? find_or_add(writer, name, reason, now) : NULL;

    if (loss) {
        store_relaxed(&loss->when.last, now);
        publish_add(&loss->count, counts);
    } else {
        narrow_start(header, name ? name : "");
        publish_once(&header->unnamed_when.first, now);
        store_relaxed(&header->unnamed_when.last, now);
        __atomic_fetch_or(&header->unnamed_reasons, 1U << reason, __ATOMIC_RELEASE);
    }
    if (counts)
        add_to_totals(writer, name, reason);
    ctr_unpin_arena();
    errno = saved_errno;
}

void ctr_note_refusal(struct ctr_writer *writer, const struct ctr_key *key,
                      enum ctr_layout_reason reason)
{
    note(writer, key->name, reason,
         is_first_refusal(ctr_header_of(writer), ctr_hash_mix(key->hash, key->kind)));
}

void ctr_note_unbound(const struct ctr_layout_record *record)
{
    struct ctr_key key;

    ctr_key_from_record(&key, record);
    ctr_note_refusal(ctr_own_writer, &key, CTR_LAYOUT_NO_ROOM);
}

void ctr_note_loss(struct ctr_writer *writer, const char *name, enum ctr_layout_reason reason)
{
    note(writer, name, reason, true);
}

void ctr_note_loss_of(uint32_t record, enum ctr_layout_reason reason)
{
    int saved_errno = errno;
    const struct ctr_layout_record *found = record ? ctr_trie_record(ctr_own_writer, record) : NULL;

    note(ctr_own_writer, found ? found->text : NULL, reason, true);
    errno = saved_errno;
}
