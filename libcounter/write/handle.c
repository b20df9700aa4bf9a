/* Turns definitions into handles. Threads that race to fill one in store the same values. */
#include "write/handle.h"

#include <errno.h>

#include "write/allocator.h"
#include "write/histogram.h"
#include "write/private.h"
#include "write/start.h"
#include "write/stripe.h"
#include "write/timer.h"
#include "write/trie.h"

#define BLOCKS_PER_GROUP 128
#define GROUPS (CTR_MAX_SERIES / CTR_LAYOUT_SLOTS / BLOCKS_PER_GROUP + 1)

/*
 * A series has one such handle in a process, so that defining it again takes no memory. Nobody sees
 * one before it is filled in, so it needs no CTR_UNBOUND_.
 */
static void *groups[GROUPS];

static struct ctr_handle sink = CTR_SINK_HANDLE;

static void *ensure(void **link, size_t size)
{
    void *table = follow(link);

    if (table)
        return table;
    table = ctr_private_allocate(size);
    return table ? publish_once(link, table) : NULL;
}

static struct ctr_handle *shared_handle(const struct ctr_series_parts *parts)
{
    uint32_t number = parts->block->number;
    void **group = ensure(&groups[number / BLOCKS_PER_GROUP], BLOCKS_PER_GROUP * sizeof(void *));
    struct ctr_handle *handles =
        group ? ensure(&group[number % BLOCKS_PER_GROUP], CTR_LAYOUT_SLOTS * sizeof *handles)
              : NULL;

    return handles ? &handles[parts->record->slot] : NULL;
}

static bool attach_histogram(struct ctr_handle *handle, const struct ctr_series_parts *parts)
{
    struct ctr_handle *shared = shared_handle(parts);
    void *rows = shared ? follow(&shared->data) : NULL;

    if (!shared || (!rows && !(rows = ctr_rows_new(parts))))
        return false;
    publish(&handle->data, publish_once(&shared->data, rows));
    return true;
}

static bool fill(struct ctr_handle *handle, const struct ctr_series_parts *parts)
{
    if (follow(&handle->state) == CTR_HANDLE_BOUND)
        return true;
    if (parts->record->histogram && !attach_histogram(handle, parts))
        return false;
    uintptr_t cell = (uintptr_t)&parts->block->cells[1][parts->record->slot];
    intptr_t area = ctr_stripe_rseq_offset();

    _Static_assert(sizeof parts->block->cells[0] == 1 << CTR_STRIPE_BITS_, "programs inline it");
    store_relaxed(&handle->cell, cell);
    store_relaxed(&handle->stripes, ctr_own_header()->stripes);
    publish(&handle->rseq_offset, area ? area : CTR_NO_RSEQ_);
    publish(&handle->state, CTR_HANDLE_BOUND);
    return true;
}

/* Fills in handle, or the series' shared one if that is NULL. Returns it, or NULL. */
static struct ctr_handle *define(struct ctr_handle *handle, const struct ctr_definition *definition,
                                 const char *const *labels)
{
    int saved_errno = errno;
    struct ctr_layout_header *header = ctr_start();
    struct ctr_series_parts parts;

    if (definition->kind == CTR_LAYOUT_TIMER)
        ctr_timer_prepare(header);
    ctr_pin_arena();

    bool defined = header && ctr_trie_define(definition, labels, &parts) &&
                   (handle || (handle = shared_handle(&parts))) && fill(handle, &parts);

    ctr_unpin_arena();
    errno = saved_errno;
    return defined ? handle : NULL;
}

void ctr_handle_bind(struct ctr_handle *handle)
{
    if (follow(&handle->state) == CTR_HANDLE_UNBOUND && !define(handle, handle->definition, NULL))
        publish_once(&handle->state, CTR_HANDLE_SINK);
}

static void *define_shared(enum ctr_layout_kind kind, const char *category, const char *title,
                           const char *help, const char *const *labels)
{
    struct ctr_handle *handle =
        define(NULL, &(struct ctr_definition){category, title, help, kind}, labels);

    /* Callers hand this to other threads by a plain store, as in "if (!c) c = define(...)". */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return handle ? handle : &sink;
}

struct ctr_counter *ctr_counter_define(const char *category, const char *title, const char *help,
                                       const char *const *labels)
{
    return define_shared(CTR_LAYOUT_COUNTER, category, title, help, labels);
}

struct ctr_gauge *ctr_gauge_define(const char *category, const char *title, const char *help,
                                   const char *const *labels)
{
    return define_shared(CTR_LAYOUT_GAUGE, category, title, help, labels);
}

struct ctr_histogram *ctr_histogram_define(const char *category, const char *title,
                                           const char *help, const char *const *labels)
{
    return define_shared(CTR_LAYOUT_HISTOGRAM, category, title, help, labels);
}

struct ctr_timer *ctr_timer_define(const char *category, const char *title, const char *help,
                                   const char *const *labels)
{
    return define_shared(CTR_LAYOUT_TIMER, category, title, help, labels);
}
