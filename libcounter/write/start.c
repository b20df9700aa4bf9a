/* Makes the arena at the first definition, names the program, and leaves at exit. */
#include "write/start.h"

#include <errno.h>
#include <libcounter.h>
#include <string.h>

#include "write/private.h"
#include "write/prune.h"
#include "write/room.h"
#include "write/stripe.h"
#include "write/system.h"
#include "write/trace.h"

static bool has_failed;

static int make_file(struct ctr_room *room, const char *program)
{
    struct ctr_file *file = &room->file;
    int error = ctr_file_create(file, &room->settings, program, sizeof *file->header,
                                ctr_room_view_size(0));

    if (!error) {
        file->header->spares = ctr_stripe_spares(file->header->stripes);
        ctr_trace_begin(file->header);
        error = ctr_file_publish(file);
    }
    if (error)
        ctr_file_discard(file);
    return error;
}

/* What cannot be published still counts, for ctr_counter_get(). */
static struct ctr_room *make_room(const char *chosen)
{
    struct ctr_room *room = ctr_private_take(sizeof *room);

    if (!room)
        return NULL;

    const char *program = ctr_settings_read(&room->settings, chosen);

    while (make_file(room, program) < 0) {
        if (!room->settings.directory)
            return NULL;
        if (room->settings.by_rename)
            room->settings.directory = NULL;
        room->settings.by_rename = true;
    }
    ctr_file_join(&room->file);
    room->views[0] = (char *)room->file.header;
    return room;
}

static void prune(const struct ctr_room *room)
{
    const char *program = ctr_room_at(follow(&room->file.header->program), CTR_MAX_NAME + 1);

    if (program)
        ctr_prune(&room->file, room->settings.directory, program);
}

/* Each thread that finds no arena makes one, so that none waits; all but the first discard it. */
static struct ctr_layout_header *start_as(const char *program)
{
    if (ctr_room_header() || load_relaxed(&has_failed))
        return ctr_room_header();

    CTR_PUT_OFF_CANCELLATION;
    struct ctr_room *room = make_room(program);

    if (!room)
        store_relaxed(&has_failed, true);
    else if (publish_once(&ctr_own_room, room) == room)
        prune(room);
    else
        ctr_file_discard(&room->file);
    return ctr_room_header();
}

struct ctr_layout_header *ctr_start(void)
{
    return start_as(NULL);
}

static int rename_program(struct ctr_layout_header *header, const char *name)
{
    const char *current = ctr_room_at(follow(&header->program), CTR_MAX_NAME + 1);

    if (ctr_own_room->settings.program_is_fixed || (current && !strcmp(current, name)))
        return 0;

    uint32_t offset = ctr_room_take_string(name);

    if (!offset)
        return -ENOSPC;
    publish(&header->program, offset);
    publish_add(&header->generation, 1);
    prune(ctr_own_room);
    return 0;
}

int ctr_set_program(const char *name)
{
    if (!name || !*name)
        return -EINVAL;
    if (strlen(name) > CTR_MAX_NAME)
        return -ENAMETOOLONG;

    CTR_PUT_OFF_CANCELLATION;
    int saved_errno = errno;
    struct ctr_layout_header *header = start_as(name);

    ctr_room_enter();

    int error = header ? rename_program(header, name) : -ENOSPC;

    ctr_room_leave();
    errno = saved_errno;
    return error;
}

/* The mapping stays, so what later destructors and other threads count still arrives. */
__attribute__((destructor(101))) static void leave_at_exit(void)
{
    struct ctr_room *room = follow(&ctr_own_room);
    int saved_errno = errno;

    if (room)
        ctr_file_leave(&room->file, &room->settings);
    errno = saved_errno;
}
