/* Draws distributions in text: a bar for each run of buckets. */
#include "histogram.h"

#include "common/base/list.h"
#include "common/base/numbers.h"
#include "common/format/names.h"
#include "common/print/output.h"
#include "format/buckets.h"

#define MOST_BARS 20
#define LONGEST_BAR 34 /* what 80 columns leave */

struct bar {
    unsigned group; /* a bucket's index, shifted */
    ctr_value count;
};

static const struct ctr_statistic summary[] = {
    {CTR_STAT_COUNT}, {CTR_STAT_MIN}, {CTR_STAT_QUANTILE, 500000}, {CTR_STAT_QUANTILE, 990000},
    {CTR_STAT_MAX},
};

static void add_heading(struct text *text, const struct ctr_series *series)
{
    char name[CTR_STATISTIC_SIZE];

    text_add_printable(text, series->origin->program);
    if (series->origin->pid) {
        text_add_char(text, ' ');
        text_add_value(text, series->origin->pid);
    }
    text_add_char(text, ' ');
    text_add_name(text, series, (struct ctr_statistic){0});
    for (size_t i = 0; i < LENGTH(summary); i++) {
        struct cell cell = statistic_cell(summary[i], series, &series->reading);

        text_printf(text, "  %s ", ctr_statistic_name(summary[i], name));
        text_add_cell(text, &cell, true, false);
    }
    text_add_char(text, '\n');
}

/* Fills bars with the buckets, 2^shift to a bar. Returns how many, or 0 if they do not fit. */
static size_t group_buckets(struct bar *bars, const struct ctr_distribution *distribution,
                            unsigned shift)
{
    size_t count = 0;

    for (size_t i = 0; i < distribution->bucket_count; i++) {
        const struct ctr_bucket *bucket = &distribution->buckets[i];

        if (!count || bars[count - 1].group != bucket->index >> shift) {
            if (count == MOST_BARS)
                return 0;
            bars[count++] = (struct bar){bucket->index >> shift, 0};
        }
        bars[count - 1].count += bucket->count;
    }
    return count;
}

static const char *format_bound(char text[NUMBER_SIZE], int64_t value,
                                const struct ctr_series *series)
{
    enum unit unit = statistic_unit((struct ctr_statistic){CTR_STAT_MAX}, series);

    if (!unit && value < 10000000)
        return format_grouped(text, value);
    return format_in_unit(text, (double)value, unit);
}

static void add_bar(struct text *text, const struct ctr_series *series, const struct bar *bar,
                    unsigned shift, ctr_value tallest)
{
    char low[NUMBER_SIZE], high[NUMBER_SIZE], count[NUMBER_SIZE];
    /* Even one observation gets a mark: the rare ones are what is looked for. */
    int length = 1 + (int)((double)bar->count / (double)tallest * (LONGEST_BAR - 1));

    text_printf(text, "%10s - %-10s %13s %6.2f%% ",
                format_bound(low, ctr_bucket_min(bar->group << shift), series),
                format_bound(high, ctr_bucket_max(((bar->group + 1) << shift) - 1), series),
                format_grouped(count, bar->count),
                100 * (double)bar->count / (double)series->reading.value);
    while (length--)
        text_add_char(text, '#');
    text_add_char(text, '\n');
}

static void add_bars(struct text *text, const struct ctr_series *series)
{
    struct bar bars[MOST_BARS];
    unsigned shift = 0;
    ctr_value tallest = 1;
    size_t count;

    while (!(count = group_buckets(bars, series->reading.distribution, shift)))
        shift++;
    for (size_t i = 0; i < count; i++)
        tallest = bars[i].count > tallest ? bars[i].count : tallest;
    for (size_t i = 0; i < count; i++) {
        if (i && bars[i].group != bars[i - 1].group + 1)
            text_printf(text, "%12s\n", ":");
        add_bar(text, series, &bars[i], shift, tallest);
    }
}

size_t draw_distributions(const struct ctr_snapshot *snapshot)
{
    struct text text = {0};
    size_t drawn = 0;

    ctr_each_series(series, snapshot) {
        if (!series->reading.distribution)
            continue;
        text_add(&text, drawn++ ? "\n" : "");
        add_heading(&text, series);
        if (series->reading.distribution->bucket_count)
            add_bars(&text, series);
        text_write(&text, stdout);
    }
    text_release(&text);
    return drawn;
}
