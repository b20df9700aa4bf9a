/* Marks: a ring of the latest events, each checked so that a reader can tell a torn one. */
#include <errno.h>
#include <libcounter.h>
#include <string.h>
#include <unistd.h>

#include "write/allocator.h"
#include "write/start.h"
#include "write/system.h"
#include "write/trace.h"

static struct ctr_layout_mark *find_marks(struct ctr_layout_header *header)
{
    size_t size = CTR_LAYOUT_MARKS * sizeof(struct ctr_layout_mark);
    uint32_t offset = follow(&header->marks);

    if (!offset)
        offset = publish_once(&header->marks, ctr_allocate(size, CTR_LAYOUT_LINE));
    return offset ? ctr_part_at(offset, size) : NULL;
}

/* As much as fits, ending on a whole UTF-8 character. */
static size_t fitting_length(const char *text)
{
    size_t length = strnlen(text, CTR_MAX_NAME);

    while (length > CTR_MAX_NAME - 3 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

static void add_mark(struct ctr_layout_header *header, const char *text)
{
    struct ctr_layout_mark mark = {.pid = getpid(), .time = ctr_system_time(CLOCK_REALTIME)};
    struct ctr_layout_mark *marks = find_marks(header);

    memcpy(mark.text, text, fitting_length(text));
    if (ctr_trace_is_on(header))
        ctr_trace_mark(&mark);
    if (!marks) {
        add_relaxed(&header->dropped, 1);
        return;
    }
    mark.number = publish_add(&header->mark_count, 1) + 1;
    mark.check = ctr_layout_mark_check(&mark);
    marks[(mark.number - 1) % CTR_LAYOUT_MARKS] = mark;
}

void ctr_mark(const char *text)
{
    int saved_errno = errno;
    struct ctr_layout_header *header = ctr_start();

    if (header) {
        ctr_pin_arena();
        add_mark(header, text ? text : "");
        ctr_unpin_arena();
    }
    errno = saved_errno;
}
