/* Updates a lasting arena's one stripe, with atomic adds. */
#include "write/put.h"

#include "write/cells.h"
#include "write/histogram.h"
#include "write/lasting.h"
#include "write/loss.h"
#include "write/mark.h"
#include "write/system.h"
#include "write/value.h"

int ctr_put_open(struct ctr_writer *writer, const char *program)
{
    struct ctr_settings settings;

    ctr_settings_read_file(&settings);
    return ctr_lasting_open(writer, &settings, program);
}

static bool observe(struct ctr_writer *writer, const struct ctr_series_parts *parts, int64_t value)
{
    struct ctr_layout_row *row = ctr_reserve_row(writer, parts->part);

    if (!row) {
        ctr_note_loss(writer, parts->record->text, CTR_LAYOUT_DROPPED);
        return false;
    }
    ctr_histogram_widen(parts->part, value);
    add_relaxed(&row->buckets[ctr_bucket_of(value)], 1);
    add_relaxed(&row->sum, value);
    if (parts->record->kind == CTR_LAYOUT_TIMER) {
        store_relaxed(&row->last, value);
        store_relaxed(&row->last_stamp, ctr_system_time(CLOCK_REALTIME));
    }
    return true;
}

bool ctr_put_define(struct ctr_writer *writer, const struct ctr_definition *definition,
                    const char *const *labels, struct ctr_series_parts *series,
                    enum ctr_layout_reason *reason)
{
    struct ctr_key key;

    if (!ctr_key_make(&key, definition, labels, reason))
        return false;
    if (ctr_trie_define(writer, &key, NULL, series, reason))
        return true;
    /* Readers would warn of a refusal for ever, which a mistake in one command does not merit. */
    if (*reason != CTR_LAYOUT_KIND_CLASH)
        ctr_note_refusal(writer, &key, *reason);
    return false;
}

bool ctr_put_update(struct ctr_writer *writer, const struct ctr_series_parts *series,
                    int64_t amount, unsigned scale)
{
    if (series->record->kind == CTR_LAYOUT_VALUE) {
        ctr_value_store(writer, series, amount, scale);
        return true;
    }
    ctr_trie_list(writer, series);
    if (series->record->kind != CTR_LAYOUT_COUNTER)
        return observe(writer, series, amount);
    add_relaxed(ctr_cells_of(series->block, series->record->slot), amount);
    return true;
}

bool ctr_put_mark(struct ctr_writer *writer, const char *text)
{
    struct ctr_layout_mark mark;

    return ctr_mark_add(writer, text, &mark);
}
