/* Adds up process gauges: the shares of the holders whose processes live (format/layout.h). */
#include "format/lifetime.h"
#include "read/catalog.h"

struct share_walk {
    struct ctr_catalog *catalog;
    int64_t *values;
    uint64_t bytes_left; /* shares never overlap, so a list that visits more than this is a loop */
    struct ctr_error *error;
};

/* The offset has been checked. Do not keep the result across ctr_map_update(), which moves it. */
static const struct ctr_layout_holder *holder_at(const struct ctr_map *map, uint32_t offset)
{
    return (const void *)(map->base + offset);
}

/* 1 or 0, or a negative errno. */
static int is_alive(const struct ctr_map *map, uint32_t holder_offset, struct ctr_error *error)
{
    const struct ctr_layout_holder *holder = holder_at(map, holder_offset);

    if (ctr_load32(&holder->watch) == CTR_LAYOUT_WATCH_LOCK) {
        int locked = ctr_layout_is_locked(map->fd, holder_offset);

        return locked < 0 ? ctr_fail_system(error, errno) : locked;
    }

    const uint32_t *word = ctr_map_at(map, ctr_load32(&holder->mutex_word), sizeof *word, 4);

    /* watch is loaded last: a thread that ends before its process changes it, and then the word. */
    return (word && ctr_load32(word) & CTR_LAYOUT_THREAD_MASK) ||
           ctr_load32(&holder->watch) == CTR_LAYOUT_WATCH_NONE;
}

/* Where a gauge's value goes, or NULL if the catalog does not list it. */
static int64_t *value_of(const struct share_walk *walk, uint32_t gauge)
{
    uint32_t number = gauge / CTR_LAYOUT_SLOTS, slot = gauge % CTR_LAYOUT_SLOTS;

    if (number >= walk->catalog->block_count)
        return NULL;
    const struct ctr_catalog_block *block = &walk->catalog->blocks[number];

    if (block->kinds[slot] != CTR_LAYOUT_PROCESS_GAUGE)
        return NULL;
    return &walk->values[block->indices[slot]];
}

static int add_share(struct share_walk *walk, const struct ctr_layout_share *share,
                     const struct ctr_layout_holder *holder, uint32_t turn)
{
    const struct ctr_map *map = walk->catalog->map;
    int64_t *value = value_of(walk, ctr_load32(&share->gauge));
    uint32_t block = ctr_load32(&share->block), slot = ctr_load32(&share->slot);

    if (!ctr_map_at(map, block, ctr_layout_block_size(&map->fixed), CTR_LAYOUT_LINE) ||
        slot >= CTR_LAYOUT_SLOTS)
        return ctr_damaged(walk->error, "share's block", block);
    if (!value)
        return 0;
    uint64_t sum = ctr_sum_cells(map, block, slot);

    /* Pairs with the fence after a new process has changed the turn, and before it zeroes cells. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (ctr_load32(&holder->turn) == turn)
        *value = (int64_t)((uint64_t)*value + sum);
    return 0;
}

static int add_holder(struct share_walk *walk, uint32_t holder_offset)
{
    struct ctr_map *map = walk->catalog->map;
    uint32_t turn = ctr_load32(&holder_at(map, holder_offset)->turn);
    int alive = turn % 2 ? is_alive(map, holder_offset, walk->error) : 0;

    if (alive <= 0)
        return alive;
    /* The newest share is first in its list, so the map is updated after that link is loaded. */
    uint32_t offset = ctr_load32(&holder_at(map, holder_offset)->first_share);
    size_t size = ctr_layout_cell_rows(&map->fixed) * sizeof(uint64_t);
    int result = ctr_map_update(map, walk->error);

    while (offset && !result) {
        const struct ctr_layout_share *share = ctr_map_at(map, offset, sizeof *share, 4);

        if (!share || walk->bytes_left < size)
            return ctr_damaged(walk->error, "share", offset);
        walk->bytes_left -= size;
        result = add_share(walk, share, holder_at(map, holder_offset), turn);
        offset = ctr_load32(&share->next);
    }
    return result;
}

int ctr_catalog_add_shares(struct ctr_catalog *catalog, int64_t *values, struct ctr_error *error)
{
    struct ctr_map *map = catalog->map;
    int live = ctr_layout_is_locked(map->fd, CTR_LAYOUT_LOCK_LIVE);

    /* Nothing is held in an arena that has ended, or in a copy, whatever its holders say. */
    if (live <= 0)
        return live < 0 ? ctr_fail_system(error, errno) : 0;
    uint32_t offset = ctr_load32(&ctr_map_header(map)->first_holder);
    int result = ctr_map_update(map, error);
    /* Twice the size, since shares may be added meanwhile. */
    struct share_walk walk = {catalog, values, 2 * (uint64_t)map->used + (1 << 20), error};

    for (unsigned count = 0; offset && !result; count++) {
        if (count == CTR_LAYOUT_MAX_HOLDERS ||
            !ctr_map_at(map, offset, sizeof(struct ctr_layout_holder), CTR_LAYOUT_LINE))
            return ctr_damaged(error, "holder", offset);
        result = add_holder(&walk, offset);
        offset = ctr_load32(&holder_at(map, offset)->next);
    }
    return result;
}
