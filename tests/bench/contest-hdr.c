/* HdrHistogram_c without atomics. Debian does not have it, and the linters must do without it. */
#if __has_include(<hdr/hdr_histogram.h>)
#include <err.h>
#include <hdr/hdr_histogram.h>

#include "contest.h"

static struct hdr_histogram *histogram;

/* One significant figure gives it 16 buckets for each power of two, as we have. */
__attribute__((constructor)) static void make_histogram(void)
{
    if (hdr_init(1, INT64_MAX / 2, 1, &histogram) != 0)
        errx(2, "cannot make an HdrHistogram");
}

CONTESTANT(observe, "hdr-observe", hdr_record_value(histogram, turn & 1023),
           histogram->total_count);
#endif
