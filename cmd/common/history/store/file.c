/* Writes to the store's file, in an order that is safe against any crash. */
#include "common/history/store/file.h"

#include "common/base/clock.h"
#include "common/history/store/free_space.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A block is not cut into pieces smaller than a sector. */
enum { LEAST_PIECE = 512 };

/* Zeros after the journal, lest the start of an unfinished checkpoint be read as an entry. */
enum { JOURNAL_GAP = 2 * ENTRY_SEAL };

/* Seconds since the epoch. Some archivers give every file the time 0, or 1. */
enum { BEHIND_TIME = 2 };

static int check_and_lock(int fd, struct ctr_error *error)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return ctr_fail_system(error, errno);
    if (!S_ISREG(status.st_mode))
        return ctr_fail(error, EINVAL, "not a regular file");
    if (status.st_uid != geteuid())
        return ctr_fail(error, EPERM, "belongs to another user");
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno == EWOULDBLOCK)
        return ctr_fail(error, EBUSY, "in use by another countd");
    return ctr_fail_system(error, errno);
}

int file_open(struct store_file *file, const char *path, struct ctr_error *error)
{
    *file = (struct store_file){.path = path};
    file->fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file->fd >= 0)
        return check_and_lock(file->fd, error);
    if (errno == ELOOP)
        return ctr_fail(error, ELOOP, "a symbolic link; name the file itself");
    return errno == ENOENT ? 0 : ctr_fail_system(error, errno);
}

int file_open_to_read(struct store_file *file, const char *path, struct ctr_error *error)
{
    *file = (struct store_file){.path = path};
    file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return file->fd < 0 ? ctr_fail_system(error, errno) : 0;
}

void file_move(struct store_file *file, const char *path)
{
    file->former = file->path;
    file->path = path;
    file->is_current = false;
}

struct buffer file_read(const struct store_file *file, struct extent extent)
{
    struct buffer part = {0};
    struct stat status;

    if (fstat(file->fd, &status) < 0 || extent.offset >= (uint64_t)status.st_size)
        return part;
    if (extent.size > status.st_size - extent.offset)
        extent.size = status.st_size - extent.offset;
    part.capacity = extent.size;
    part.items = allocate(extent.size, 1);
    while (part.count < extent.size) {
        ssize_t got = pread(file->fd, part.items + part.count, extent.size - part.count,
                            (off_t)(extent.offset + part.count));

        if (got <= 0)
            break;
        part.count += got;
    }
    return part;
}

