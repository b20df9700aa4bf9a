/* Puts zlib behind stdio. */
#include "http/gzip.h"

#ifdef HAVE_ZLIB
#include "common/base/memory.h"

#include <zlib.h>

const bool have_gzip = true;

static ssize_t write_gzip(void *file, const char *bytes, size_t size)
{
    return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_gzip(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

/* Metrics repeat themselves so much that the quickest level does nearly as well as any. */
FILE *gzip_open(int fd)
{
    return fopencookie(must(gzdopen(fd, "w1")), "w",
                       (cookie_io_functions_t){.write = write_gzip, .close = close_gzip});
}
#else
const bool have_gzip = false;

FILE *gzip_open(int fd)
{
    return NULL;
}
#endif
