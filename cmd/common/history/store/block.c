/* Puts chunks into pages and pages into a block, and finds them again. */
#include "common/history/store/block.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/*
 * Reading one tally means decompressing its page, which at this size takes about 10 microseconds.
 */
enum { PAGE_BYTES = 8192 };

#define MAX_ID (UINT64_MAX / 2)

static void list_pages(struct block *block, struct cursor *in)
{
    while (has_more(in)) {
        struct block_page page = {.first = get_number(in, MAX_ID)};

        page.last = page.first + get_number(in, MAX_ID);
        page.offset = in->next - block->bytes.items;
        uint64_t size = get_plain_size(in);

        if (size > block->largest_page)
            block->largest_page = size;
        APPEND(&block->pages, page);
    }
}

struct block *block_from_bytes(struct buffer bytes)
{
    static uint64_t serial;

    if (!bytes.count) {
        free(bytes.items);
        return NULL;
    }
    struct block *block = allocate(1, sizeof(*block));
    struct cursor in = cursor_over(bytes.items, bytes.count);
    struct sample_list samples;

    block->bytes = bytes;
    block->size = bytes.count;
    block->checksum = checksum(bytes.items, bytes.count);
    block->serial = ++serial;
    block->holders = 1;
    block->tier = get_number(&in, TIERS - 1);
    get_samples(&in, &samples);
    list_pages(block, &in);
    if (in.bad || !samples.count) {
        block_release(block);
        return NULL;
    }
    block->sample_count = samples.count;
    block->before = samples.before;
    block->last = samples.numbers[samples.count - 1];
    return block;
}

void block_leave_in_file(struct block *block, struct block_file *file)
{
    struct buffer start = {0};

    if (!block->pages.count)
        return;
    put_bytes(&start, block->bytes.items, block->pages.items[0].offset);
    free(block->bytes.items);
    block->bytes = start;
    block->file = file;
}

/* False if a countd has written something else in the block's place. */
static bool fetch_pages(struct block *block)
{
    struct buffer bytes = read_extents(block->file->fd, &block->place);

    if (bytes.count != block->size || checksum(bytes.items, bytes.count) != block->checksum) {
        block->file->has_changed = true;
        free(bytes.items);
        return false;
    }
    free(block->bytes.items);
    block->bytes = bytes;
    block->file = NULL;
    return true;
}

struct block *block_with_samples(const struct block *block, const struct sample_list *samples)
{
    struct cursor in = cursor_over(block->bytes.items, block->bytes.count);
    struct buffer bytes = {0};
    struct sample_list former;

    assert(!block->file);
    put_number(&bytes, get_magnitude(&in)); /* the tier */
    get_samples(&in, &former);
    put_samples(&bytes, samples);
    put_bytes(&bytes, in.next, bytes_left(&in));
    return block_from_bytes(bytes);
}

struct block *block_hold(struct block *block)
{
    block->holders++;
    return block;
}

void block_release(struct block *block)
{
    if (!block || --block->holders)
        return;
    free(block->bytes.items);
    free(block->pages.items);
    free(block->place.items);
    free(block);
}

static void finish_page(struct block_builder *builder)
{
    if (!builder->page.count)
        return;
    put_number(&builder->pages, builder->first);
    put_number(&builder->pages, builder->last - builder->first);
    put_compressed(&builder->pages, &builder->page);
    builder->page.count = 0;
}

void block_add_chunk(struct block_builder *builder, uint64_t id, struct tally_chunk *chunk,
                     unsigned sample_count)
{
    assert(id > builder->last);
    builder->chunk.count = 0;
    if (!chunk_encode(chunk, sample_count, &builder->chunk))
        return;
    if (!builder->page.count) {
        builder->first = id;
        builder->last = id;
    }
    put_number(&builder->page, id - builder->last);
    put_sized(&builder->page, builder->chunk.items, builder->chunk.count);
    builder->last = id;
    if (builder->page.count >= PAGE_BYTES)
        finish_page(builder);
}

struct block *block_finish(struct block_builder *builder, unsigned tier,
                           const struct sample_list *samples)
{
    struct buffer bytes = {0};

    finish_page(builder);
    if (builder->pages.count) {
        put_number(&bytes, tier);
        put_samples(&bytes, samples);
        put_bytes(&bytes, builder->pages.items, builder->pages.count);
    }
    free(builder->pages.items);
    free(builder->page.items);
    free(builder->chunk.items);
    return block_from_bytes(bytes);
}

void block_reader_open(struct block_reader *reader, const struct block *block)
{
    struct cursor in = cursor_over(block->bytes.items, block->bytes.count);

    if (reader->serial == block->serial)
        return;
    reader->serial = block->serial;
    reader->page = NULL;
    get_magnitude(&in); /* the tier */
    get_samples(&in, &reader->samples);
}

static bool is_in_page(const struct block_page *page, uint64_t id)
{
    return id >= page->first && id <= page->last;
}

static int compare_with_entry(const void *key, const void *element)
{
    uint64_t id = *(const uint64_t *)key;
    const struct page_entry *entry = element;

    return (id > entry->id) - (id < entry->id);
}

size_t block_page_index(const struct block *block, uint64_t id)
{
    size_t low = 0, high = block->pages.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (block->pages.items[middle].last < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct block_page *find_page(const struct block *block, uint64_t id)
{
    size_t index = block_page_index(block, id);
    struct block_page *page = index < block->pages.count ? &block->pages.items[index] : NULL;

    if (!page || !is_in_page(page, id) || page->absent[id / 64 % 4] >> id % 64 & 1)
        return NULL;
    return page;
}

bool block_may_have(const struct block *block, uint64_t id)
{
    return find_page(block, id) != NULL;
}

static void open_page(struct block_reader *reader, const struct block *block,
                      struct block_page *page)
{
    struct cursor stored =
        cursor_over(block->bytes.items + page->offset, block->bytes.count - page->offset);
    struct cursor in = get_compressed(&stored, &reader->plain);
    uint64_t id = page->first;

    reader->page = page;
    reader->entries.count = 0;
    memset(page->absent, 0xff, sizeof(page->absent));
    while (has_more(&in)) {
        id += get_number(&in, MAX_ID);
        page->absent[id / 64 % 4] &= ~(UINT64_C(1) << id % 64);
        APPEND(&reader->entries, (struct page_entry){id, get_sized(&in)});
    }
}

bool block_find_chunk(struct block_reader *reader, struct block *block, uint64_t id,
                      struct cursor *chunk)
{
    struct block_page *page = reader->page;
    const struct page_entry *entry = NULL;

    assert(reader->serial == block->serial);
    if (!page || !is_in_page(page, id))
        page = find_page(block, id);
    if (!page || (block->file && !fetch_pages(block)))
        return false;
    if (page != reader->page)
        open_page(reader, block, page);
    /* Tallies are mostly asked for in the order of their ids. */
    size_t next = reader->last_found + 1;

    if (next < reader->entries.count && reader->entries.items[next].id == id)
        entry = &reader->entries.items[next];
    else if (reader->entries.count)
        entry = bsearch(&id, reader->entries.items, reader->entries.count, sizeof(*entry),
                        compare_with_entry);
    if (!entry)
        return false;
    reader->last_found = entry - reader->entries.items;
    *chunk = entry->chunk;
    return true;
}

void block_reader_release(struct block_reader *reader)
{
    free(reader->plain.items);
    free(reader->entries.items);
}
