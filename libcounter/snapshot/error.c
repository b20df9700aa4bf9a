/* Words for a failure. */
#include "snapshot/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ctr_error_format(struct ctr_error *error, const char *format, ...)
{
    struct ctr_error fresh; /* an argument may be the cause so far */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof(fresh.text), format, arguments);
    va_end(arguments);
    *error = fresh;
}

void ctr_error_system(struct ctr_error *error, int code)
{
    ctr_error_format(error, "%s", strerror(code));
    if (error->text[0] >= 'A' && error->text[0] <= 'Z')
        error->text[0] |= 0x20;
}
