#include "ctr-get/plot.h"

#include "common/format/loss.h"

#include <math.h>
#include <stdlib.h>

/* The step that has a gap gets no point, which would claim to know the time with no samples. */
static void add_curve(struct plot *plot, const struct get_options *options,
                      struct number_lines *lines, size_t item, const char *const *labels)
{
    struct curve curve = {.unit.per_second = options->rate && item_selector(options, item)};
    struct text title = {0};
    int64_t step_time = 0; /* of the latest line */
    bool has_number = false, is_in_step = false, was_gap = false, ends_gap = false;

    each_pointer(line, lines->list) {
        /* A group that a step lacks is not joined across it. */
        if (line->gap || (line->time != step_time && !is_in_step))
            APPEND(&curve.points, (struct plot_point){step_time, NAN, NAN, NAN});
        if (line->time != step_time) {
            is_in_step = false;
            ends_gap = was_gap;
        }
        step_time = line->time;
        was_gap = line->gap;
        if (line->gap || ends_gap || ctr_labels_compare(line->labels, labels))
            continue;
        const struct band *band = &line->bands[item];
        double value = isnan(band->mean) ? cell_real(&line->numbers[item]) : band->mean;

        APPEND(&curve.points, (struct plot_point){line->time, isfinite(value) ? value : NAN,
                                                  band->low, band->high});
        if (isfinite(value)) {
            curve.unit.measure = line->numbers[item].unit;
            has_number = true;
        }
        is_in_step = true;
    }
    text_add_title(&title, options, item, labels);
    if (!has_number)
        text_add(&title, " (no numbers)");
    curve.title = must(ctr_pool_copy(&lines->pool, title.data, title.length + 1));
    APPEND(&plot->curves, curve);
    text_release(&title);
}

static void add_warnings(struct plot *plot, struct ctr_pool *pool, const struct ctr_snapshot *range)
{
    struct text sentence = {0};

    ctr_each_loss(loss, range) {
        text_clear(&sentence);
        text_add_loss(&sentence, loss);
        APPEND(&plot->warnings, must(ctr_pool_copy(pool, sentence.data, sentence.length + 1)));
    }
    for (const struct ctr_warning *each = range->warnings; each; each = each->next)
        APPEND(&plot->warnings, each->text);
    text_release(&sentence);
}

void print_svg(const struct get_options *options, struct number_lines *lines, struct plot *plot,
               const struct answer *whole)
{
    struct label_sets groups = {0};
    struct text document = {0};

    plot->since = whole->coverage.since;
    plot->until = whole->coverage.until;
    list_groups(&groups, lines);
    for (size_t item = 0; item < item_count(options); item++)
        each_item(labels, groups)
            add_curve(plot, options, lines, item, labels);
    add_warnings(plot, &lines->pool, answer_values(whole));
    text_add_svg(&document, plot);
    text_write(&document, options->output.file);
    text_release(&document);
    free(groups.items);
}
