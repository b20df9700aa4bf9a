/*
 * Puts a checkpoint and its new blocks into the free space of the store's file, and then has the
 * header name them. Like write_extent(), each step of that gives false with errno.
 */
#include "common/history/store/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ALIGNMENT = 64,    /* of each part of the file */
    LEAST_PIECE = 512, /* a block is not cut into pieces smaller than a sector */
    /* Zeros after the journal, lest the start of an unfinished checkpoint be read as an entry. */
    JOURNAL_GAP = 2 * ENTRY_SEAL,
};

/* A checkpoint on its way into a file. */
struct placement {
    int fd;
    struct extents gaps;    /* the free space that is left */
    struct extents used;    /* by what the new checkpoint names */
    struct extents *places; /* for each block */
};

static uint64_t space_taken_by(uint64_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The gaps that the present checkpoint and its journal leave, lowest first. The last has no end. */
static struct extents find_free_space(const struct store_file *file)
{
    struct extents taken = {0}, gaps = {0};
    uint64_t next = HEADER_ROOM;

    if (file->is_current) {
        each_item(extent, file->used)
            APPEND(&taken, extent);
        APPEND(&taken, (struct extent){file->journal.offset, file->journal.size + JOURNAL_GAP});
        qsort(taken.items, taken.count, sizeof(*taken.items), compare_extents);
    }
    each_item(extent, taken) {
        uint64_t begin = extent.offset / ALIGNMENT * ALIGNMENT;
        uint64_t end = space_taken_by(extent.offset + extent.size);

        if (begin > next)
            APPEND(&gaps, (struct extent){next, begin - next});
        if (end > next)
            next = end;
    }
    APPEND(&gaps, (struct extent){next, UINT64_MAX / 2});
    free(taken.items);
    return gaps;
}

/* Takes up to size bytes from the lowest gap that has the least that will do. */
static struct extent take_space(struct placement *placement, uint64_t least, uint64_t size)
{
    struct extent *gap = placement->gaps.items;

    while (gap->size < least)
        gap++;
    struct extent taken = {gap->offset, size < gap->size ? size : gap->size};

    gap->offset += space_taken_by(taken.size);
    gap->size -= space_taken_by(taken.size);
    APPEND(&placement->used, taken);
    return taken;
}

/* A block may be in several pieces, so that gaps in the file are used up. */
static bool write_block(struct placement *placement, const struct block *block,
                        struct extents *place)
{
    for (size_t done = 0; done < block->size;) {
        size_t left = block->size - done;
        struct extent piece = take_space(placement, left < LEAST_PIECE ? left : LEAST_PIECE, left);

        APPEND(place, piece);
        if (!write_extent(placement->fd, piece, block->bytes.items + done))
            return false;
        done += piece.size;
    }
    return true;
}

static bool lies_below(const struct extents *place, uint64_t limit)
{
    each_item(piece, *place)
        if (piece.offset >= limit)
            return false;
    return place->count > 0;
}

/* A block far beyond what the file needs is written again lower down, so that the file shrinks. */
static bool write_blocks(struct placement *placement, const struct store_file *file,
                         const struct stream_blocks *blocks)
{
    uint64_t needed = HEADER_ROOM + 4 * file->checkpoint_size + file->journal.size;

    each_item(each, *blocks)
        needed += space_taken_by(each.block->size);
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = blocks->items[i].block;

        if (!file->is_current || !lies_below(&block->place, needed + needed / 8)) {
            if (!write_block(placement, block, &placement->places[i]))
                return false;
            continue;
        }
        each_item(piece, block->place) {
            APPEND(&placement->places[i], piece);
            APPEND(&placement->used, piece);
        }
    }
    return true;
}

