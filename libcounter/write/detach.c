/*
 * ctr_detach(): a new file with the same parts at the same offsets, mapped at the same addresses.
 * So no handle needs finding or changing. Other processes go on defining meanwhile; what they
 * add past our one look at used is unknown to this process, and is left out.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "write/allocator.h"
#include "write/system.h"
#include "write/trace.h"
#include "write/trie.h"

struct arena_copy {
    struct ctr_layout_header *header; /* the new one, mapped as far as used */
    uint32_t used;
    bool failed;
};

static void *new_part(const struct arena_copy *copy, uint32_t offset)
{
    return (char *)copy->header + offset;
}

static uint32_t known(const struct arena_copy *copy, const uint32_t *link)
{
    uint32_t offset = follow(link);

    return offset < copy->used ? offset : 0;
}

static void copy_blocks(struct arena_copy *copy, const uint32_t *old_link, uint32_t *new_link)
{
    for (uint32_t number = 0; (*new_link = known(copy, old_link)); number++) {
        const struct ctr_layout_block *old = ctr_part_at(*new_link, sizeof *old);
        struct ctr_layout_block *block = new_part(copy, *new_link);

        if (!old) {
            copy->failed = true;
            return;
        }
        block->number = number;
        copy->header->last_block = *new_link;
        old_link = &old->next;
        new_link = &block->next;
    }
}

/* The rows stay where they are, empty, because this process has their addresses. */
static void copy_histogram(struct arena_copy *copy, uint32_t offset)
{
    const struct ctr_layout_histogram *old =
        ctr_part_at(offset, ctr_trie_histogram_size(copy->header));
    struct ctr_layout_histogram *histogram = new_part(copy, offset);

    copy->failed |= !old;
    ctr_trie_empty_histogram(histogram);
    for (uint32_t stripe = 0; old && stripe < ctr_layout_stripes(copy->header); stripe++)
        histogram->rows[stripe] = known(copy, &old->rows[stripe]);
}

static void list(const struct arena_copy *copy, struct ctr_layout_record *record, uint32_t offset)
{
    struct ctr_layout_block *block = new_part(copy, record->block);

    block->records[record->slot] = offset;
    if (block->taken <= record->slot)
        block->taken = record->slot + 1;
    record->listed = 1;
    copy->header->generation++;
}

static uint32_t copy_trie(struct arena_copy *copy, const uint32_t *link);

/* All that came with a branch made after our look is unknown here, but the record it replaced. */
static uint32_t copy_branch(struct arena_copy *copy, uint32_t offset)
{
    const struct ctr_layout_branch *old = ctr_part_at(offset, sizeof *old);

    copy->failed |= !old;
    if (!old || offset >= copy->used)
        return old ? copy_trie(copy, &old->replaced) : 0;

    struct ctr_layout_branch *branch = new_part(copy, offset);

    for (size_t i = 0; i < sizeof old->links / sizeof *old->links; i++)
        branch->links[i] = copy_trie(copy, &old->links[i]);
    return offset + CTR_LAYOUT_BRANCH;
}

static uint32_t copy_record(struct arena_copy *copy, uint32_t offset)
{
    const struct ctr_layout_record *old = ctr_trie_record(offset);
    struct ctr_layout_record *record = new_part(copy, offset);

    copy->failed |= !old;
    if (!old || old->block > copy->header->last_block)
        return 0;
    memcpy(record, old, sizeof *old + old->text_size);
    list(copy, record, offset);
    if (record->histogram)
        copy_histogram(copy, record->histogram);
    record->same_name = copy_trie(copy, &old->same_name);
    record->same_hash = copy_trie(copy, &old->same_hash);
    return offset;
}

/* Returns the link for the new arena. */
static uint32_t copy_trie(struct arena_copy *copy, const uint32_t *link)
{
    uint32_t offset = follow(link);

    if (offset & CTR_LAYOUT_BRANCH)
        return copy_branch(copy, offset - CTR_LAYOUT_BRANCH);
    return offset && offset < copy->used ? copy_record(copy, offset) : 0;
}

static int copy_arena(struct ctr_file *file, const struct ctr_writer *writer)
{
    const struct ctr_layout_header *old = writer->file.header;
    const char *program = ctr_part_at(follow(&old->program), CTR_MAX_NAME + 1);
    struct arena_copy copy = {.used = follow(&old->used)};
    int error = program ? ctr_file_create(file, &writer->settings, program, copy.used, 0) : -ENOMEM;

    if (error)
        return error;
    copy.header = file->header;
    copy.header->spares = old->spares;
    copy.header->span_cost = load_relaxed(&old->span_cost);
    ctr_trace_begin(copy.header);
    copy_blocks(&copy, &old->first_block, &copy.header->first_block);
    copy.header->root = copy_trie(&copy, &old->root);
    return copy.failed ? -ENOMEM : ctr_file_publish(file);
}

/* The largest first: if any is refused it is that one, and then nothing has changed. */
static int move_views(struct ctr_writer *writer, const struct ctr_file *file)
{
    for (int view = CTR_VIEWS - 1; view >= 0; view--) {
        if (view == 0)
            ctr_file_leave(&writer->file, &writer->settings);
        if (writer->views[view] &&
            !ctr_system_map(writer->views[view], ctr_view_size(view), file->fd))
            return -errno;
    }
    return 0;
}

static int detach(struct ctr_writer *writer)
{
    CTR_DEFER_CANCELLATION;
    struct ctr_file file = {.fd = -1};
    int error = copy_arena(&file, writer);

    if (error || (error = move_views(writer, &file))) {
        ctr_file_discard(&file);
        return error;
    }
    munmap(file.header, file.mapped);
    file.header = writer->file.header;
    file.mapped = writer->file.mapped;
    ctr_file_join(&file);
    writer->file = file;
    return 0;
}

int ctr_detach(void)
{
    struct ctr_writer *writer = follow(&ctr_own_writer);
    int saved_errno = errno;
    sigset_t all, before;

    if (!writer)
        return 0;
    /* A handler that defined a series now would wait for us for ever. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    ctr_forbid_pins();

    int error = detach(writer);

    ctr_allow_pins();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
    return error;
}
