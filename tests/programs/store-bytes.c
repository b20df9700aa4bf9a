/*
 * usage: store-bytes STORE               writes all that a store holds, with nothing compressed
 *        store-bytes --hostile KIND FILE makes a small store that is costly to read
 */
#include "common/history/store/store.h"
#include "common/history/store/tiers.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_pages(const struct block *block)
{
    struct buffer plain = {0};

    each_pointer(page, block->pages) {
        struct cursor stored =
            cursor_over(block->bytes.items + page->offset, block->bytes.count - page->offset);

        get_compressed(&stored, &plain);
        fwrite(plain.items, 1, plain.count, stdout);
    }
    free(plain.items);
}

static void expand(const char *path)
{
    struct ctr_error error;
    struct store store;

    if (store_open_to_read(&store, path, BLOCKS_AT_ONCE, &error))
        errx(2, "%s: %s", path, error.text);
    struct buffer records = journal_checkpoint(&store.archive, (struct commit){0});

    fwrite(records.items, 1, records.count, stdout);
    each_item(stream, store.archive.streams)
        each_item(block, stream->blocks)
            write_pages(block);
    free(records.items);
    store_close(&store);
}

/* A zstd frame that says that it holds so many blocks of 128 KiB of zeros, and does. */
static void put_bomb(struct buffer *out, uint32_t blocks)
{
    uint32_t size = blocks << 17;
    uint8_t header[] = {0x28, 0xb5, 0x2f, 0xfd, 0xa0, size, size >> 8, size >> 16, size >> 24};
    struct buffer frame = {0};

    put_bytes(&frame, header, sizeof(header));
    while (blocks--)
        put_bytes(&frame, (uint8_t[]){blocks ? 2 : 3, 0, 0x10, 0}, 4);
    put_number(out, 1);
    put_sized(out, frame.items, frame.count);
    free(frame.items);
}

static struct block *block_with_bomb(const struct sample_list *samples)
{
    struct buffer bytes = {0};

    put_number(&bytes, 0);
    put_samples(&bytes, samples);
    put_number(&bytes, 1);
    put_number(&bytes, 0);
    put_bomb(&bytes, 8000);
    return block_from_bytes(bytes);
}

static void append_entry(struct store_file *file, const struct buffer *entry)
{
    uint64_t offset = file->journal.offset;
    uint8_t seal[ENTRY_SEAL];
    FILE *out = fopen(file->path, "ae");

    store_word(seal, entry_seal(file->salt, offset, entry->items, entry->count));
    fwrite(seal, 1, sizeof(seal), out);
    fwrite(entry->items, 1, entry->count, out);
    fclose(out);
}

static void make_hostile(const char *kind, const char *path)
{
    struct archive archive = {.settings = {MIN_STORE_SIZE, SECOND}, .head.before = 1};
    struct stream_blocks blocks = {0};
    struct store_file file = {path, .fd = -1};
    struct buffer entry = {0};

    archive_stream(&archive, STREAM_TIMELINE, 0);
    struct buffer records = journal_checkpoint(&archive, (struct commit){1});

    for (int i = 0; !strcmp(kind, "series") && i < 5000000; i++)
        put_bytes(&records, (uint8_t[]){RECORD_CREATE, 0, 0, 0, 0}, 5);
    /* Each of these makes the reader look through all the users before it. */
    for (int i = 0; !strcmp(kind, "users") && i < 4000000; i++)
        put_stream_record(&records, &(struct stream){STREAM_PROGRAMS, i < 20000 ? i : 19999});
    if (!strcmp(kind, "page"))
        APPEND(&blocks,
               (struct stream_block){0, block_with_bomb(&(struct sample_list){0, 1, {1}})});
    if (file_checkpoint(&file, &records, &blocks))
        errx(2, "%s: cannot be written", path);
    if (!strcmp(kind, "zeros")) {
        put_bomb(&entry, 8000);
        append_entry(&file, &entry);
    }
    _Exit(0);
}

int main(int argc, char **argv)
{
    if (argc == 2)
        expand(argv[1]);
    else if (argc == 4)
        make_hostile(argv[2], argv[3]);
    else
        errx(2, "usage: store-bytes STORE | --hostile zeros|series|users|page FILE");
    return 0;
}
