/*
 * ctr_detach() and ctr_set_directory(): a new file with the same parts at the same offsets, mapped
 * at the same addresses. So no handle needs finding or changing. Other processes go on defining
 * meanwhile. The copy loads used once, and leaves out whatever lies past that, which this process
 * has never seen.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "write/allocator.h"
#include "write/holder.h"
#include "write/inherited.h"
#include "write/loss.h"
#include "write/pin.h"
#include "write/prune.h"
#include "write/system.h"
#include "write/thread.h"
#include "write/trace.h"
#include "write/trie.h"

struct arena_copy {
    struct ctr_writer *old;
    struct ctr_layout_header *header; /* the new one, mapped as far as used */
    uint32_t used;
    bool failed;
    bool may_split_update; /* of another thread, between the two arenas */
};

static void *new_part(const struct arena_copy *copy, uint32_t offset)
{
    return (char *)copy->header + offset;
}

/* Maps a part of the old arena. If it cannot, the copy fails. */
static const void *old_part(struct arena_copy *copy, uint32_t offset, size_t size)
{
    const void *part = ctr_part_at(copy->old, offset, size);

    if (!part)
        copy->failed = true;
    return part;
}

/* Follows a link of the old arena. Gives 0 if its part was added after the copy began. */
static uint32_t follow_known(const struct arena_copy *copy, const uint32_t *link)
{
    uint32_t offset = follow(link);

    return offset < copy->used ? offset : 0;
}

/* Only on aarch64 is an add a load and a store, which could carry a total to the new arena. */
static void check_for_split_adds(struct arena_copy *copy, uint32_t offset)
{
#ifdef __aarch64__
    const struct ctr_layout_block *old =
        old_part(copy, offset, ctr_layout_block_size(copy->header));

    for (uint32_t row = 1; old && row <= copy->header->stripes; row++)
        for (uint32_t slot = 0; slot < CTR_LAYOUT_SLOTS; slot++)
            copy->may_split_update |= load_relaxed(&old->cells[row][slot]) != 0;
#endif
}

/* They stay where they are, at 0, because this process's threads have their addresses. */
static uint32_t copy_thread_cells(struct arena_copy *copy, const struct ctr_layout_block *block)
{
    uint32_t lists = follow_known(copy, &block->thread_cells);
    const uint32_t *firsts = lists ? old_part(copy, lists, CTR_LAYOUT_LISTS_SIZE) : NULL;

    for (uint32_t slot = 0; firsts && slot < CTR_LAYOUT_SLOTS; slot++) {
        uint32_t *link = (uint32_t *)new_part(copy, lists) + slot;

        for (uint32_t offset = follow_known(copy, &firsts[slot]); offset;) {
            const struct ctr_layout_thread_cell *old = old_part(copy, offset, sizeof *old);
            struct ctr_layout_thread_cell *cell = new_part(copy, offset);

            if (!old)
                return 0;
            *link = offset;
            cell->stripe = old->stripe;
            link = &cell->next;
            offset = follow_known(copy, &old->next);
        }
    }
    return lists;
}

/* Slots stay taken even if no record names them: this process may have a handle on one. */
static void copy_blocks(struct arena_copy *copy, const uint32_t *old_link, uint32_t *new_link)
{
    for (uint32_t number = 0;; number++) {
        uint32_t offset = follow_known(copy, old_link);
        const struct ctr_layout_block *old = offset ? old_part(copy, offset, sizeof *old) : NULL;
        struct ctr_layout_block *block = new_part(copy, offset);

        if (!old)
            return;
        check_for_split_adds(copy, offset);
        *new_link = offset;
        block->number = number;
        block->thread_cells = copy_thread_cells(copy, old);
        block->taken = load_relaxed(&old->taken);
        copy->header->last_block = offset;
        old_link = &old->next;
        new_link = &block->next;
    }
}

