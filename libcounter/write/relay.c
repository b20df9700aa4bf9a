/* A relay's arena has one writer, so a gauge is set by one store, and no update needs rseq. */
#include "write/relay.h"

#include <errno.h>
#include <sys/mman.h>

#include "write/cells.h"
#include "write/histogram.h"
#include "write/loss.h"
#include "write/prune.h"
#include "write/system.h"

void ctr_relay_note_round(struct ctr_writer *writer, bool is_up)
{
    struct ctr_layout_header *header = writer->file.header;
    uint32_t flags = header->flags & ~(uint32_t)CTR_LAYOUT_SOURCE_DOWN;
    bool was_up = flags == header->flags;

    if (is_up || was_up)
        store_relaxed(&header->relay_time, ctr_system_time(CLOCK_REALTIME));
    store_relaxed(&header->relay_due, ctr_system_time(CLOCK_MONOTONIC) + header->relay_patience);
    publish(&header->flags, is_up ? flags : flags | CTR_LAYOUT_SOURCE_DOWN);
}

static int make_file(struct ctr_writer *writer, const char *program, int64_t patience)
{
    struct ctr_file *file = &writer->file;
    int error =
        ctr_file_create(file, &writer->settings, program, sizeof *file->header, ctr_view_size(0));

    if (!error) {
        file->header->relay_patience = patience;
        ctr_relay_note_round(writer, true);
        error = ctr_file_publish(file);
    }
    if (error)
        ctr_file_discard(file);
    return error;
}

int ctr_relay_open(struct ctr_writer *writer, const char *program, mode_t more_rights,
                   int64_t patience)
{
    struct ctr_settings *settings = &writer->settings;

    *writer = (struct ctr_writer){0};
    ctr_settings_read(settings, program);
    if (!settings->directory)
        return -ENOENT;
    settings->mode |= more_rights;
    settings->stripes = 1;
    settings->flags = (settings->flags & CTR_LAYOUT_KEPT) | CTR_LAYOUT_RELAY;

    int error = make_file(writer, program, patience);

    if (error) {
        settings->by_rename = true;
        error = make_file(writer, program, patience);
    }
    if (error)
        return error;
    ctr_file_join(&writer->file);
    writer->views[0] = (char *)writer->file.header;
    ctr_prune(&writer->file, settings->directory, program);
    return 0;
}

void ctr_relay_close(struct ctr_writer *writer)
{
    ctr_file_leave(&writer->file, &writer->settings);
    for (unsigned view = 0; view < CTR_VIEWS; view++)
        if (writer->views[view])
            munmap(writer->views[view], ctr_view_size(view));
    *writer = (struct ctr_writer){0};
}

bool ctr_relay_define(struct ctr_writer *writer, const struct ctr_definition *definition,
                      const char *const *labels, struct ctr_series_parts *series,
                      enum ctr_layout_reason *reason)
{
    struct ctr_key key;

    if (!ctr_key_make(&key, definition, labels, reason) ||
        !ctr_trie_define(writer, &key, NULL, series, reason))
        return false;
    *reason = CTR_LAYOUT_NO_ROOM;
    return !ctr_layout_has_histogram(key.kind) || ctr_reserve_row(writer, series->part);
}

void ctr_relay_refuse(struct ctr_writer *writer, const char *name, enum ctr_layout_reason reason)
{
    struct ctr_definition definition = {.title = name, .kind = CTR_LAYOUT_COUNTER};
    enum ctr_layout_reason ignored;
    struct ctr_key key;

    ctr_key_make(&key, &definition, NULL, &ignored);
    ctr_note_refusal(writer, &key, reason);
}

static uint64_t *cell_of(const struct ctr_series_parts *series)
{
    return ctr_cells_of(series->block, series->record->slot);
}

void ctr_relay_add(struct ctr_writer *writer, const struct ctr_series_parts *series,
                   uint64_t amount)
{
    if (series->record->kind == CTR_LAYOUT_COUNTER)
        add_relaxed(cell_of(series), amount);
    else
        add_relaxed(&ctr_reserve_row(writer, series->part)->sum, amount);
    ctr_trie_list(writer, series);
}

void ctr_relay_observe(struct ctr_writer *writer, const struct ctr_series_parts *series,
                       int64_t value, uint64_t times)
{
    ctr_histogram_widen(series->part, value);
    add_relaxed(&ctr_reserve_row(writer, series->part)->buckets[ctr_bucket_of(value)], times);
}

void ctr_relay_set(struct ctr_writer *writer, const struct ctr_series_parts *series, int64_t digits,
                   unsigned scale, int64_t time)
{
    struct ctr_layout_value *value = series->part;

    if (series->record->kind == CTR_LAYOUT_GAUGE) {
        store_relaxed(cell_of(series), digits);
    } else {
        uint64_t stamp = time & ~(uint64_t)CTR_LAYOUT_SCALE_MASK;

        store_relaxed(&value->digits[scale], digits);
        publish(&value->stamp, (stamp ? stamp : CTR_LAYOUT_SCALE_MASK + 1) | scale);
    }
    ctr_trie_list(writer, series);
}

void ctr_relay_unset(const struct ctr_series_parts *series)
{
    struct ctr_layout_value *value = series->part;

    if (series->record->kind == CTR_LAYOUT_GAUGE)
        store_relaxed(cell_of(series), CTR_LAYOUT_ABSENT);
    else
        publish(&value->stamp, 0);
}
