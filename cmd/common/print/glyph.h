/* Chooses between Unicode's drawing characters and ASCII, by the user's locale. */
#ifndef COMMON_PRINT_GLYPH_H
#define COMMON_PRINT_GLYPH_H

#include <stdbool.h>

bool locale_is_utf8(void);

/* The first in a UTF-8 locale, and the second in any other. */
const char *glyph(const char *in_unicode, const char *in_ascii);

#endif