/* Its parts stay where they are, empty, because this process has the rows' addresses. */
static void copy_histogram(struct arena_copy *copy, const struct ctr_layout_record *record)
{
    const struct ctr_layout_histogram *old =
        old_part(copy, record->part, ctr_layout_part_size(copy->header, record->kind));
    struct ctr_layout_histogram *histogram = new_part(copy, record->part);

    if (old && load_relaxed(&old->max) >= 0)
        copy->may_split_update = true;
    ctr_trie_empty_histogram(histogram);
    for (uint32_t i = 0; old && i < ctr_layout_links(copy->header, record->kind); i++)
        histogram->rows[i] = follow_known(copy, &old->rows[i]);
}

/* A value starts again as never set, so it is not listed. */
static void place_in_block(const struct arena_copy *copy, struct ctr_layout_record *record,
                           uint32_t offset)
{
    struct ctr_layout_block *block = new_part(copy, record->block);

    if (block->taken <= record->slot)
        block->taken = record->slot + 1;
    record->listed = record->kind != CTR_LAYOUT_VALUE;
    if (record->listed) {
        block->records[record->slot] = offset;
        copy->header->generation++;
    }
}

static uint32_t copy_trie(struct arena_copy *copy, const uint32_t *link);

static uint32_t copy_branch(struct arena_copy *copy, uint32_t offset)
{
    const struct ctr_layout_branch *old = old_part(copy, offset, sizeof *old);

    if (!old)
        return 0;
    /* Under a branch that was added after the copy began, only the record it replaced is older. */
    if (offset >= copy->used)
        return copy_trie(copy, &old->replaced);

    struct ctr_layout_branch *branch = new_part(copy, offset);

    for (size_t i = 0; i < sizeof old->links / sizeof *old->links; i++)
        branch->links[i] = copy_trie(copy, &old->links[i]);
    return offset + CTR_LAYOUT_BRANCH;
}

