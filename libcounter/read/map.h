/* An arena's bytes, in memory: which of them may be touched, and what happens if they vanish. */
#ifndef CTR_READ_MAP_H
#define CTR_READ_MAP_H

#include "format/layout.h"
#include "snapshot/error.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

struct ctr_map {
    char *base;                /* moves in ctr_map_update() */
    size_t size;               /* of the mapping */
    uint32_t used;             /* nothing at or past this is touched */
    uint64_t solid;            /* the most bytes other than zero that the file can hold */
    bool copied;               /* base is a private copy, and no longer follows the file */
    volatile sig_atomic_t cut; /* the file was truncated, and base now holds zeros */
    int fd;
    struct stat status;
    struct ctr_layout_header fixed; /* checked; good for the fields that never change */
};

/* Checks the header and maps it. The map owns fd, even on failure. */
int ctr_map_open(struct ctr_map *map, int fd, struct ctr_error *error);
void ctr_map_close(struct ctr_map *map);

/*
 * Every touch of base lies between these, so that ctr_reader_recover() can replace a truncated
 * file with zeros. They nest: pass what enter gave to leave, which returns result unless the file
 * was cut.
 */
struct ctr_map *ctr_map_enter(struct ctr_map *map);
int ctr_map_leave(struct ctr_map *outer, int result, struct ctr_error *error);

/* Catches up with the arena's growth. */
int ctr_map_update(struct ctr_map *map, struct ctr_error *error);

#define ctr_damaged(error, what, offset)                                                           \
    ctr_fail(error, EBADMSG, "damaged arena: bad %s at byte %u", what, (unsigned)(offset))

static inline uint32_t ctr_load32(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

/* word is an int64_t or a uint64_t. Its alignment is stated for i386, whose ABI promises less. */
static inline uint64_t ctr_load64(const void *word)
{
    typedef uint64_t whole __attribute__((aligned(8)));

    return __atomic_load_n((const whole *)word, __ATOMIC_ACQUIRE);
}

static inline const struct ctr_layout_header *ctr_map_header(const struct ctr_map *map)
{
    return (const void *)map->base;
}

/* The part at an offset, or NULL if it is misplaced. */
static inline const void *ctr_map_at(const struct ctr_map *map, uint32_t offset, uint64_t size,
                                     uint32_t alignment)
{
    bool fits =
        offset >= sizeof map->fixed && offset % alignment == 0 && offset + size <= map->used;

    return fits ? map->base + offset : NULL;
}

/* Copies the string at an offset. Returns false if it is misplaced, or too long. */
bool ctr_map_name(const struct ctr_map *map, uint32_t offset, char name[CTR_MAX_NAME + 1]);

/* Loads a link. Gives 0 if its part was made since ctr_map_update(), and so may not be mapped. */
static inline uint32_t ctr_map_link(const struct ctr_map *map, const uint32_t *link)
{
    uint32_t offset = ctr_load32(link);

    return offset >= map->used && offset < ctr_load32(&ctr_map_header(map)->used) ? 0 : offset;
}

#endif
