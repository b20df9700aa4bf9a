/* Reads a store's file into a ledger, within bounds of time and memory, and reports from that. */
#include "common/ask/saved.h"

#include "common/base/draft.h"
#include "common/base/exit.h"
#include "common/base/text.h"
#include "common/history/ledger/open.h"
#include "common/history/report/report.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

/*
 * What reading a store may take: so much, and so much more for each MiB of its file. The costliest
 * that countd writes, with long help texts that repeat or with version 1's samples to replay, take
 * under half of this.
 */
#define BASE_MEMORY (INT64_C(192) << 20)
#define MEMORY_A_MIB (INT64_C(256) << 20)
#define BASE_TIME (3 * SECOND)
#define TIME_A_MIB (2 * SECOND)

#define GUARD_TICK (10 * MILLISECOND)

/* How often it starts again, if countd writes a checkpoint while the file is being read. */
#define MOST_TRIES 10

/*
 * A few bytes of a hostile file can stand for a great many series, users or samples, in more ways
 * than could each be given a limit. So a timer watches what the process uses, and ends it.
 */
static struct {
    int64_t memory; /* the most that the process may have had resident, in bytes */
    int64_t ticks_left;
    struct text complaint;
} guard;

static int64_t peak_memory(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return (int64_t)usage.ru_maxrss << 10;
}

static _Noreturn void give_up(void)
{
    ssize_t written = write(STDERR_FILENO, guard.complaint.data, guard.complaint.length);

    (void)written;
    _exit(trouble_status);
}

static void on_tick(int number)
{
    guard.ticks_left--;
    if (guard.ticks_left < 0 || peak_memory() > guard.memory)
        give_up();
}

static void set_ticks(int64_t period)
{
    struct timeval tick = {0, (suseconds_t)(period / MICROSECOND)};

    setitimer(ITIMER_PROF, &(struct itimerval){tick, tick}, NULL);
}

static void start_guard(const char *path)
{
    struct stat status = {0};

    stat(path, &status);
    /* Holes in a sparse file cost its maker nothing. */
    int64_t kib = MIN(status.st_size, (int64_t)status.st_blocks * 512) >> 10;

    guard.memory = peak_memory() + BASE_MEMORY + kib * (MEMORY_A_MIB >> 10);
    guard.ticks_left = (BASE_TIME + kib * (TIME_A_MIB >> 10)) / GUARD_TICK;
    text_printf(&guard.complaint, "%s: ", program_invocation_short_name);
    text_add_printable(&guard.complaint, path);
    text_add(&guard.complaint, ": damaged: it takes far more time or memory to read than any "
                               "store of its size\n");
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    set_ticks(GUARD_TICK);
}

static void stop_guard(void)
{
    set_ticks(0);
    text_release(&guard.complaint);
}

/* An answer may come to need each block in memory, and one page of each decompressed. */
static void check_pages(const struct archive *archive)
{
    uint64_t room = guard.memory;

    each_item(stream, archive->streams) {
        each_item(block, stream->blocks) {
            if (block->size > room || block->largest_page > room - block->size)
                give_up();
            room -= block->size + block->largest_page;
        }
    }
}

/* Returns an enum load_result, or a failure. Close the ledger whatever the result. */
static int read_ledger(struct ledger *ledger, const struct request *request,
                       struct ctr_error *error)
{
    /* What is given out piece by piece could not be taken back, if the file changed meanwhile. */
    bool comes_in_pieces = request->type == REQUEST_HISTORY || request->as_store;

    start_guard(request->store);
    int result = ledger_open_to_read(ledger, request->store,
                                     comes_in_pieces ? BLOCKS_AT_ONCE : BLOCKS_ON_DEMAND, error);

    check_pages(&ledger->store.archive);
    stop_guard();
    return result;
}

/* A store that lacks some counts is refused: no loss could say which, or since when. */
static int check_ledger(const struct ledger *ledger, int loaded, const char *path,
                        const struct ctr_error *cause, struct ctr_snapshot *notes,
                        struct ctr_error *error)
{
    if (loaded < 0)
        return ctr_fail(error, loaded == -EAGAIN ? EAGAIN : EIO, "%s: %s", path, cause->text);
    if (loaded == LOADED_INCOMPLETE)
        return ctr_fail(error, EIO, "%s: %s; countd --store salvages the rest from a copy", path,
                        cause->text);
    if (!archive_newest(&ledger->store.archive))
        return ctr_fail(error, EIO, "%s: the store has no samples", path);
    if (loaded == LOADED_DAMAGED)
        must_succeed(ctr_snapshot_warn(notes, "%s: %s", path, cause->text));
    return 0;
}

static void give_steps(struct report_steps *steps, sample_taker *take, void *context)
{
    struct ctr_snapshot previous = {0};

    for (struct history_sample sample = {0}; report_next_step(steps, &sample);) {
        take(context, &previous, &sample);
        ctr_snapshot_release(&previous);
        previous = sample.totals;
        previous.mark_count = 0;
        sample = (struct history_sample){0};
    }
    ctr_snapshot_release(&previous);
}

static int give_store(const struct ledger_view *view, const struct query *query, FILE *file,
                      struct ctr_error *error)
{
    FILE *store = report_make_store(view, query, error);

    if (!store)
        return -EIO;
    copy_rest(store, file);
    fclose(store);
    return 0;
}

/* Whoever may read the file may see all that it holds. */
static int report_from(struct ledger *ledger, struct request *request, struct answer *answer,
                       sample_taker *take, void *context, struct ctr_error *error)
{
    struct store *store = &ledger->store;
    struct query query = {.request = *request};
    struct report_steps *steps = NULL;
    /* The asker's choice, which a report knows nothing of. */
    bool shows_increase = answer->windowed;

    store_sample_pending(store, timeline_true_time(&store->timeline, store->loaded.commit.time));
    struct ledger_view view = {ledger, timeline_newest(&store->timeline),
                               store->archive.settings.interval, .is_saved = true};
    int result = report_answer(&view, &query, answer, &steps, error);

    answer->windowed = shows_increase;
    if (store->on_demand.has_changed)
        return ctr_fail(error, EAGAIN, "%s: it keeps changing faster than it can be read",
                        request->store);
    if (result)
        return -EINVAL;
    request->period = query.request.period;
    if (request->as_store)
        result = give_store(&view, &query, request->store_file, error);
    else if (steps)
        give_steps(steps, take, context);
    report_steps_close(steps);
    return result;
}

int ask_saved_store(struct request *request, struct answer *answer, sample_taker *take,
                    void *context, struct ctr_error *error)
{
    bool shows_increase = answer->windowed;
    int result = -EAGAIN;

    for (int tries = 0; result == -EAGAIN && tries < MOST_TRIES; tries++) {
        struct ctr_error cause;
        struct ledger ledger;
        int loaded = read_ledger(&ledger, request, &cause);

        if (tries)
            answer_release(answer);
        answer->source = FROM_STORE;
        answer->windowed = shows_increase;
        result =
            check_ledger(&ledger, loaded, request->store, &cause, answer_values(answer), error);
        if (!result)
            result = report_from(&ledger, request, answer, take, context, error);
        ledger_close(&ledger);
    }
    return result;
}
