/*
 * Loads a store, asks it every kind of query, and samples on. Checksums would stop a fuzzer, so
 * the input is the file's parts, each a type, a size and bytes, and they are sealed here.
 */
#include "fuzz.h"

#include "common/base/list.h"
#include "query/report.h"
#include "store/journal.h"
#include "store/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum part_type { ENTRY, BLOCK, HEADER, DAMAGE };
enum { MAX_BLOCKS = 24 };

static void add_entry(struct buffer *journal, const uint8_t *bytes, size_t size)
{
    size_t start = journal->count;

    put_bytes(journal, (uint8_t[ENTRY_HEAD]){0}, ENTRY_HEAD);
    put_bytes(journal, bytes, size);
    store_word(journal->items + start + 8, size);
    seal(journal->items + start, ENTRY_HEAD + size);
}

static void add_block(struct buffer *file, const uint8_t *bytes, size_t size)
{
    uint8_t image[BLOCK_SIZE] = {0};

    memcpy(image + 8, bytes, size < BLOCK_SIZE - 8 ? size : BLOCK_SIZE - 8);
    seal(image, BLOCK_SIZE);
    if (file->count <= MAX_BLOCKS * BLOCK_SIZE)
        put_bytes(file, image, BLOCK_SIZE);
}

static void add_journal(struct buffer *file, const struct buffer *journal, struct cursor changes)
{
    store_word(file->items + HEADER_VERSION, STORE_VERSION);
    store_word(file->items + HEADER_BLOCKS, file->count / BLOCK_SIZE - 1);
    store_word(file->items + HEADER_JOURNAL, file->count);
    store_word(file->items + HEADER_JOURNAL_SIZE, journal->count);
    store_word(file->items + HEADER_SPARE, file->count - BLOCK_SIZE);
    for (size_t i = 0; i < HEADER_SIZE && has_more(&changes); i++)
        file->items[HEADER_SIZE - 1 - i] ^= *changes.next++;
    seal(file->items + HEADER_SEAL, HEADER_SIZE - HEADER_SEAL);
    put_bytes(file, journal->items, journal->count);
}

static struct buffer make_file(struct cursor input)
{
    struct buffer file = {0}, journal = {0};
    struct cursor header = {0}, damage = {0};

    put_bytes(&file, (uint8_t[BLOCK_SIZE]){STORE_MAGIC}, BLOCK_SIZE);
    while (has_more(&input)) {
        enum part_type type = *input.next++ % 4;
        struct cursor part = get_bytes(&input);

        if (type == ENTRY)
            add_entry(&journal, part.next, part.end - part.next);
        else if (type == BLOCK)
            add_block(&file, part.next, part.end - part.next);
        else
            *(type == HEADER ? &header : &damage) = part;
    }
    add_journal(&file, &journal, header);
    while (has_more(&damage))
        file.items[get_number(&damage, UINT64_MAX) % file.count] ^= 0x55;
    free(journal.items);
    return file;
}

static void ask(const struct ledger *ledger, const struct query *query)
{
    int64_t newest = timeline_newest(&ledger->timeline);
    struct ctr_snapshot snapshot = {0};
    struct view view;

    view_open(&view, ledger, query);
    report_totals(&view, 0, &snapshot);
    ctr_snapshot_release(&snapshot);
    int64_t start = view_window_start(&view, ledger->timeline.last.clock, 1000000000);
    int64_t samples[] = {start, view_oldest(&view), newest};

    for (size_t i = 0; i < 3; i++) {
        timeline_moment(&ledger->timeline, samples[i]);
        view_move(&view, samples[i]);
        report_window(&view, &snapshot);
        ctr_snapshot_release(&snapshot);
        report_totals(&view, samples[i], &snapshot);
        ctr_snapshot_release(&snapshot);
    }
    view_close(&view);
}

/* Whatever was loaded, what countd then writes must be readable. */
static void check_checkpoint(struct ledger *ledger)
{
    struct buffer records = {0};
    struct ledger copy = {0};

    journal_checkpoint(ledger, &records);
    ledger_init(&copy, MIN_RING_SIZE / BLOCK_SIZE);
    if (!journal_replay(&copy, &(struct cursor){records.items, records.items + records.count}))
        abort();
    ledger_release(&copy);
    free(records.items);
}

static void use(struct ledger *ledger)
{
    const char *names[] = {"arena"};

    check_checkpoint(ledger);
    timeline_resume(&ledger->timeline);
    for (int i = 0; i < 32; i++)
        ledger_record(ledger, timeline_now(&ledger->timeline));
    ask(ledger, &(struct query){.request = {.all = true, .foreign = true}});
    ask(ledger, &(struct query){.request.arenas = {names, 1}});
    each_item(account, ledger->accounts)
        account_sweep_claims(account);
    ask(ledger, &(struct query){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct buffer file = make_file((struct cursor){data, data + size});
    struct ledger ledger = {0};
    struct ctr_error error;
    int fd = memfd_create("store", MFD_CLOEXEC);

    if (write(fd, file.items, file.count) != (ssize_t)file.count)
        abort();
    ledger_init(&ledger, MIN_RING_SIZE / BLOCK_SIZE);
    if (store_load(&ledger, fd, &error) >= 0)
        use(&ledger);
    ledger_release(&ledger);
    close(fd);
    free(file.items);
    return 0;
}
