/* Messages on stderr, and the ways out of a command. */
#ifndef COMMON_MESSAGE_H
#define COMMON_MESSAGE_H

#include "read/error.h"
#include "read/pool.h"

#include <stddef.h>

enum { EXIT_NO_MATCH = 1, EXIT_TROUBLE = 2 };

/* What die() exits with: EXIT_TROUBLE, unless a command has its own. */
extern int trouble_status;

/* If set, gets each message in place of stderr: a full screen has its own place for them. */
extern void (*message_sink)(const char *text);

/* One line, "command: ...", with control bytes escaped. */
void warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Die if an allocation gave NULL, or a function that can only lack memory gave an error. */
void *must(void *pointer) __attribute__((returns_nonnull));
void must_succeed(int result);

/* Zeroed; a count of 0 is fine. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Adds an element to a struct of items, count and capacity. */
#define APPEND(list, ...)                                                                          \
    ((list)->items =                                                                               \
         must(ctr_grow((list)->items, (list)->count, &(list)->capacity, sizeof(*(list)->items))),  \
     (list)->items[(list)->count++] = (__VA_ARGS__))

#define LENGTH(array) (sizeof(array) / sizeof(*(array)))

/* Dies if stdout cannot be written; quietly, if its reader has gone. */
void flush_stdout(void);

/* Ends main(): `return finish(status)` flushes stdout. */
int finish(int status);

#endif
