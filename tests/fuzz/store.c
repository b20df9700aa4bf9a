/*
 * Reads a store as -f does, and asks it every kind of query. Then loads it as countd does, samples
 * on, asks again, and loads what that writes. Checksums would stop a fuzzer, so the input is the
 * file's parts, each a type, a size and bytes, and they are sealed here. With a block or an entry
 * of version 1, that is the version. Any other input is tried as each later version.
 */
#include "fuzz.h"

#include "../programs/simulation.h"
#include "common/base/message.h"
#include "common/history/ledger/open.h"
#include "common/history/store/load.h"
#include "common/history/store/tiers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum part_type { OLD_ENTRY, OLD_BLOCK, HEADER, DAMAGE, CHECKPOINT, BLOCK, ENTRY, PART_TYPES };
enum { PAGE = 4096, MAX_PARTS = 64 };

struct fuzz_parts {
    struct cursor of[PART_TYPES][MAX_PARTS];
    size_t counts[PART_TYPES];
};

static void put_word(struct buffer *file, uint64_t word)
{
    uint8_t bytes[8];

    store_word(bytes, word);
    put_bytes(file, bytes, sizeof(bytes));
}

static void put_rest(struct buffer *file, struct cursor part)
{
    put_bytes(file, part.next, bytes_left(&part));
}

/* Uncompressed, so that the fuzzer's changes reach the records. */
static void put_plain(struct buffer *file, struct cursor part)
{
    put_number(file, 0);
    put_sized(file, part.next, bytes_left(&part));
}

static void add_version_1(struct buffer *file, const struct fuzz_parts *parts, uint64_t *header)
{
    for (size_t i = 0; i < parts->counts[OLD_BLOCK]; i++) {
        struct cursor part = parts->of[OLD_BLOCK][i];
        uint8_t image[PAGE] = {0};

        memcpy(image + 8, part.next, bytes_left(&part) < PAGE - 8 ? bytes_left(&part) : PAGE - 8);
        seal(image, PAGE);
        put_bytes(file, image, PAGE);
    }
    size_t journal = file->count;

    for (size_t i = 0; i < parts->counts[OLD_ENTRY]; i++) {
        size_t start = file->count;

        put_word(file, 0);
        put_word(file, bytes_left(&parts->of[OLD_ENTRY][i]));
        put_rest(file, parts->of[OLD_ENTRY][i]);
        seal(file->items + start, file->count - start);
    }
    memcpy(header + HEADER_VERSION,
           (uint64_t[]){1, 0, parts->counts[OLD_BLOCK], journal, file->count - journal,
                        journal - PAGE},
           6 * sizeof(*header));
}

/* A block's part starts with its stream's index and its last sample. */
static void add_later_version(struct buffer *file, const struct fuzz_parts *parts, uint64_t version,
                              uint64_t *header)
{
    struct buffer list = {0};

    for (size_t i = 0; i < parts->counts[BLOCK]; i++) {
        struct cursor part = parts->of[BLOCK][i];

        put_number(&list, get_magnitude(&part));
        put_number(&list, get_magnitude(&part));
        put_number(&list, 8);
        put_word(&list, checksum(part.next, bytes_left(&part)));
        put_number(&list, 1);
        put_number(&list, file->count);
        put_number(&list, bytes_left(&part));
        put_rest(file, part);
    }
    size_t start = file->count;

    put_word(file, 0);
    put_plain(file, cursor_over(list.items, list.count));
    put_plain(file, parts->counts[CHECKPOINT] ? parts->of[CHECKPOINT][0] : cursor_over(NULL, 0));
    seal(file->items + start, file->count - start);
    memcpy(header + HEADER_VERSION,
           (uint64_t[]){version, 0, 0, start, start, file->count - start, file->count},
           7 * sizeof(*header));
    for (size_t i = 0; i < parts->counts[ENTRY]; i++) {
        start = file->count;
        put_word(file, 0);
        put_plain(file, parts->of[ENTRY][i]);
        store_word(file->items + start, entry_seal(0, start, file->items + start + ENTRY_SEAL,
                                                   file->count - start - ENTRY_SEAL));
    }
    free(list.items);
}

static struct buffer make_file(struct cursor input, uint64_t version)
{
    static struct fuzz_parts parts;
    struct buffer file = {0};
    uint64_t header[HEADER_WORDS] = {0};

    memset(parts.counts, 0, sizeof(parts.counts));
    while (has_more(&input)) {
        enum part_type type = *input.next++ % PART_TYPES;
        struct cursor part = get_sized(&input);

        if (parts.counts[type] < MAX_PARTS)
            parts.of[type][parts.counts[type]++] = part;
    }
    bool is_old = parts.counts[OLD_ENTRY] || parts.counts[OLD_BLOCK];
    size_t size = 8 * (HEADER_WORDS - is_old);

