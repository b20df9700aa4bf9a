/* Adds marks to an arena, and to its trace. */
#include "write/mark.h"

#include <errno.h>
#include <libcounter.h>
#include <string.h>

#include "write/allocator.h"
#include "write/identity.h"
#include "write/loss.h"
#include "write/pin.h"
#include "write/system.h"
#include "write/trace.h"

struct ctr_layout_mark *ctr_mark_ring(struct ctr_writer *writer)
{
    return ctr_allocate_once(writer, &ctr_header_of(writer)->marks,
                             CTR_LAYOUT_MARKS * sizeof(struct ctr_layout_mark));
}

bool ctr_mark_add(struct ctr_writer *writer, const char *text, struct ctr_layout_mark *mark)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    struct ctr_layout_mark *ring = ctr_mark_ring(writer);

    *mark =
        (struct ctr_layout_mark){.pid = ctr_process_id(), .time = ctr_system_time(CLOCK_REALTIME)};
    memcpy(mark->text, text, ctr_fitting_length(text, CTR_MAX_NAME));
    if (!ring) {
        ctr_note_loss(writer, NULL, CTR_LAYOUT_DROPPED);
        return false;
    }
    mark->number = publish_add(&header->mark_count, 1) + 1;
    mark->check = ctr_layout_mark_check(mark);
    ring[(mark->number - 1) % CTR_LAYOUT_MARKS] = *mark;
    return true;
}

void ctr_mark(const char *text)
{
    int saved_errno = errno;
    struct ctr_writer *writer = ctr_start();
    struct ctr_layout_mark mark;

    if (writer) {
        ctr_pin_arena();
        ctr_mark_add(writer, text ? text : "", &mark);
        if (ctr_trace_is_on(ctr_header_of(writer)))
            ctr_trace_mark(&mark);
        ctr_unpin_arena();
    }
    errno = saved_errno;
}
