/* Allocates, or exits. */
#include "common/base/memory.h"

#include "common/base/exit.h"
#include "snapshot/pool.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not through die(), which needs memory for its message. */
static _Noreturn void out_of_memory(void)
{
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    exit(trouble_status);
}

void *must(void *pointer)
{
    if (!pointer)
        out_of_memory();
    return pointer;
}

void must_succeed(int result)
{
    if (result)
        out_of_memory();
}

void *allocate(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size));
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);

    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

char *pool_strdup(struct ctr_pool *pool, const char *string)
{
    return must(ctr_pool_copy(pool, string, strlen(string) + 1));
}

char *pool_printf(struct ctr_pool *pool, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    must_succeed(vasprintf(&text, format, arguments) < 0);
    va_end(arguments);
    char *kept = pool_strdup(pool, text);

    free(text);
    return kept;
}

void leave_to_pool(void *item)
{
}
