/* The screen's loop: take an answer when one is due, take keys, and draw. */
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

static void show_answer(struct screen_view *view)
{
    const struct watch *watch = view->watch;

    if (watch->answer.increase.window)
        trails_add_point(&view->trails, watch->answer.present.time, &watch->rows);
    view_update(view);
    view_draw(view);
}

/* False means quit. */
static bool take_keys(struct screen_view *view)
{
    wint_t key;

    for (int type; (type = get_wch(&key)) != ERR;) {
        if (!view_take_key(view, type == KEY_CODE_YES ? -(int)key : (int)key))
            return false;
        view_draw(view);
    }
    return true;
}

void screen_run(struct watch *watch, struct output *output)
{
    struct screen_view view = {watch, output};

    paint_prepare(output->colour);
    /* countd may take a moment over its history, so the values come first. */
    show_answer(&view);
    trails_release(&view.trails);
    recall_recent(&view.trails, watch);
    show_answer(&view);
    /* With a long interval, the first rates would be long in coming. */
    if (!watch->answer.increase.window)
        watch->due -= MAX(0, watch->interval - SECOND);
    while (!watch_is_over(watch)) {
        if (!terminal_wait(view.paused ? INT64_MAX : watch->due, watch->follower.news) ||
            !take_keys(&view))
            break;
        follower_notice(&watch->follower);
        if (view.paused || monotonic_clock() < watch->due)
            continue;
        watch_step(watch);
        show_answer(&view);
    }
    free(view.rows.items);
    text_release(&view.filter);
    trails_release(&view.trails);
    past_leave(&view.past);
    terminal_close();
}
