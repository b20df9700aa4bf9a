/* The keys, and the rows that they leave in view. */
#include "ctr-watch/screen/view.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ttydefaults.h>
#include <wctype.h>

#define ESCAPE 0x1b
#define DELETE 0x7f

/* Each word of the filter must be in the program's name or in the series'. */
static bool passes_filter(const struct text *filter, const struct trail *trail)
{
    if (!filter->length)
        return true;
    char *words = must(strdup(filter->data)), *rest = words, *word;

    while ((word = strsep(&rest, " ")))
        if (!strcasestr(trail->name, word) && !strcasestr(trail->program, word))
            break;
    bool passes = !word;

    free(words);
    return passes;
}

static void move_cursor(struct screen_view *view, ptrdiff_t distance)
{
    ptrdiff_t last = (ptrdiff_t)view->rows.count - 1;

    view->cursor = MAX(0, MIN((ptrdiff_t)view->cursor + distance, last));
    view->chosen = last < 0 ? NULL : view->rows.items[view->cursor].trail;
}

void view_update(struct screen_view *view)
{
    view->rows.count = 0;
    each_item(row, view->watch->rows) {
        const struct trail *trail = trail_of(&view->trails, &row);
        bool hidden = view->hide_idle && trail_is_idle(&view->trails, trail);

        if (!hidden && passes_filter(&view->filter, trail))
            APPEND(&view->rows, (struct screen_row){row, trail});
    }
    sort_rows(view->output, view->rows.items, view->rows.count, sizeof(*view->rows.items));
    if (!view->chosen) {
        view->cursor = 0;
        return;
    }
    for (size_t i = 0; i < view->rows.count; i++)
        if (view->rows.items[i].trail == view->chosen)
            view->cursor = i;
    move_cursor(view, 0);
}

struct trails *shown_trails(struct screen_view *view)
{
    return view->past.step ? &view->past.trails : &view->trails;
}

static void next_order(struct screen_view *view)
{
    static const char *const names[] = {"RATE", "VALUE", "P99", "NAME", "PROGRAM"};
    struct output *output = view->output;
    size_t next = 0;

    for (size_t i = 0; output->order && i < LENGTH(names); i++)
        if (!strcmp(output->order->name, names[i]))
            next = (i + 1) % LENGTH(names);
    output->order = watch_column(names[next]);
    output->reversed = false;
    view->chosen = NULL;
}

static void reverse_order(struct screen_view *view)
{
    if (!view->output->order)
        view->output->order = watch_column("PROGRAM");
    view->output->reversed = !view->output->reversed;
    view->chosen = NULL;
}

static void change_interval(struct watch *watch, bool longer)
{
    static const int64_t milliseconds[] = {100, 200, 500, 1000, 2000, 5000, 10000, 30000, 60000};

    for (size_t i = 0; i < LENGTH(milliseconds); i++) {
        int64_t interval = milliseconds[longer ? i : LENGTH(milliseconds) - 1 - i] * MILLISECOND;

        if (longer ? interval > watch->interval : interval < watch->interval) {
            watch->due += interval - watch->interval;
            watch->interval = interval;
            return;
        }
    }
}

/*
 * Takes a key while the filter is being typed. False for one that keeps its usual meaning, such as
 * Up.
 */
static bool edit_filter(struct screen_view *view, int key)
{
    char bytes[MB_LEN_MAX];

    if (key == '\n' || key == -KEY_ENTER)
        view->typing = false;
    else if (key == -KEY_BACKSPACE || key == DELETE || key == CTRL('h'))
        text_erase_last(&view->filter);
    else if (key == CTRL('u'))
        text_clear(&view->filter);
    else if (key > 0 && iswprint(key))
        text_add_bytes(&view->filter, bytes, wctomb(bytes, key));
    else
        return false;
    return true;
}

/* How far a key moves the cursor. */
static ptrdiff_t distance_of(const struct screen_view *view, int key)
{
    switch (key) {
    case 'k':
    case -KEY_UP:
        return -1;
    case 'j':
    case -KEY_DOWN:
        return 1;
    case CTRL('b'):
    case -KEY_PPAGE:
        return -(ptrdiff_t)view->page;
    case CTRL('f'):
    case -KEY_NPAGE:
        return (ptrdiff_t)view->page;
    case 'G':
    case -KEY_END:
        return (ptrdiff_t)view->rows.count;
    default:
        return 0;
    }
}

static void take_command(struct screen_view *view, int key)
{
    switch (key) {
    case 'g':
    case -KEY_HOME:
        view->chosen = NULL;
        break;
    case 's':
        next_order(view);
        break;
    case 'r':
        reverse_order(view);
        break;
    case '/':
        view->typing = true;
        break;
    case ESCAPE:
        view->typing = false;
        text_clear(&view->filter);
        break;
    case 'i':
        view->hide_idle = !view->hide_idle;
        break;
    case 'd':
        view->hide_details = !view->hide_details;
        break;
    case ' ':
    case 'p':
        view->paused = !view->paused;
        break;
    case '+':
    case '-':
        change_interval(view->watch, key == '+');
        break;
    case 'z':
    case 'Z':
        past_zoom(&view->past, view->watch, key == 'z');
        break;
    case '<':
    case -KEY_LEFT:
        past_move(&view->past, view->watch, true);
        break;
    case '>':
    case -KEY_RIGHT:
        past_move(&view->past, view->watch, false);
        break;
    case 'n':
        past_leave(&view->past);
        break;
    case '?':
    case 'h':
        view->show_keys = true;
        break;
    case CTRL('l'):
        clearok(curscr, TRUE);
        break;
    default:
        break;
    }
}

bool view_take_key(struct screen_view *view, int key)
{
    /* The terminal may have wrapped or cut what was there, in ways that curses cannot know. */
    if (key == -KEY_RESIZE) {
        clearok(curscr, TRUE);
        return true;
    }
    terminal_forget_message();
    if (view->show_keys) {
        view->show_keys = false;
    } else if (view->typing && edit_filter(view, key)) {
        view_update(view);
    } else if (key == 'q') {
        return false;
    } else if (distance_of(view, key)) {
        move_cursor(view, distance_of(view, key));
    } else {
        take_command(view, key);
        view_update(view);
    }
    return true;
}