    put_bytes(&file, (uint8_t[PAGE]){STORE_MAGIC}, PAGE);
    if (is_old)
        add_version_1(&file, &parts, header);
    else
        add_later_version(&file, &parts, version, header);
    for (unsigned word = HEADER_VERSION; word < HEADER_WORDS; word++)
        store_word(file.items + 8 * word, header[word]);
    for (size_t i = 0; parts.counts[HEADER] && i < size && has_more(&parts.of[HEADER][0]); i++)
        file.items[size - 1 - i] ^= *parts.of[HEADER][0].next++;
    seal(file.items + 8 * HEADER_SEAL, size - 8 * HEADER_SEAL);
    while (parts.counts[DAMAGE] && has_more(&parts.of[DAMAGE][0]))
        file.items[get_number(&parts.of[DAMAGE][0], UINT64_MAX) % file.count] ^= 0x55;
    return file;
}

static void ask(const struct ledger_view *view, struct request request)
{
    request.filter.slowest = true;
    request.marks = true;
    request.rates = true;
    for (request.type = REQUEST_PRESENT; request.type <= REQUEST_MARKS; request.type++) {
        struct query query = {.request = request};
        struct history_sample sample = {0};
        struct report_steps *steps = NULL;
        struct answer answer = {0};
        struct ctr_error error;

        report_answer(view, &query, &answer, &steps, &error);
        for (int step = 0; steps && step < 8 && report_next_step(steps, &sample); step++)
            ctr_snapshot_release(&sample.totals);
        report_steps_close(steps);
        answer_release(&answer);
    }
}

static void ask_everything(const struct ledger_view *view)
{
    struct period all = {.window = INT64_MAX / 2};
    struct period stepped = {.since = 1, .step = MINUTE, .at = view->now.wall - 1};
    const char *names[] = {"arena"};

    ask(view, (struct request){.all = true, .foreign = true, .processes = true, .period = all});
    ask(view, (struct request){.by_program = true, .period = stepped});
    ask(view, (struct request){.arenas = {names, 1}, .by_program = true, .period = stepped});
}

static void read_as_a_command_does(const char *path)
{
    struct ctr_error error;
    struct ledger ledger;
    struct store *store = &ledger.store;
    int loaded = ledger_open_to_read(&ledger, path, BLOCKS_ON_DEMAND, &error);

    if (loaded >= 0 && loaded != LOADED_INCOMPLETE && archive_newest(&store->archive)) {
        store_sample_pending(store,
                             timeline_true_time(&store->timeline, store->loaded.commit.time));
        ask_everything(&(struct ledger_view){&ledger, timeline_newest(&store->timeline),
                                             store->archive.settings.interval, .is_saved = true});
    }
    ledger_close(&ledger);
}

/* Whatever was loaded, what countd then writes must be readable. */
static void check_checkpoint(struct archive *archive)
{
    struct buffer records = journal_checkpoint(archive, (struct commit){0});
    struct archive copy = {.size = MIN_STORE_SIZE};

    if (!journal_replay(&copy, cursor_over(records.items, records.count), &(struct replayed){0}))
        abort();
    archive_release(&copy);
    free(records.items);
}

static void use(struct simulated_countd *simulation)
{
    struct ledger *ledger = &simulation->sampler.ledger;

    simulation->sampler.interval = SECOND;
    simulation->sampler.read_at = timeline_newest(&ledger->store.timeline);
    for (int i = 0; i < 2; i++) {
        simulation_wait(simulation, SECOND);
        simulation_sample(simulation, false);
        ask_everything(&(struct ledger_view){ledger, simulation->sampler.read_at, SECOND});
        simulation_status(simulation);
        check_checkpoint(&ledger->store.archive);
        each_item(account, ledger->accounts)
            account_sweep_claims(account);
        tiers_trim(&ledger->store.archive, tiers_bytes(&ledger->store.archive) / 2);
    }
    ledger->memory_limit = 0;
    ledger_tidy(ledger);
}

static void ignore_message(const char *text)
{
}

/* Frees the file. */
static void try_file(struct buffer file)
{
    struct simulated_countd simulation = {0};
    char path[] = "/dev/shm/store-fuzz.XXXXXX";
    struct ctr_error error;
    int fd = mkstemp(path);

    if (write(fd, file.items, file.count) != (ssize_t)file.count)
        abort();
    close(fd);
    free(file.items);
    message_sink = ignore_message;
    read_as_a_command_does(path);
    int result = ledger_open(&simulation.sampler.ledger, path, MIN_STORE_SIZE, SECOND, &error);

    unlink(path);
    if (result >= 0)
        use(&simulation);
    ledger_close(&simulation.sampler.ledger);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (uint64_t version = 2; version <= STORE_VERSION; version++)
        try_file(make_file(cursor_over(data, size), version));
    return 0;
}
