/* Reads the header, then the checkpoint, then the blocks that it lists, then the journal. */
#include "common/history/store/load.h"

#include "common/base/numbers.h"
#include "common/history/store/tiers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION_1_RING_END = 6, VERSION_1_WORDS };

#define MAX_OFFSET (UINT64_C(1) << 56)

static bool has_magic(const uint8_t *header)
{
    return memcmp(header, STORE_MAGIC, 8) == 0;
}

static uint64_t version_of(const uint8_t *header)
{
    return load_word(header + 8 * HEADER_VERSION);
}

static unsigned words_of(const uint8_t *header)
{
    return version_of(header) == 1 ? VERSION_1_WORDS : HEADER_WORDS;
}

static bool is_whole(const uint8_t *header)
{
    return has_magic(header) && version_of(header) >= 1 && version_of(header) <= STORE_VERSION &&
           is_sealed(header + 8 * HEADER_SEAL, 8 * (words_of(header) - HEADER_SEAL));
}

bool is_store_file(const char *path)
{
    uint8_t first[HEADER_ROOM] = {0};
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return false;
    ssize_t size = pread(fd, first, sizeof(first), 0);

    close(fd);
    return size > 0 && (has_magic(first) || is_whole(first + HEADER_COPY));
}

int load_header(const struct store_file *file, uint64_t words[HEADER_WORDS],
                struct ctr_error *error)
{
    uint8_t first[HEADER_ROOM] = {0};
    const uint8_t *header = first, *copy = first + HEADER_COPY;

    memset(words, 0, HEADER_WORDS * sizeof(*words));
    if (pread(file->fd, first, sizeof(first), 0) < 0)
        return ctr_fail_system(error, errno);
    if (!is_whole(header) && (is_whole(copy) || !has_magic(header)))
        header = copy;
    if (!has_magic(header))
        return ctr_fail(error, EILSEQ, "not a countd store");
    if (version_of(header) > STORE_VERSION)
        return ctr_fail(error, ENOTSUP, "a version %" PRIu64 " store, which needs a newer countd",
                        version_of(header));
    if (is_whole(header))
        for (unsigned word = 0; word < words_of(header); word++)
            words[word] = load_word(header + 8 * word);
    return (int)version_of(header);
}

struct load {
    struct archive *archive;
    struct store_file *file;
    struct block_file *on_demand; /* or NULL */
    struct replayed *replayed;
    uint64_t unread; /* bytes of the file that no block has claimed */
    size_t damaged_blocks;
    bool used_spare;
};

/* The block that the next entry of the checkpoint's list names, or NULL if that is not whole. */
static struct block *read_block(struct load *load, struct cursor *list)
{
    struct cursor sum = get_sized(list);
    struct extents place = {0};

    for (uint64_t pieces = get_number(list, bytes_left(list)); pieces; pieces--) {
        struct extent piece = {.offset = get_number(list, MAX_OFFSET)};

        piece.size = get_number(list, MAX_OFFSET);
        if (piece.size > load->unread)
            continue;
        load->unread -= piece.size;
        APPEND(&place, piece);
        APPEND(&load->file->used, piece);
    }
    struct buffer bytes = read_extents(load->file->fd, &place);
    struct block *block = block_from_bytes(bytes);

    if (!block || bytes_left(&sum) != 8 || load_word(sum.next) != block->checksum) {
        block_release(block);
        free(place.items);
        return NULL;
    }
    block->place = place;
    if (load->on_demand)
        block_leave_in_file(block, load->on_demand);
    return block;
}

static bool follows_others(const struct stream *stream, const struct block *block)
{
    if (!stream->blocks.count)
        return true;
    const struct block *previous = stream->blocks.items[stream->blocks.count - 1];

    return block->before >= previous->last && block->tier <= previous->tier;
}

/* Older blocks are no use without a later one, since a tally that is not in them may be in that. */
static void read_blocks(struct load *load, struct cursor list)
{
    const struct archive *archive = load->archive;

    while (has_more(&list) && archive->streams.count) {
        struct stream *stream =
            archive->streams.items[get_number(&list, archive->streams.count - 1)];
        int64_t last = (int64_t)get_number(&list, archive->head.before);
        struct block *block = read_block(load, &list);

        if (block && block->last == last && follows_others(stream, block)) {
            stream_add_block(stream, block);
        } else {
            block_release(block);
            stream_drop_through(stream, last);
            load->damaged_blocks++;
        }
    }
}

/* Empty if it is not whole. The caller frees it. */
static struct buffer read_sealed(struct load *load, uint64_t offset, uint64_t size)
{
    struct buffer part = file_read(load->file, (struct extent){offset, size});

    if (part.count < size || size < 8 || !is_sealed(part.items, part.count))
        part.count = 0;
    else
        APPEND(&load->file->used, (struct extent){offset, size});
    return part;
}

