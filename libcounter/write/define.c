/* Defines series of every kind, and binds their handles. */
#include "write/define.h"

#include <errno.h>

#include "write/cells.h"
#include "write/histogram.h"
#include "write/holder.h"
#include "write/loss.h"
#include "write/pin.h"
#include "write/private.h"
#include "write/wiped.h"

#define BLOCKS_PER_GROUP 128
#define GROUPS (CTR_MAX_SERIES / CTR_LAYOUT_SLOTS / BLOCKS_PER_GROUP + 1)

/*
 * The handles that the functions give out: groups of blocks, each with a handle for every slot.
 * Nobody sees one before it is bound, so it can start as zeros and not as CTR_UNBOUND_.
 */
static void *groups[GROUPS];

static void *ensure_table(void **link, size_t size)
{
    void *table = follow(link);

    if (table)
        return table;
    table = ctr_private_allocate(size);
    return table ? publish_once(link, table) : NULL;
}

static struct ctr_handle *common_handle(const struct ctr_series_parts *parts)
{
    uint32_t number = parts->block->number;
    void **group =
        ensure_table(&groups[number / BLOCKS_PER_GROUP], BLOCKS_PER_GROUP * sizeof *group);

    if (!group)
        return NULL;

    struct ctr_handle *handles =
        ensure_table(&group[number % BLOCKS_PER_GROUP], CTR_LAYOUT_SLOTS * sizeof *handles);

    return handles ? &handles[parts->record->slot] : NULL;
}

/* All of a histogram's handles share the rows that its common handle has. */
static bool attach_rows(struct ctr_handle *handle, const struct ctr_series_parts *parts)
{
    struct ctr_handle *common = common_handle(parts);

    if (!common)
        return false;

    void *rows = follow(&common->data);

    if (!rows)
        rows = publish_once(&common->data, ctr_rows_new(parts));
    if (rows)
        publish(&handle->data, rows);
    return rows != NULL;
}

static bool attach_wiped_word(struct ctr_handle *handle)
{
    if (!publish_once(&handle->data, ctr_wiped_word_new()))
        return false;
    /* Now, while the process may still be able to open its arena's file. */
    ctr_holder_own();
    return true;
}

static bool bind(struct ctr_handle *handle, const struct ctr_series_parts *parts)
{
    unsigned kind = parts->record->kind, slot = parts->record->slot;

    if (follow(&handle->state) >= CTR_HANDLE_BOUND)
        return true;
    if (ctr_layout_has_histogram(kind) && !attach_rows(handle, parts))
        return false;
    if (kind == CTR_LAYOUT_PROCESS_GAUGE && !attach_wiped_word(handle))
        return false;
    if (kind == CTR_LAYOUT_PROCESS_GAUGE || kind == CTR_LAYOUT_VALUE)
        ctr_handle_bind_to(handle, parts->offset, slot);
    else
        ctr_handle_bind_to(handle, (uintptr_t)ctr_cells_of(parts->block, slot), slot);
    return true;
}

static bool publish_series(struct ctr_writer *writer, const struct ctr_definition *definition,
                           const char *const *labels, struct ctr_layout_record *overflow,
                           struct ctr_series_parts *parts)
{
    struct ctr_key key;
    enum ctr_layout_reason reason;

    if (!ctr_key_make(&key, definition, labels, &reason) ||
        !ctr_trie_define(writer, &key, overflow, parts, &reason)) {
        if (!overflow)
            ctr_note_refusal(writer, &key, reason);
        return false;
    }
    if (key.kind != CTR_LAYOUT_VALUE)
        ctr_trie_list(writer, parts);
    return true;
}

/* Binds a static handle, or the series' common one if that is NULL. Returns it, or NULL. */
static struct ctr_handle *define(struct ctr_handle *handle, const struct ctr_definition *definition,
                                 const char *const *labels, struct ctr_layout_record *overflow,
                                 struct ctr_series_parts *parts)
{
    int saved_errno = errno;
    struct ctr_writer *writer = ctr_start();

    if (definition->kind == CTR_LAYOUT_TIMER)
        ctr_timer_prepare(writer);
    ctr_pin_arena();

    bool is_published = writer && publish_series(writer, definition, labels, overflow, parts);

    if (is_published && !handle)
        handle = common_handle(parts);

    bool is_bound = is_published && handle && bind(handle, parts);

    if (is_published && !is_bound && !overflow)
        ctr_note_unbound(parts->record);
    ctr_unpin_arena();
    errno = saved_errno;
    return is_bound ? handle : NULL;
}

void ctr_handle_bind(struct ctr_handle *handle)
{
    struct ctr_series_parts parts;

    if (follow(&handle->state) == CTR_HANDLE_UNBOUND &&
        !define(handle, handle->definition, NULL, NULL, &parts))
        publish_once(&handle->state, CTR_HANDLE_SINK);
}

struct ctr_handle *ctr_define(const struct ctr_definition *definition, const char *const *labels,
                              struct ctr_layout_record *overflow, struct ctr_series_parts *parts)
{
    struct ctr_handle *handle = define(NULL, definition, labels, overflow, parts);

    /* Callers hand this to other threads by a plain store, as in "if (!c) c = define(...)". */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return handle;
}

static void *define_or_sink(enum ctr_layout_kind kind, const char *category, const char *title,
                            const char *help, const char *const *labels)
{
    struct ctr_definition definition = {category, title, help, kind};
    struct ctr_series_parts parts;
    struct ctr_handle *handle = ctr_define(&definition, labels, NULL, &parts);

    return handle ? handle : &ctr_sink;
}

struct ctr_counter *ctr_counter_define(const char *category, const char *title, const char *help,
                                       const char *const *labels)
{
    return define_or_sink(CTR_LAYOUT_COUNTER, category, title, help, labels);
}

struct ctr_gauge *ctr_gauge_define(const char *category, const char *title, const char *help,
                                   const char *const *labels)
{
    return define_or_sink(CTR_LAYOUT_GAUGE, category, title, help, labels);
}

struct ctr_histogram *ctr_histogram_define(const char *category, const char *title,
                                           const char *help, const char *const *labels)
{
    return define_or_sink(CTR_LAYOUT_HISTOGRAM, category, title, help, labels);
}

struct ctr_timer *ctr_timer_define(const char *category, const char *title, const char *help,
                                   const char *const *labels)
{
    return define_or_sink(CTR_LAYOUT_TIMER, category, title, help, labels);
}

struct ctr_process_gauge *ctr_process_gauge_define(const char *category, const char *title,
                                                   const char *help, const char *const *labels)
{
    return define_or_sink(CTR_LAYOUT_PROCESS_GAUGE, category, title, help, labels);
}

struct ctr_value *ctr_value_define(const char *category, const char *title, const char *help,
                                   const char *const *labels)
{
    return define_or_sink(CTR_LAYOUT_VALUE, category, title, help, labels);
}
