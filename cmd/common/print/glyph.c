/* Asks the locale once whether it is UTF-8. */
#include "common/print/glyph.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

bool locale_is_utf8(void)
{
    static bool known, unicode;

    if (!known) {
        setlocale(LC_CTYPE, "");
        unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
        known = true;
    }
    return unicode;
}

const char *glyph(const char *in_unicode, const char *in_ascii)
{
    return locale_is_utf8() ? in_unicode : in_ascii;
}