/* A seal, the list of blocks and the records. The caller frees it. */
static struct buffer pack_checkpoint(const struct placement *placement,
                                     const struct buffer *records,
                                     const struct stream_blocks *blocks)
{
    struct buffer list = {0}, checkpoint = {0};

    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = blocks->items[i].block;
        uint8_t sum[8];

        store_word(sum, block->checksum);
        put_number(&list, blocks->items[i].stream);
        put_number(&list, block->last);
        put_sized(&list, sum, sizeof(sum));
        put_number(&list, placement->places[i].count);
        each_item(piece, placement->places[i]) {
            put_number(&list, piece.offset);
            put_number(&list, piece.size);
        }
    }
    put_bytes(&checkpoint, (uint8_t[8]){0}, 8);
    put_compressed(&checkpoint, &list);
    put_compressed(&checkpoint, records);
    seal(checkpoint.items, checkpoint.count);
    free(list.items);
    return checkpoint;
}

static bool write_header(int fd, const uint64_t words[HEADER_WORDS])
{
    uint8_t header[HEADER_COPY + 8 * HEADER_WORDS] = STORE_MAGIC;

    for (unsigned word = HEADER_VERSION; word < HEADER_WORDS; word++)
        store_word(header + 8 * word, words[word]);
    seal(header + 8 * HEADER_SEAL, 8 * (HEADER_WORDS - HEADER_SEAL));
    memcpy(header + HEADER_COPY, header, 8 * HEADER_WORDS);
    return write_extent(fd, (struct extent){0, sizeof(header)}, header);
}

/* Every total rests on the checkpoint, so it is written twice. The journal starts after it all. */
static bool write_checkpoint(struct placement *placement, const struct buffer *checkpoint,
                             uint64_t header[HEADER_WORDS])
{
    struct extent first = take_space(placement, checkpoint->count, checkpoint->count);
    struct extent spare = take_space(placement, checkpoint->count, checkpoint->count);

    header[HEADER_CHECKPOINT] = first.offset;
    header[HEADER_SPARE] = spare.offset;
    header[HEADER_CHECKPOINT_SIZE] = checkpoint->count;
    each_item(extent, placement->used) {
        uint64_t end = space_taken_by(extent.offset + extent.size);

        if (end > header[HEADER_JOURNAL])
            header[HEADER_JOURNAL] = end;
    }
    return write_extent(placement->fd, first, checkpoint->items) &&
           write_extent(placement->fd, spare, checkpoint->items) && fdatasync(placement->fd) == 0;
}

static void swap_extents(struct extents *a, struct extents *b)
{
    struct extents held = *a;

    *a = *b;
    *b = held;
}

int checkpoint_write(struct store_file *file, int fd, const struct buffer *records,
                     const struct stream_blocks *blocks)
{
    struct placement placement = {fd};
    uint64_t header[HEADER_WORDS] = {[HEADER_VERSION] = STORE_VERSION};
    struct buffer checkpoint = {0};

    placement.places = allocate(blocks->count, sizeof(*placement.places));
    placement.gaps = find_free_space(file);
    bool done = write_blocks(&placement, file, blocks);

    if (done) {
        checkpoint = pack_checkpoint(&placement, records, blocks);
        header[HEADER_SALT] = load_word(checkpoint.items);
        done = write_checkpoint(&placement, &checkpoint, header);
    }
    if (done) {
        done = write_header(fd, header) && fdatasync(fd) == 0 &&
               ftruncate(fd, (off_t)header[HEADER_JOURNAL]) == 0;
        /* After a failure here, nobody knows which checkpoint the file has. */
        file->is_current = done;
    }
    int result = done ? 0 : file_abandon_write(file);

    if (done) {
        file->salt = header[HEADER_SALT];
        file->checkpoint_size = checkpoint.count;
        file->journal = (struct extent){header[HEADER_JOURNAL]};
        swap_extents(&file->used, &placement.used);
    }
    for (size_t i = 0; i < blocks->count; i++) {
        if (done)
            swap_extents(&blocks->items[i].block->place, &placement.places[i]);
        free(placement.places[i].items);
    }
    free(placement.places);
    free(placement.gaps.items);
    free(placement.used.items);
    free(checkpoint.items);
    return result;
}

int file_write_new(int fd, const struct buffer *records, const struct stream_blocks *blocks)
{
    struct store_file file = {.fd = fd};
    int result = checkpoint_write(&file, fd, records, blocks);

    free(file.used.items);
    return result;
}
