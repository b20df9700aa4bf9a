/* Writes a ledger to its file, so that a kill at any instruction leaves a whole one. */
#include "store/store.h"

#include "collect/squatter.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A new checkpoint is due once the entries after the last outweigh it by this much. */
enum { JOURNAL_SLACK = 64 << 10 };

static int check_and_lock(int fd, struct ctr_error *error)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return ctr_fail_system(error, errno);
    if (!S_ISREG(status.st_mode))
        return ctr_fail(error, EINVAL, "not a regular file");
    if (status.st_uid != geteuid())
        return ctr_fail(error, EPERM, "belongs to another user");
    if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK ? ctr_fail(error, EBUSY, "in use by another countd")
                                    : ctr_fail_system(error, errno);
    return 0;
}

int store_open(struct store *store, const char *path, int64_t ring_size, struct ctr_error *error)
{
    int result = 0;

    *store = (struct store){.path = path};
    ledger_init(&store->ledger, ring_size / BLOCK_SIZE);
    store->fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (store->fd < 0 && errno == ELOOP)
        result = ctr_fail(error, ELOOP, "a symbolic link; name the file itself");
    else if (store->fd < 0 && errno != ENOENT)
        result = ctr_fail_system(error, errno);
    else if (store->fd >= 0 && (result = check_and_lock(store->fd, error)) == 0)
        result = store_load(&store->ledger, store->fd, error);
    timeline_resume(&store->ledger.timeline);
    return result;
}

/* Like the other steps of a commit, gives false with errno. */
static bool write_at(int fd, const uint8_t *bytes, size_t size, uint64_t offset)
{
    for (ssize_t written; size; bytes += written, size -= written, offset += written)
        if ((written = pwrite(fd, bytes, size, (off_t)offset)) < 0)
            return false;
    return true;
}

/* A block is one page, which a kill cannot leave half written. */
static bool write_blocks(int fd, const struct blocks *blocks, bool all)
{
    size_t first = all ? 0 : blocks->count;
    uint8_t image[BLOCK_SIZE];

    while (first && blocks->items[first - 1]->unsaved)
        first--;
    for (size_t i = first; i < blocks->count; i++) {
        struct block *block = blocks->items[i];

        block_encode(block, image);
        if (!write_at(fd, image, sizeof(image), (block->slot + UINT64_C(1)) * BLOCK_SIZE))
            return false;
        block->unsaved = false;
    }
    return true;
}

static bool write_ring(int fd, const struct ring *ring, bool all)
{
    each_item(stream, ring->streams)
        if (!write_blocks(fd, &stream->blocks, all))
            return false;
    return true;
}

static bool write_header(struct store *store, int fd, uint64_t spare, uint64_t journal,
                         uint64_t journal_size)
{
    uint8_t header[HEADER_COPY + HEADER_SIZE] = STORE_MAGIC;

    store_word(header + HEADER_VERSION, STORE_VERSION);
    store_word(header + HEADER_BLOCKS, store->ledger.ring.count);
    store_word(header + HEADER_JOURNAL, journal);
    store_word(header + HEADER_JOURNAL_SIZE, journal_size);
    store_word(header + HEADER_SPARE, spare);
    seal(header + HEADER_SEAL, HEADER_SIZE - HEADER_SEAL);
    memcpy(header + HEADER_COPY, header, HEADER_SIZE);
    if (!write_at(fd, header, sizeof(header), 0))
        return false;
    store->spare = spare;
    store->journal = journal;
    store->journal_size = journal_size;
    return true;
}

static struct buffer make_entry(struct ledger *ledger,
                                void (*describe)(struct ledger *, struct buffer *))
{
    struct buffer entry = {0};

    put_bytes(&entry, (uint8_t[ENTRY_HEAD]){0}, ENTRY_HEAD);
    describe(ledger, &entry);
    store_word(entry.items + 8, entry.count - ENTRY_HEAD);
    seal(entry.items, entry.count);
    return entry;
}

