/* Reads a store's file, keeping what is whole. */
#include "store/store.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "store/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct layout {
    uint64_t blocks, journal, journal_size, spare;
};

/* Returns how much could be read, and zeroes the rest. */
static size_t read_at(int fd, uint8_t *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    ssize_t got;

    memset(bytes, 0, size);
    while (done < size && (got = pread(fd, bytes + done, size - done, (off_t)(offset + done))) > 0)
        done += got;
    return done;
}

static bool has_magic(const uint8_t *header)
{
    return memcmp(header + HEADER_MAGIC, STORE_MAGIC, 8) == 0;
}

static bool is_whole(const uint8_t *header)
{
    return has_magic(header) && load_word(header + HEADER_VERSION) == STORE_VERSION &&
           is_sealed(header + HEADER_SEAL, HEADER_SIZE - HEADER_SEAL);
}

static int read_header(int fd, struct layout *layout, struct ctr_error *error)
{
    uint8_t block[BLOCK_SIZE];
    const uint8_t *header = block, *copy = block + HEADER_COPY;
    uint64_t version;

    read_at(fd, block, sizeof(block), 0);
    if (!is_whole(header) && (is_whole(copy) || !has_magic(header)))
        header = copy;
    version = load_word(header + HEADER_VERSION);
    if (!has_magic(header))
        return ctr_fail(error, EILSEQ, "not a countd store");
    if (version > STORE_VERSION)
        return ctr_fail(error, ENOTSUP, "a version %" PRIu64 " store, which needs a newer countd",
                        version);
    if (is_whole(header))
        *layout = (struct layout){
            load_word(header + HEADER_BLOCKS), load_word(header + HEADER_JOURNAL),
            load_word(header + HEADER_JOURNAL_SIZE), load_word(header + HEADER_SPARE)};
    return 0;
}

/* As much of that part of the file as is there. The caller frees it. */
static struct buffer read_part(int fd, uint64_t file_size, uint64_t offset, uint64_t size)
{
    uint64_t there = offset < file_size ? file_size - offset : 0;
    struct buffer part = {.capacity = there < size ? there : size};

    part.items = allocate(part.capacity, 1);
    part.count = read_at(fd, part.items, part.capacity, offset);
    return part;
}

/* The size of the entry at that offset, or 0 if it is not whole. */
static size_t entry_size(const struct buffer *part, size_t offset)
{
    uint64_t length;

    if (part->count < offset + ENTRY_HEAD)
        return 0;
    length = load_word(part->items + offset + 8);
    if (length > part->count - offset - ENTRY_HEAD ||
        !is_sealed(part->items + offset, ENTRY_HEAD + length))
        return 0;
    return ENTRY_HEAD + length;
}

/* Returns its size, or 0 if it is not whole. */
static size_t replay_entry(struct ledger *ledger, const struct buffer *part, size_t offset)
{
    size_t size = entry_size(part, offset);
    struct cursor records;

    if (!size)
        return 0;
    records = (struct cursor){part->items + offset + ENTRY_HEAD, part->items + offset + size};
    return journal_replay(ledger, &records) ? size : 0;
}

/* Returns the size of the entries that are whole, up to the first that is not. */
static size_t read_journal(struct ledger *ledger, int fd, const struct layout *layout,
                           uint64_t file_size, bool *used_spare)
{
    struct buffer journal = read_part(fd, file_size, layout->journal, layout->journal_size);
    struct buffer spare = {0};
    size_t whole = 0;

    *used_spare = !entry_size(&journal, 0);
    if (*used_spare)
        spare = read_part(fd, file_size, layout->spare, layout->journal - layout->spare);
    for (size_t size = replay_entry(ledger, *used_spare ? &spare : &journal, 0); size;
         size = replay_entry(ledger, &journal, whole))
        whole += size;
    free(journal.items);
    free(spare.items);
    journal_finish_replay(ledger);
    return whole;
}

/* Returns how many blocks are damaged. */
static size_t read_ring(struct ledger *ledger, int fd, const struct layout *layout)
{
    struct blocks found = {0};
    uint8_t image[BLOCK_SIZE];
    size_t damaged;

    for (uint64_t i = 1; i <= layout->blocks && read_at(fd, image, BLOCK_SIZE, i * BLOCK_SIZE);
         i++) {
        struct block *block = block_decode(image);

        if (block && timeline_accepts(&ledger->timeline, block))
            APPEND(&found, block);
        else
            free(block);
    }
    damaged = layout->blocks - found.count;
    ring_restore(&ledger->ring, &found);
    return damaged;
}

int store_load(struct ledger *ledger, int fd, struct ctr_error *error)
{
    struct layout layout = {0};
    struct stat status;
    size_t whole, damaged;
    bool used_spare;
    int result;

    if (fstat(fd, &status) < 0)
        return ctr_fail_system(error, errno);
    if (status.st_size == 0)
        return 0;
    if ((result = read_header(fd, &layout, error)) < 0)
        return result;
    whole = read_journal(ledger, fd, &layout, status.st_size, &used_spare);
    damaged = whole ? read_ring(ledger, fd, &layout) : 0;

    if (!whole)
        ctr_error_format(error, "damaged; its totals and history are lost");
    else if (whole < layout.journal_size)
        ctr_error_format(error, "damaged; what was counted after sample %" PRId64 " is lost",
                         timeline_newest(&ledger->timeline));
    else if (damaged)
        ctr_error_format(error, "%zu damaged block%s; totals are whole, but older history is lost",
                         damaged, damaged == 1 ? "" : "s");
    else if (used_spare)
        ctr_error_format(error, "damaged, but nothing is lost");
    else
        return 0;
    return 1;
}
