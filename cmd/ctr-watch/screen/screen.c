/*
 * Takes the terminal over, and gives it back however the program ends. Meanwhile it takes an answer
 * when one is due, takes keys, and draws.
 */
#include "ctr-watch/screen/screen.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/spawn/child.h"
#include "ctr-watch/screen/view.h"

#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* A signal that comes just before the wait is noticed this much later. */
#define LONGEST_WAIT (250 * MILLISECOND)

static SCREEN *terminal;
static char *message;
static volatile sig_atomic_t ending_signal;

static void keep_message(const char *text)
{
    terminal_forget_message();
    message = format_text("%s", text);
}

const char *terminal_message(void)
{
    return message;
}

void terminal_forget_message(void)
{
    free(message);
    message = NULL;
}

/* The last message may be why the program ends, so it must outlast the screen. */
static void give_back(void)
{
    if (!terminal)
        return;
    endwin();
    delscreen(terminal);
    terminal = NULL;
    message_sink = NULL;
    if (message)
        warning("%s", message);
    terminal_forget_message();
}

static void note_signal(int number)
{
    ending_signal = number;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    for (size_t i = 0; i < LENGTH(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
}

bool screen_open(void)
{
    setlocale(LC_CTYPE, "");
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal || !tigetstr("cup")) {
        give_back();
        return false;
    }
    atexit(give_back);
    catch_signals();
    message_sink = keep_message;
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(50);
    return true;
}

/* curses misses a change of size that comes while it is dealing with the one before. */
static void follow_size(void)
{
    struct winsize size;

    if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col &&
        !getenv("LINES") && !getenv("COLUMNS") && is_term_resized(size.ws_row, size.ws_col))
        resizeterm(size.ws_row, size.ws_col);
}

/*
 * Waits for a key, for another descriptor to be readable, or until a monotonic time. False when a
 * signal or a hang-up asks for the end.
 */
static bool terminal_wait(int64_t until, int other)
{
    struct pollfd events[] = {{STDIN_FILENO, POLLIN}, {other, POLLIN}};
    int64_t left = MIN(until - monotonic_clock(), LONGEST_WAIT);

    if (!ending_signal)
        ppoll(events, LENGTH(events), &(struct timespec){.tv_nsec = MAX(left, 0)}, NULL);
    follow_size();
    /* A hang-up ends the same way whether its signal comes first, later or never. */
    if (events[0].revents & ~POLLIN)
        ending_signal = SIGHUP;
    return !ending_signal;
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
    give_back();
    if (ending_signal)
        die_by_signal(ending_signal);
}
