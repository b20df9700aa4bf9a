/* Messages on stderr, and the ways out of a command. */
#include "common/base/message.h"

#include "common/base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void (*message_sink)(const char *text);

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    struct text line = {0};
    char raw[2048];

    vsnprintf(raw, sizeof(raw), format, arguments);
    text_add_printable(&line, raw);
    if (message_sink)
        message_sink(line.data);
    else
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, line.data);
    text_release(&line);
}

void warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(trouble_status);
}

void flush_stdout(void)
{
    if (!fflush(stdout) && !ferror(stdout))
        return;
    /* SIGPIPE has not ended us, so whoever started us ignores it. */
    if (errno == EPIPE)
        exit(EXIT_SUCCESS);
    die("cannot write the output: %s", strerror(errno));
}

int finish(int status)
{
    flush_stdout();
    return status;
}
