/* Messages on stderr, and the ways out of a command. */
#ifndef COMMON_BASE_MESSAGE_H
#define COMMON_BASE_MESSAGE_H

#include "common/base/exit.h"

/* If set, gets each message in place of stderr: a full screen has its own place for them. */
extern void (*message_sink)(const char *text);

/* One line, "command: ...", with control bytes escaped. */
void warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Dies if stdout cannot be written; quietly, if its reader has gone. */
void flush_stdout(void);

/* Ends main(): `return finish(status)` flushes stdout. */
int finish(int status);

#endif
