/* Maps as much of an arena as is in use, and none of its holes. */
#include "read/map.h"
#include "read/arena.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define FIRST_MAPPING (256 << 10)
#define TMPFS_TYPE 0x01021994 /* musl comes without <linux/magic.h> */

/* cp turns idle cells into holes. More than this many bytes of them only serve to waste time. */
#define MAX_HOLES (256 << 20)
#define MAX_COMPRESSION 16

bool ctr_arena_recognise(const void *bytes, size_t size)
{
    return size >= strlen(CTR_LAYOUT_MAGIC) &&
           !memcmp(bytes, CTR_LAYOUT_MAGIC, strlen(CTR_LAYOUT_MAGIC));
}

static int check_header(const struct ctr_layout_header *header, size_t size,
                        struct ctr_error *error)
{
    if (!size)
        return ctr_fail(error, EBADMSG, "not an arena: the file is empty");
    if (!ctr_arena_recognise(header, size))
        return ctr_fail(error, EBADMSG, "not an arena");
    if (size < sizeof *header)
        return ctr_fail(error, EBADMSG, "damaged arena: cut short within its header");
    if (ctr_layout_is_known(__builtin_bswap32(header->version)))
        return ctr_fail(error, ENOTSUP, "arena from a machine of the other byte order");
    if (header->version > CTR_LAYOUT_THREADED_VERSION)
        return ctr_fail(error, ENOTSUP, "arena of version %u, which needs a newer libcounter",
                        header->version);
    if (!ctr_layout_is_known(header->version))
        return ctr_damaged(error, "version", offsetof(struct ctr_layout_header, version));
    if (!header->stripes || header->stripes > CTR_MAX_STRIPES ||
        header->spares > CTR_LAYOUT_MAX_SPARES ||
        header->thread_stripes > CTR_LAYOUT_MAX_THREAD_STRIPES)
        return ctr_damaged(error, "stripe count", offsetof(struct ctr_layout_header, stripes));
    return 0;
}

int ctr_map_open(struct ctr_map *map, int fd, struct ctr_error *error)
{
    *map = (struct ctr_map){.fd = fd};
    if (fstat(fd, &map->status))
        return ctr_fail_system(error, errno);
    if (!S_ISREG(map->status.st_mode))
        return ctr_fail(error, EBADMSG, "not an arena: not a regular file");
    ssize_t size = pread(fd, &map->fixed, sizeof map->fixed, 0);
    int result = size < 0 ? ctr_fail_system(error, errno) : check_header(&map->fixed, size, error);

    if (result)
        return result;
    void *base = mmap(NULL, FIRST_MAPPING, PROT_READ, MAP_SHARED, fd, 0);

    if (base == MAP_FAILED)
        return ctr_fail_system(error, errno);
    map->base = base;
    map->size = FIRST_MAPPING;
    return 0;
}

void ctr_map_close(struct ctr_map *map)
{
    if (map->base)
        munmap(map->base, map->size);
    close(map->fd);
}

static uint64_t allocated(const struct ctr_map *map)
{
    return (uint64_t)map->status.st_blocks * 512;
}

static void replace_mapping(struct ctr_map *map, void *base, size_t size)
{
    munmap(map->base, map->size);
    map->base = base;
    map->size = size;
}

static int widen(struct ctr_map *map, uint32_t used, struct ctr_error *error)
{
    if (used <= map->size)
        return 0;
    size_t size = used < UINT32_MAX / 3 ? used + used / 2 : used;
    void *base = mremap(map->base, map->size, size, MREMAP_MAYMOVE);

    if (base == MAP_FAILED)
        return ctr_fail_system(error, errno);
    map->base = base;
    map->size = size;
    return 0;
}

/* tmpfs fills each hole that a mapping reads, so only the data between them is fetched. */
static int copy_around_holes(struct ctr_map *map, uint32_t used, struct ctr_error *error)
{
    char *copy = mmap(NULL, used, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (copy == MAP_FAILED)
        return ctr_fail_system(error, errno);
    replace_mapping(map, copy, used);
    map->copied = true;
    off_t at = lseek(map->fd, 0, SEEK_DATA);

    while (at >= 0 && at < used) {
        off_t end = lseek(map->fd, at, SEEK_HOLE);

        if (end > used)
            end = used;
        ssize_t size = end > at ? pread(map->fd, copy + at, end - at, at) : 0;

        if (size <= 0)
            return ctr_fail(error, EBADMSG, "the arena changed while it was read");
        at = lseek(map->fd, at + size, SEEK_DATA);
    }
    return 0;
}

/* The file has fewer blocks than bytes in use: it has holes, or its file system compresses. */
static int map_sparse(struct ctr_map *map, uint32_t used, struct ctr_error *error)
{
    struct statfs system;

    if (used - allocated(map) > MAX_HOLES)
        return ctr_fail(error, EBADMSG, "damaged arena: over %d MiB of what it uses are holes",
                        MAX_HOLES >> 20);
    if (lseek(map->fd, 0, SEEK_HOLE) >= used) {
        map->solid = used;
        return widen(map, used, error);
    }
    if (fstatfs(map->fd, &system))
        return ctr_fail_system(error, errno);
    if (system.f_type == TMPFS_TYPE)
        return copy_around_holes(map, used, error);
    map->solid *= MAX_COMPRESSION;
    return widen(map, used, error);
}

static int extend(struct ctr_map *map, uint32_t used, struct ctr_error *error)
{
    if ((used > allocated(map) || used > map->status.st_size) && fstat(map->fd, &map->status))
        return ctr_fail_system(error, errno);
    if (used > map->status.st_size)
        return ctr_fail(error, EBADMSG, "damaged arena: cut short at byte %lld of %u",
                        (long long)map->status.st_size, used);
    map->solid = allocated(map);
    return used <= allocated(map) ? widen(map, used, error) : map_sparse(map, used, error);
}

int ctr_map_update(struct ctr_map *map, struct ctr_error *error)
{
    uint32_t used = ctr_load32(&ctr_map_header(map)->used);

    if (used < sizeof map->fixed || used < map->used)
        return ctr_damaged(error, "size", offsetof(struct ctr_layout_header, used));
    if (used == map->used)
        return 0;
    if (map->copied)
        return ctr_fail(error, EBADMSG, "the arena changed while it was read");
    int result = extend(map, used, error);

    if (!result)
        map->used = used;
    return result;
}

bool ctr_map_name(const struct ctr_map *map, uint32_t offset, char name[CTR_MAX_NAME + 1])
{
    const char *shared = ctr_map_at(map, offset, 1, 1);
    size_t limit = map->used - offset;

    if (limit > CTR_MAX_NAME + 1)
        limit = CTR_MAX_NAME + 1;
    return shared && memccpy(name, shared, '\0', limit);
}