static uint32_t copy_record(struct arena_copy *copy, uint32_t offset)
{
    const struct ctr_layout_record *old = ctr_trie_record(copy->old, offset);
    struct ctr_layout_record *record = new_part(copy, offset);

    if (!old)
        copy->failed = true;
    if (!old || old->block > copy->header->last_block)
        return 0;
    memcpy(record, old, sizeof *old + old->text_size);
    place_in_block(copy, record, offset);
    if (ctr_layout_has_histogram(record->kind))
        copy_histogram(copy, record);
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

/* This process keeps its sinks, and its handles with clashing titles, so those losses go on. */
static void copy_standing_losses(struct arena_copy *copy, const struct ctr_layout_header *old)
{
    const uint32_t reasons = ((1U << CTR_LAYOUT_REASONS) - 1) | 1U << CTR_LAYOUT_TITLES;
    uint32_t *link = &copy->header->first_loss;

    memcpy(copy->header->refused, old->refused, sizeof old->refused);
    memcpy(copy->header->unpublished, old->unpublished, sizeof old->unpublished);
    copy->header->unnamed_reasons = follow(&old->unnamed_reasons) & reasons;
    if (copy->header->unnamed_reasons) {
        copy->header->unnamed_when = old->unnamed_when;
        copy->header->unnamed_start = load_relaxed(&old->unnamed_start);
    }
    for (uint32_t offset = follow_known(copy, &old->first_loss); offset;) {
        const struct ctr_layout_loss *loss = old_part(copy, offset, sizeof *loss);
        struct ctr_layout_loss *kept = new_part(copy, offset);

        loss = loss ? old_part(copy, offset, sizeof *loss + loss->name_size) : NULL;
        if (!loss)
            return;
        if (reasons >> loss->reason & 1) {
            memcpy(kept, loss, sizeof *loss + loss->name_size);
            kept->next = 0;
            *link = offset;
            link = &kept->next;
        }
        offset = follow_known(copy, &loss->next);
    }
}

static int copy_arena(struct ctr_file *file, struct ctr_writer *writer,
                      const struct ctr_settings *settings, bool *may_split_update)
{
    const struct ctr_layout_header *old = ctr_header_of(writer);
    const char *program = ctr_program_of(writer);
    struct arena_copy copy = {.old = writer, .used = follow(&old->used)};
    int error = program ? ctr_file_create(file, settings, program, copy.used, 0) : -ENOMEM;

    if (error)
        return error;
    copy.header = file->header;
    copy.header->version = old->version;
    copy.header->spares = old->spares;
    copy.header->thread_stripes = old->thread_stripes;
    copy.header->extras = load_relaxed(&old->extras);
    copy.header->span_cost = load_relaxed(&old->span_cost);
    ctr_trace_begin(copy.header);
    copy_blocks(&copy, &old->first_block, &copy.header->first_block);
    copy.header->root = copy_trie(&copy, &old->root);
    copy_standing_losses(&copy, old);
    *may_split_update = copy.may_split_update;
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

static int move_to_new_file(struct ctr_writer *writer, const struct ctr_settings *settings,
                            bool *may_split_update)
{
    CTR_DEFER_CANCELLATION;
    struct ctr_file file = {.fd = -1};
    int error = copy_arena(&file, writer, settings, may_split_update);

    if (!error && !ctr_holder_release())
        error = -EBUSY;
    if (!error)
        error = move_views(writer, &file);
    if (error) {
        ctr_file_discard(&file);
        return error;
    }
    munmap(file.header, file.mapped);
    file.header = writer->file.header;
    file.mapped = writer->file.mapped;
    /* Only a recent sighting of countd is kept, or a server would go on leaving arenas for it. */
    if (settings->directory == writer->settings.directory &&
        file.created - writer->file.created <= CTR_HEARTBEAT_SECONDS)
        file.countd = writer->file.countd;
    ctr_file_join(&file);
    writer->file = file;
    writer->settings = *settings;
    ctr_reserve(writer, 0);
    ctr_inherited_note_detach();
    ctr_threads_note_detach();
    return 0;
}

/* That directory has a link for each thread, beside its own two. */
static bool may_have_other_threads(void)
{
    struct stat status;

    return fstatat(AT_FDCWD, "/proc/self/task", &status, 0) < 0 || status.st_nlink > 3;
}

static int detach(struct ctr_writer *writer, const struct ctr_settings *settings)
{
    sigset_t all, before;

    /* A handler that defined a series now would wait for us for ever. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    ctr_forbid_pins();

    bool has_threads = may_have_other_threads(), may_split_update = false;
    int error = move_to_new_file(writer, settings, &may_split_update);

    ctr_allow_pins();
    if (!error && has_threads && may_split_update)
        ctr_note_loss(writer, NULL, CTR_LAYOUT_MOVED);
    ctr_holder_claim_early();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int ctr_detach(void)
{
    struct ctr_writer *writer = follow(&ctr_own_writer);
    int saved_errno = errno;

    if (!writer)
        return 0;
    if (ctr_is_settled())
        return -EPERM;

    int error = detach(writer, &writer->settings);

    errno = saved_errno;
    return error;
}

static int move_to_directory(struct ctr_writer *writer, const char *path)
{
    CTR_DEFER_CANCELLATION;
    struct ctr_settings settings = writer->settings;

    if (settings.directory_is_fixed)
        return 0;
    settings.directory = ctr_settings_copy_path(path);
    if (!settings.directory)
        return -ENOMEM;
    if (writer->settings.directory && !strcmp(settings.directory, writer->settings.directory))
        return 0;
    settings.by_rename = false;

    int error = detach(writer, &settings);

    if (error) {
        settings.by_rename = true;
        error = detach(writer, &settings);
    }
    if (!error)
        ctr_prune(&writer->file, settings.directory, ctr_program_of(writer) ?: "");
    return error;
}

int ctr_set_directory(const char *path)
{
    if (!path || !*path)
        return -EINVAL;
    if (ctr_is_settled())
        return -EPERM;

    int saved_errno = errno;
    struct ctr_writer *writer = ctr_start();
    int error = writer ? move_to_directory(writer, path) : -ENOSPC;

    errno = saved_errno;
    return error;
}