/* Like the other steps of writing, gives false with errno. */
static bool write_at(int fd, const uint8_t *bytes, struct extent extent)
{
    for (uint64_t done = 0; done < extent.size;) {
        ssize_t written =
            pwrite(fd, bytes + done, extent.size - done, (off_t)(extent.offset + done));

        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

uint64_t entry_seal(uint64_t salt, uint64_t offset, const void *bytes, size_t size)
{
    return checksum(bytes, size) ^ (salt + offset);
}

/* Gives back the room that a failed write took, and returns its negative errno. */
static int abandon_write(struct store_file *file)
{
    int result = -errno;

    if (file->is_current)
        file->is_current = ftruncate(file->fd, file->journal.offset + file->journal.size) == 0;
    return result;
}

int file_append(struct store_file *file, const struct buffer *records, bool sync)
{
    struct buffer entry = {0};
    uint64_t offset = file->journal.offset + file->journal.size;
    int result = 0;

    put_bytes(&entry, (uint8_t[ENTRY_SEAL]){0}, ENTRY_SEAL);
    put_compressed(&entry, records);
    store_word(entry.items,
               entry_seal(file->salt, offset, entry.items + ENTRY_SEAL, entry.count - ENTRY_SEAL));
    if (!write_at(file->fd, entry.items, (struct extent){offset, entry.count}) ||
        (sync && fdatasync(file->fd) < 0))
        result = abandon_write(file);
    else
        file->journal.size += entry.count;
    free(entry.items);
    return result;
}

/* A checkpoint on its way into a file. */
struct placement {
    int fd;
    struct extents gaps;    /* the free space that is left */
    struct extents used;    /* by what the new checkpoint names */
    struct extents *places; /* for each block */
};

/* All that the present checkpoint and its journal leave. */
static struct extents find_free_space(const struct store_file *file)
{
    struct extents taken = {0};

    if (file->is_current) {
        each_item(extent, file->used)
            APPEND(&taken, extent);
        APPEND(&taken, (struct extent){file->journal.offset, file->journal.size + JOURNAL_GAP});
    }
    struct extents gaps = free_space_around(&taken, HEADER_ROOM);

    free(taken.items);
    return gaps;
}

static struct extent take_space(struct placement *placement, uint64_t least, uint64_t size)
{
    struct extent taken = free_space_take(&placement->gaps, least, size);

    APPEND(&placement->used, taken);
    return taken;
}

/* A block may be in several pieces, so that gaps in the file are used up. */
static bool write_block(struct placement *placement, const struct block *block,
                        struct extents *place)
{
    for (size_t done = 0; done < block->bytes.count;) {
        size_t left = block->bytes.count - done;
        struct extent piece = take_space(placement, left < LEAST_PIECE ? left : LEAST_PIECE, left);

        APPEND(place, piece);
        if (!write_at(placement->fd, block->bytes.items + done, piece))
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
        needed += space_taken_by(each.block->bytes.count);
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
    return write_at(fd, header, (struct extent){0, sizeof(header)});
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
    return write_at(placement->fd, checkpoint->items, first) &&
           write_at(placement->fd, checkpoint->items, spare) && fdatasync(placement->fd) == 0;
}

static void swap_extents(struct extents *a, struct extents *b)
{
    struct extents held = *a;

    *a = *b;
    *b = held;
}

/* Makes the file at fd hold the checkpoint. */
static int commit_checkpoint(struct store_file *file, int fd, const struct buffer *records,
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
    int result = done ? 0 : abandon_write(file);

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
    int result = commit_checkpoint(&file, fd, records, blocks);

    free(file.used.items);
    return result;
}

char *unforeseen_name(const char *path, const char *word)
{
    return format_text("%s.%s.%" PRId64, path, word, wall_clock());
}

/* The usual name reuses the room of a draft that a kill left. Another user may have taken it. */
static int open_draft(const char *path, char **draft)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;

    *draft = format_text("%s.new", path);
    unlink(*draft);
    int fd = open(*draft, flags, 0600);

    if (fd >= 0 || errno != EEXIST)
        return fd;
    free(*draft);
    *draft = unforeseen_name(path, "new");
    return open(*draft, flags, 0600);
}

/* Gives -1 with errno. */
static int open_directory(const char *path)
{
    char *copy = must(strdup(path));
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    free(copy);
    return fd;
}

static int rename_draft(struct store_file *file, const char *draft)
{
    const char *present = file->former ? file->former : file->path;

    if (file->keep_as && link(present, file->keep_as) < 0 && errno != ENOENT)
        return -errno;
    free(file->keep_as);
    file->keep_as = NULL;
    if (rename(draft, file->path) < 0)
        return -errno;
    /* Without this, a power cut could bring the old file back. */
    int directory = open_directory(file->path);

    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
    if (file->former)
        unlink(file->former);
    file->former = NULL;
    return 0;
}

static int replace_file(struct store_file *file, const struct buffer *records,
                        const struct stream_blocks *blocks)
{
    char *draft;
    int fd = open_draft(file->path, &draft);
    int result = fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 ? -errno : 0;

    if (!result)
        result = commit_checkpoint(file, fd, records, blocks);
    if (!result)
        result = rename_draft(file, draft);
    file->is_current = result == 0;
    if (file->is_current) {
        if (file->fd >= 0)
            close(file->fd);
        file->fd = fd;
    } else if (fd >= 0) {
        unlink(draft);
        close(fd);
    }
    free(draft);
    return result;
}

int file_checkpoint(struct store_file *file, const struct buffer *records,
                    const struct stream_blocks *blocks)
{
    if (!file_check(file))
        return replace_file(file, records, blocks);
    return commit_checkpoint(file, file->fd, records, blocks);
}

bool file_check(struct store_file *file)
{
    struct stat ours, named;

    if (file->is_current && fstat(file->fd, &ours) == 0)
        file->is_current = lstat(file->path, &named) == 0 && named.st_ino == ours.st_ino &&
                           named.st_dev == ours.st_dev &&
                           (uint64_t)ours.st_size >= file->journal.offset + file->journal.size;
    return file->is_current;
}

void file_mark_behind(const struct store_file *file)
{
    if (file->fd >= 0)
        futimens(file->fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {BEHIND_TIME}});
    else
        mknod(file->path, S_IFREG | 0600, 0);
}

bool file_is_behind(const struct store_file *file)
{
    struct stat status;

    return fstat(file->fd, &status) == 0 && status.st_mtime == BEHIND_TIME;
}

uint64_t file_room(const struct store_file *file)
{
    int directory = open_directory(file->path);
    uint64_t room = UINT64_MAX;
    struct statvfs system;
    struct stat status = {0};

    if (file->fd >= 0 && !file->former)
        fstat(file->fd, &status);
    /* A file system with no fixed size says that it has no blocks. */
    if (directory >= 0 && fstatvfs(directory, &system) == 0 && system.f_blocks)
        room = (uint64_t)system.f_bavail * system.f_frsize + (uint64_t)status.st_blocks * 512;
    if (directory >= 0)
        close(directory);
    return room;
}

void file_close(struct store_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    free(file->used.items);
    free(file->keep_as);
}
