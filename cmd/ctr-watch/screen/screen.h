/* ctr-watch as a full screen. */
#ifndef CTR_WATCH_SCREEN_SCREEN_H
#define CTR_WATCH_SCREEN_SCREEN_H

#include "common/print/output.h"
#include "ctr-watch/watch.h"

#ifdef HAVE_NCURSESW

/* Takes over the terminal, and the messages. False if it cannot show a screen. */
bool screen_open(void);

/* Shows the latest frame and each that follows, and then gives the terminal back. */
void screen_run(struct watch *watch, struct output *output);

#else

#define screen_open() false
#define screen_run(watch, output) ((void)0)

#endif
#endif
