/* Tells systemd that countd is ready, so that units ordered after it start only then. */
#ifndef COUNTD_HTTP_NOTIFY_H
#define COUNTD_HTTP_NOTIFY_H

/* Does nothing unless $NOTIFY_SOCKET is set. A failure gets a warning. */
void notify_ready(void);

#endif
