/* Allocation for the tools. Running out of memory ends the program, so callers need not check. */
#ifndef COMMON_BASE_MEMORY_H
#define COMMON_BASE_MEMORY_H

#include <stddef.h>

/* Returns the pointer that an allocation gave, or exits if that is NULL. */
void *must(void *pointer) __attribute__((returns_nonnull));

/* Exits unless result is 0. It is for functions whose only failure is a lack of memory. */
void must_succeed(int result);

/* A zeroed array, to free(). A count of 0 is allowed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* What printf() would print, to free(). */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

struct ctr_pool;

/* A copy of a string, and what printf() would print. Both last as long as the pool. */
char *pool_strdup(struct ctr_pool *pool, const char *string) __attribute__((returns_nonnull));
char *pool_printf(struct ctr_pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

/* For tdestroy(), where the tree's items are in a pool. */
void leave_to_pool(void *item);

#endif
