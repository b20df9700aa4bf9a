/* Makes the arena at the first definition, names the program, and leaves at exit. */
#include <errno.h>
#include <libcounter.h>
#include <string.h>

#include "write/allocator.h"
#include "write/holder.h"
#include "write/pin.h"
#include "write/private.h"
#include "write/prune.h"
#include "write/stripe.h"
#include "write/system.h"
#include "write/thread.h"
#include "write/trace.h"

static bool has_failed;

static int make_file(struct ctr_writer *writer, const char *program)
{
    struct ctr_file *file = &writer->file;
    int error =
        ctr_file_create(file, &writer->settings, program, sizeof *file->header, ctr_view_size(0));

    if (!error) {
        file->header->spares = ctr_stripe_spares(file->header->stripes);
        file->header->thread_stripes = writer->settings.thread_stripes;
        if (file->header->thread_stripes)
            file->header->version = CTR_LAYOUT_THREADED_VERSION;
        ctr_trace_begin(file->header);
        error = ctr_file_publish(file);
    }
    if (error)
        ctr_file_discard(file);
    return error;
}

/* Tries an unnamed file, then a hidden one, then memory, where ctr_counter_get() still works. */
static struct ctr_writer *make_writer(const char *chosen)
{
    struct ctr_writer *writer = ctr_private_allocate(sizeof *writer);

    if (!writer)
        return NULL;

    const char *program = ctr_settings_read(&writer->settings, chosen);

    writer->settings.thread_stripes = ctr_threads_prepare(writer->settings.thread_stripes);
    while (make_file(writer, program) < 0) {
        if (!writer->settings.directory)
            return NULL;
        if (writer->settings.by_rename)
            writer->settings.directory = NULL;
        writer->settings.by_rename = true;
    }
    ctr_file_join(&writer->file);
    writer->views[0] = (char *)writer->file.header;
    return writer;
}

static void prune(struct ctr_writer *writer)
{
    const char *program = ctr_program_of(writer);

    if (program)
        ctr_prune(&writer->file, writer->settings.directory, program);
}

/* Each thread that finds no arena makes one, so that none waits; all but the first discard it. */
static struct ctr_writer *start_as(const char *program)
{
    if (follow(&ctr_own_writer) || load_relaxed(&has_failed))
        return follow(&ctr_own_writer);

    CTR_DEFER_CANCELLATION;
    struct ctr_writer *writer = make_writer(program);

    if (!writer)
        store_relaxed(&has_failed, true);
    else if (publish_once(&ctr_own_writer, writer) == writer)
        prune(writer);
    else
        ctr_file_discard(&writer->file);
    return follow(&ctr_own_writer);
}

struct ctr_writer *ctr_start(void)
{
    return start_as(NULL);
}

static int rename_program(struct ctr_writer *writer, const char *name)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    const char *current = ctr_program_of(writer);

    if (writer->settings.program_is_fixed || (current && !strcmp(current, name)))
        return 0;

    uint32_t offset = ctr_allocate_string(writer, name);

    if (!offset)
        return -ENOSPC;
    publish(&header->program, offset);
    publish_add(&header->generation, 1);
    prune(writer);
    return 0;
}

int ctr_set_program(const char *name)
{
    if (!name || !*name)
        return -EINVAL;
    if (strlen(name) > CTR_MAX_NAME)
        return -ENAMETOOLONG;

    CTR_DEFER_CANCELLATION;
    int saved_errno = errno;
    struct ctr_writer *writer = start_as(name);

    ctr_pin_arena();

    int error = writer ? rename_program(writer, name) : -ENOSPC;

    ctr_unpin_arena();
    errno = saved_errno;
    return error;
}

/* The mapping stays, so what later destructors and other threads count still arrives. */
__attribute__((destructor(101))) static void leave_at_exit(void)
{
    struct ctr_writer *writer = follow(&ctr_own_writer);
    int saved_errno = errno;

    if (!writer)
        return;
    ctr_holder_exit();
    ctr_file_leave(&writer->file, &writer->settings);
    errno = saved_errno;
}
