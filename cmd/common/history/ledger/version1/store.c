/* Reads the journal and then the ring, and says what of them is damaged. */
#include "common/history/ledger/version1/parts.h"

#include <inttypes.h>
#include <stdlib.h>

int v1_read(struct v1_store *store, const struct store_file *file, struct ctr_error *error)
{
    uint64_t header[HEADER_WORDS];
    int result = load_header(file, header, error);

    if (result < 0)
        return result;
    size_t whole = v1_read_journal(store, file, header);

    if (!whole)
        return load_incomplete(error, "damaged; its totals and history are lost");
    v1_read_ring(store, file, header[V1_BLOCKS]);

    uint64_t damaged = header[V1_BLOCKS] - store->blocks.count;

    if (whole < header[V1_JOURNAL_SIZE])
        return load_incomplete(error, "damaged; what was counted after sample %" PRId64 " is lost",
                               store->timeline.last);
    if (damaged)
        return load_damaged(
            error, "%" PRIu64 " damaged block%s; totals are whole, but older history is lost",
            damaged, damaged == 1 ? "" : "s");
    if (store->spare.count)
        return load_damaged(error, "damaged, but nothing is lost");
    return LOADED_WHOLE;
}

static void free_program(struct v1_program *program)
{
    each_item(series, program->series) {
        each_item(track, series->tracks)
            free(track.parts.items);
        free(series->tracks.items);
        free(series);
    }
    free(program->series.items);
    free(program->lanes.items);
    free(program->marks.items);
    free(program);
}

void v1_release(struct v1_store *store)
{
    each_item(account, store->accounts) {
        each_item(program, account->programs)
            free_program(program);
        free(account->programs.items);
        free(account->cells.items);
        free(account->ahead.items);
        free(account->receipts.items);
        free(account);
    }
    free(store->accounts.items);
    free(store->journal.items);
    free(store->spare.items);
    free(store->ring.items);
    free(store->blocks.items);
    ctr_pool_release(&store->pool);
}
