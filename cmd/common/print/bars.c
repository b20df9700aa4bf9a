/* Chooses characters by the locale, which it asks only once. */
#include "common/print/bars.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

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

const char *bar_glyph(int steps)
{
    static const char *const unicode[BAR_STEPS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[BAR_STEPS + 1] = {" ", "_", ".", ",", ":", "-", "=", "*", "#"};

    steps = MAX(0, MIN(steps, BAR_STEPS));
    return glyph(unicode[steps], ascii[steps]);
}

int bar_height(double value, double low, double high, int steps)
{
    if (isnan(value))
        return 0;
    if (value <= low)
        return 1;
    if (value >= high)
        return steps;
    double rise = (value - low) / (high - low) * (steps - 1);
    int height = 1;

    /* This rounds up without libm, and is safe for the NAN that infinite ends give. */
    while (height - 1 < rise)
        height++;
    return height;
}

bool find_range(const float *values, size_t count, float *low, float *high)
{
    bool any = false;

    *low = 0;
    *high = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        *low = MIN(*low, values[i]);
        *high = MAX(*high, values[i]);
        any = true;
    }
    return any;
}
