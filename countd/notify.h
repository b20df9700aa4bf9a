/*
 * Tells systemd how countd's start is going. Each function does nothing unless $NOTIFY_SOCKET is
 * set.
 */
#ifndef COUNTD_NOTIFY_H
#define COUNTD_NOTIFY_H

/*
 * Keeps putting off the start's time-out, by SIGALRM. A migration that was killed for taking too
 * long would begin again, and never finish.
 */
void notify_starting(void);

/* Ends that, and lets the units that are ordered after countd start. A failure gets a warning. */
void notify_ready(void);

#endif
