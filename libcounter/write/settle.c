/* ctr_settle(): makes every system call that the library would need later, and then no more. */
#include <errno.h>
#include <libcounter.h>

#include "write/allocator.h"
#include "write/histogram.h"
#include "write/holder.h"
#include "write/identity.h"
#include "write/mark.h"
#include "write/pin.h"
#include "write/private.h"
#include "write/slowest.h"
#include "write/system.h"
#include "write/value.h"

/* A new series takes up to this many times more private memory than room in the arena. */
#define PRIVATE_PER_SHARED 4

static bool prepare_series(struct ctr_writer *writer, const struct ctr_series_parts *parts)
{
    if (parts->record->kind == CTR_LAYOUT_VALUE)
        ctr_value_prepare(parts);
    return !ctr_layout_has_histogram(parts->record->kind) || ctr_reserve_row(writer, parts->part);
}

static bool prepare_slowest(struct ctr_writer *writer, const struct ctr_series_parts *parts)
{
    return parts->record->kind != CTR_LAYOUT_TIMER || ctr_slowest_table(writer, parts->part);
}

/* Each step is taken even if an earlier one fails, so that as little as possible is lost. */
static bool prepare_arena(struct ctr_writer *writer, size_t spare)
{
    int failures = 0;

    failures += !ctr_trie_visit(writer, prepare_series);
    failures += !ctr_mark_ring(writer);
    failures += !ctr_trie_visit(writer, prepare_slowest);
    failures += !ctr_reserve(writer, spare);
    failures += !ctr_holder_prepare();
    if (spare > ctr_header_of(writer)->size)
        spare = ctr_header_of(writer)->size;
    failures += !ctr_private_reserve((uint64_t)spare * PRIVATE_PER_SHARED);
    return failures == 0;
}

int ctr_settle(size_t spare)
{
    if (ctr_is_settled())
        return -EALREADY;

    int saved_errno = errno;
    struct ctr_writer *writer = ctr_start();

    ctr_timer_prepare(writer);
    ctr_identity();
    ctr_pin_arena();

    bool is_prepared = writer && prepare_arena(writer, spare);

    store_relaxed(&ctr_settled, true);
    ctr_unpin_arena();
    errno = saved_errno;
    return is_prepared ? 0 : -ENOSPC;
}
