/* The terminal, while the screen has it. */
#ifndef WATCH_TERMINAL_H
#define WATCH_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

/* False if the terminal cannot show a screen. */
bool terminal_open(void);

/* If a signal asked for the end, this ends the process by it. */
void terminal_close(void);

/*
 * Waits for a key, for another descriptor to be readable, or until a monotonic time. False when a
 * signal or a hang-up asks for the end.
 */
bool terminal_wait(int64_t until, int other);

/* The latest warning, or NULL. */
const char *terminal_message(void);
void terminal_forget_message(void);

#endif
