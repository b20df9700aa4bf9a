/* The screen's loop: take a frame when one is due, take keys, and draw. */
#include "ctr-watch/screen/screen.h"

#include "common/base/clock.h"
#include "ctr-watch/screen/terminal.h"
#include "ctr-watch/screen/view.h"

#include <stdlib.h>
#include <sys/param.h>

bool screen_open(void)
{
    return terminal_open();
}

static void show_frame(struct view *view)
{
    history_add(&view->history, view->watch->frame);
    view_update(view);
    view_draw(view);
}

/* False means quit. */
static bool take_keys(struct view *view)
{
    wint_t key;

    for (int sort; (sort = get_wch(&key)) != ERR;) {
        if (!view_take_key(view, sort == KEY_CODE_YES ? -(int)key : (int)key))
            return false;
        view_draw(view);
    }
    return true;
}

void screen_run(struct watch *watch, struct output *output)
{
    struct view view = {watch, output};

    paint_prepare(output->colour);
    /* countd may take a moment over its history, so the values come first. */
    show_frame(&view);
    history_release(&view.history);
    history_recall(&view.history, watch);
    show_frame(&view);
    /* With a long interval, the first rates would be long in coming. */
    if (!watch->frame->covered)
        watch->due -= MAX(0, watch->interval - SECOND);
    while (!watch_is_over(watch) && terminal_wait(view.paused ? INT64_MAX : watch->due) &&
           take_keys(&view)) {
        if (view.paused || monotonic_clock() < watch->due)
            continue;
        watch_step(watch);
        show_frame(&view);
    }
    free(view.rows.items);
    text_release(&view.filter);
    history_release(&view.history);
    terminal_close();
}
