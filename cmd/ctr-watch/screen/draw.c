/* Divides the screen, and draws its first and last lines and the page of keys. */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/numbers.h"
#include "ctr-watch/screen/view.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#define MOST_DETAILS_HEIGHT 14
#define LEAST_LIST_HEIGHT 4
#define KEY_WIDTH 18

struct key_help {
    const char *name, *meaning;
};

static const struct key_help all_keys[] = {
    {"Up Down k j", "select a row"},
    {"PgUp PgDn ^B ^F", "scroll by a page"},
    {"Home End g G", "go to the first or the last row"},
    {"s", "sort by the next column"},
    {"r", "reverse the order"},
    {"/", "filter by words in the program or the name"},
    {"Esc", "clear the filter"},
    {"i", "hide or show idle series"},
    {"d", "hide or show the details"},
    {"Space p", "pause or go on"},
    {"+ -", "lengthen or shorten the interval"},
    {"z Z", "zoom the history out or in"},
    {"Left Right < >", "move it back or forward"},
    {"n", "return it to now"},
    {"^L", "redraw"},
    {"? h", "show this page"},
    {"q", "quit"},
};

static const struct key_help usual_keys[] = {
    {"q", "quit"}, {"?", "keys"},    {"/", "filter"}, {"s", "sort"}, {"r", "reverse"},
    {"i", "idle"}, {"d", "details"}, {"p", "pause"},  {"z", "zoom"},
};

static void draw_keys(struct area area)
{
    cut_top(&area, 1);
    for (size_t i = 0; i < LENGTH(all_keys); i++) {
        struct area line = cut_top(&area, 1);

        paint_text(cut_left(&line, KEY_WIDTH), STYLE_BOLD, ALIGN_LEFT, all_keys[i].name);
        paint_text(line, STYLE_PLAIN, ALIGN_LEFT, all_keys[i].meaning);
    }
}

/* A remark that does not fit whole is left out. */
static void put_remark(struct area *line, enum style style, const char *text)
{
    if ((int)text_width(text) > line->width)
        return;
    put_word(line, style, text);
    cut_left(line, 2);
}

static void put_duration(struct area *line, const char *before, int64_t duration)
{
    char number[NUMBER_SIZE], remark[2 * NUMBER_SIZE];

    snprintf(remark, sizeof(remark), "%s %s", before, format_duration(number, (double)duration));
    put_remark(line, STYLE_PLAIN, remark);
}

static void put_position(struct area *line, const struct screen_view *view)
{
    size_t count = view->rows.count, hidden = view->watch->rows.count - count;
    char remark[2 * NUMBER_SIZE];

    snprintf(remark, sizeof(remark), hidden ? "%zu/%zu (%zu hidden)" : "%zu/%zu",
             count ? view->cursor + 1 : 0, count, hidden);
    put_remark(line, STYLE_PLAIN, remark);
}

static void draw_status(const struct screen_view *view, struct area line)
{
    const struct watch *watch = view->watch;
    time_t seconds = watch->answer.present.time / SECOND;
    char clock[NUMBER_SIZE];
    struct tm parts;

    put_remark(&line, view->paused ? STYLE_NOTICE : STYLE_BOLD,
               view->paused ? "PAUSED" : "ctr-watch");
    put_position(&line, view);
    if (view->hide_idle)
        put_remark(&line, STYLE_NOTICE, "idle hidden");
    if (view->filter.length && !view->typing) {
        put_word(&line, STYLE_NOTICE, "/");
        put_remark(&line, STYLE_NOTICE, view->filter.data);
    }
    put_duration(&line, "every", watch->interval);
    if (watch->answer.windowed)
        put_duration(&line, watch->request.period.until ? "over" : "over the last",
                     watch->answer.increase.window);
    if (view->past.step)
        put_duration(&line, "history by", view->past.step);
    if ((int)strftime(clock, sizeof(clock), "%T", localtime_r(&seconds, &parts)) <= line.width)
        paint_text(line, STYLE_DIM, ALIGN_RIGHT, clock);
}

static void draw_usual_keys(struct area line)
{
    for (size_t i = 0; i < LENGTH(usual_keys); i++) {
        if ((int)strlen(usual_keys[i].meaning) + 2 > line.width)
            return;
        put_word(&line, STYLE_BOLD, usual_keys[i].name);
        cut_left(&line, 1);
        put_remark(&line, STYLE_DIM, usual_keys[i].meaning);
    }
}

static void draw_footer(const struct screen_view *view, struct area line)
{
    if (view->show_keys) {
        paint_text(line, STYLE_DIM, ALIGN_LEFT, "Any key goes back.");
    } else if (view->typing) {
        put_word(&line, STYLE_BOLD, "Filter: ");
        put_word(&line, STYLE_PLAIN, view->filter.length ? view->filter.data : "");
        put_word(&line, STYLE_SELECTED, " ");
    } else if (terminal_message()) {
        paint_text(line, STYLE_NOTICE, ALIGN_LEFT, terminal_message());
    } else {
        draw_usual_keys(line);
    }
}

static int details_height(const struct screen_view *view, int height)
{
    if (view->hide_details || !view->rows.count || height < LEAST_LIST_HEIGHT + 2)
        return 0;
    return MAX(2, MIN(height * 5 / 11, MOST_DETAILS_HEIGHT));
}

static void draw_body(struct screen_view *view, struct area area)
{
    if (view->show_keys) {
        draw_keys(area);
        return;
    }
    draw_list(view, cut_top(&area, area.height - details_height(view, area.height)));
    if (area.height)
        draw_details(view, &view->rows.items[view->cursor], area);
}

void view_draw(struct screen_view *view)
{
    struct area area = {0, 0, LINES, COLS};

    erase();
    draw_status(view, cut_top(&area, 1));
    draw_body(view, cut_top(&area, area.height - 1));
    draw_footer(view, area);
    refresh();
}