static bool read_checkpoint(struct load *load, const uint64_t header[HEADER_WORDS])
{
    uint64_t size = header[HEADER_CHECKPOINT_SIZE];
    struct buffer first = read_sealed(load, header[HEADER_CHECKPOINT], size);
    struct buffer spare = read_sealed(load, header[HEADER_SPARE], size);
    const struct buffer *checkpoint = first.count ? &first : &spare;
    struct buffer list_room = {0}, records_room = {0};
    bool whole = checkpoint->count > 0;

    load->used_spare = !first.count || !spare.count;
    if (whole) {
        struct cursor in = cursor_over(checkpoint->items + 8, checkpoint->count - 8);
        struct cursor list = get_compressed(&in, &list_room);

        whole = journal_replay(load->archive, get_compressed(&in, &records_room), load->replayed);
        read_blocks(load, list);
    }
    free(first.items);
    free(spare.items);
    free(list_room.items);
    free(records_room.items);
    return whole;
}

enum entry_state { ENTRY_WHOLE, ENTRY_CUT_SHORT, ENTRY_SPOILT };

/* Moves past the entry that starts at an offset of the file, and gives what follows its seal. */
static enum entry_state get_entry(struct cursor *in, uint64_t salt, uint64_t offset,
                                  struct cursor *entry)
{
    if (bytes_left(in) < ENTRY_SEAL)
        return ENTRY_CUT_SHORT;
    uint64_t expected = load_word(in->next);

    in->next += ENTRY_SEAL;
    *entry = *in;
    get_magnitude(in); /* how it is compressed */
    struct cursor stored = get_sized(in);

    entry->end = in->next;
    /* A power cut may leave zeros where an entry was to go. */
    if (!has_more(&stored))
        return ENTRY_CUT_SHORT;
    if (expected != entry_seal(salt, offset, entry->next, bytes_left(entry)))
        return ENTRY_SPOILT;
    return ENTRY_WHOLE;
}

/*
 * False if it is damaged. A kill may leave a last entry that is cut short, or, right after a
 * checkpoint, whatever lay where the new journal starts. Neither is damage.
 */
static bool read_journal(struct load *load)
{
    struct store_file *file = load->file;
    struct buffer bytes = file_read(file, (struct extent){file->journal.offset, UINT64_MAX});
    struct buffer room = {0};
    struct cursor in = cursor_over(bytes.items, bytes.count), entry;
    enum entry_state state;
    bool sound = true;

    while ((state = get_entry(&in, file->salt, file->journal.offset + file->journal.size,
                              &entry)) == ENTRY_WHOLE) {
        sound = journal_replay(load->archive, get_compressed(&entry, &room), load->replayed);
        if (!sound)
            break;
        file->journal.size = bytes.count - bytes_left(&in);
    }
    if (state == ENTRY_SPOILT) {
        uint64_t next = file->journal.offset + bytes.count - bytes_left(&in);

        sound = !file->journal.size && get_entry(&in, file->salt, next, &entry) != ENTRY_WHOLE;
    }
    free(bytes.items);
    free(room.items);
    return sound;
}

int load_archive(struct archive *archive, struct store_file *file, struct block_file *on_demand,
                 struct replayed *replayed, struct ctr_error *error)
{
    off_t file_size = file->fd < 0 ? 0 : lseek(file->fd, 0, SEEK_END);
    struct load load = {archive, file, NULL, replayed, file_size};
    uint64_t header[HEADER_WORDS];
    char time[NUMBER_SIZE];

    if (file->fd < 0)
        return LOADED_WHOLE;
    /* A new store gets its name only once it is whole, so no countd left it like this. */
    if (file_size <= 0)
        return load_incomplete(error, "empty; any totals and history that it had are lost");
    int version = load_header(file, header, error);

    if (version < 0)
        return version;
    replayed->version = version;
    if (version == 1) {
        archive->size = header[VERSION_1_RING_END] - HEADER_ROOM;
        return LOADED_NOTHING_OF_VERSION_1;
    }
    /* An upgrade rewrites every block. */
    if (version == STORE_VERSION)
        load.on_demand = on_demand;
    file->salt = header[HEADER_SALT];
    file->checkpoint_size = header[HEADER_CHECKPOINT_SIZE];
    file->journal.offset = header[HEADER_JOURNAL];

    if (!read_checkpoint(&load, header))
        return load_incomplete(error, "damaged; its totals and history are lost");
    if (!read_journal(&load))
        return load_incomplete(error, "damaged; what was counted after %s is lost",
                               format_time(time, replayed->commit.time));
    if (file_is_behind(file))
        replayed->commit.is_last = false;
    if (load.damaged_blocks)
        return load_damaged(error,
                            "%zu damaged block%s; totals are whole, but older history is lost",
                            load.damaged_blocks, load.damaged_blocks == 1 ? "" : "s");
    if (load.used_spare)
        return load_damaged(error, "damaged, but nothing is lost");
    if (version < STORE_VERSION)
        return LOADED_WHOLE;

    /* What a kill left after the last whole entry must not be found after a later one. */
    uint64_t end = file->journal.offset + file->journal.size;

    file->is_current = end <= (uint64_t)file_size && ftruncate(file->fd, (off_t)end) == 0;
    return LOADED_WHOLE;
}