static bool write_changes(struct store *store)
{
    struct buffer entry = make_entry(&store->ledger, journal_changes);
    bool done =
        entry.count == ENTRY_HEAD ||
        (write_at(store->fd, entry.items, entry.count, store->journal + store->journal_size) &&
         write_header(store, store->fd, store->spare, store->journal,
                      store->journal_size + entry.count));

    free(entry.items);
    return done;
}

static uint64_t whole_blocks(uint64_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
}

/*
 * Every total rests on the checkpoint, so it is written twice, with no block in common. The two go
 * before the old ones if there is room, and else after the journal.
 */
static bool write_checkpoint(struct store *store, int fd)
{
    struct buffer entry = make_entry(&store->ledger, journal_checkpoint);
    uint64_t spare = (store->ledger.ring.capacity + UINT64_C(1)) * BLOCK_SIZE;
    uint64_t room = whole_blocks(entry.count), place;
    bool done;

    if (store->current && spare + 2 * room > store->spare)
        spare = whole_blocks(store->journal + store->journal_size);
    place = spare + room;
    done = write_at(fd, entry.items, entry.count, spare) &&
           write_at(fd, entry.items, entry.count, place) && fdatasync(fd) == 0 &&
           write_header(store, fd, spare, place, entry.count) && fdatasync(fd) == 0 &&
           ftruncate(fd, (off_t)(place + entry.count)) == 0;
    store->checkpoint_size = entry.count;
    free(entry.items);
#ifdef __GLIBC__
    malloc_trim(0); /* or countd would keep that much for good */
#endif
    return done;
}

static bool update_file(struct store *store)
{
    if (!write_ring(store->fd, &store->ledger.ring, false))
        return false;
    if (store->ledger.needs_checkpoint ||
        store->journal_size > 2 * store->checkpoint_size + JOURNAL_SLACK)
        return write_checkpoint(store, store->fd);
    return write_changes(store);
}

/* The usual name reuses the room of a draft that a kill left. Another user may have taken it. */
static int open_draft(const char *path, char **draft)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd;

    *draft = format_text("%s.new", path);
    unlink(*draft);
    fd = open(*draft, flags, 0600);
    if (fd >= 0 || errno != EEXIST)
        return fd;
    free(*draft);
    *draft = unforeseen_name(path, "new");
    return open(*draft, flags, 0600);
}

static bool keep_old_file(struct store *store)
{
    if (store->keep_as && link(store->path, store->keep_as) < 0 && errno != ENOENT)
        return false;
    free(store->keep_as);
    store->keep_as = NULL;
    return true;
}

static bool replace_file(struct store *store)
{
    char *draft;
    int fd = open_draft(store->path, &draft), cause;

    store->current = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
                     write_ring(fd, &store->ledger.ring, true) && write_checkpoint(store, fd) &&
                     keep_old_file(store) && rename(draft, store->path) == 0;
    cause = errno;
    if (store->current) {
        if (store->fd >= 0)
            close(store->fd);
        store->fd = fd;
    } else if (fd >= 0) {
        unlink(draft);
        close(fd);
    }
    free(draft);
    errno = cause;
    return store->current;
}

int store_commit(struct store *store, struct ctr_error *error)
{
    if (store->current ? update_file(store) : replace_file(store))
        return 0;
    store->ledger.needs_checkpoint = true;
    return ctr_fail_system(error, errno);
}

void store_check(struct store *store)
{
    struct stat ours, named;

    if (store->current && fstat(store->fd, &ours) == 0)
        store->current = lstat(store->path, &named) == 0 && named.st_ino == ours.st_ino &&
                         named.st_dev == ours.st_dev &&
                         (uint64_t)ours.st_size >= store->journal + store->journal_size;
}

void store_close(struct store *store)
{
    if (store->fd >= 0)
        close(store->fd);
    ledger_release(&store->ledger);
    free(store->keep_as);
}
