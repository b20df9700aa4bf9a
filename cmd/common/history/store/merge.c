/*
 * Takes several of a chunk's samples together: to merge them into one, or to say what a gauge did
 * during them. The two must agree, so that merging changes no summary.
 */
#include "common/history/store/chunk.h"

#include <string.h>

/* How a gauge stood at one sample. */
struct gauge_sample {
    ctr_value fields[GAUGE_FIELDS];
};

void extremes_include(struct extremes *extremes, ctr_value level)
{
    if (!extremes->known || level < extremes->min)
        extremes->min = level;
    if (!extremes->known || level > extremes->max)
        extremes->max = level;
    extremes->known = true;
}

/* The level and the holders are as they stood at each sample. The rest are that sample's own. */
static void list_gauge_samples(const struct tally_chunk *chunk, unsigned count,
                               struct gauge_sample *samples)
{
    memset(samples, 0, count * sizeof(*samples));
    each_pointer(change, chunk->changes) {
        if (change->field < GAUGE_FIELDS && change->index < count) {
            ctr_value *field = &samples[change->index].fields[change->field];

            *field = wrapping_add(*field, change->amount);
        }
    }
    for (unsigned field = GAUGE_LEVEL; field <= GAUGE_HOLDERS; field++) {
        ctr_value value = numbers_get(&chunk->start, field);

        for (unsigned i = 0; i < count; i++) {
            value = wrapping_add(value, samples[i].fields[field]);
            samples[i].fields[field] = value;
        }
    }
}

static void include_gauge_sample(struct extremes *extremes, const struct gauge_sample *sample)
{
    const ctr_value *fields = sample->fields;

    if (!fields[GAUGE_HOLDERS] && !fields[GAUGE_PASSED])
        return;
    extremes_include(extremes, wrapping_subtract(fields[GAUGE_LEVEL], fields[GAUGE_DIP]));
    extremes_include(extremes, wrapping_add(fields[GAUGE_LEVEL], fields[GAUGE_PEAK]));
}

void area_add_steady(struct gauge_area *sum, const ctr_value *fields, int64_t time)
{
    if (!fields[GAUGE_HOLDERS])
        return;
    sum->area = wrapping_add(sum->area, wrapping_multiply(fields[GAUGE_LEVEL], time));
    sum->present = wrapping_add(sum->present, time);
}

static void add_sample_area(struct gauge_area *sum, const struct gauge_sample *sample,
                            int64_t weight)
{
    area_add_steady(sum, sample->fields, weight);
    sum->area = wrapping_add(sum->area, sample->fields[GAUGE_AREA]);
    sum->present = wrapping_add(sum->present, sample->fields[GAUGE_PRESENT]);
}

static bool has_moved(const ctr_value *before, const ctr_value *fields)
{
    return fields[GAUGE_LEVEL] != before[GAUGE_LEVEL] ||
           !fields[GAUGE_HOLDERS] != !before[GAUGE_HOLDERS] || fields[GAUGE_DIP] ||
           fields[GAUGE_PEAK] || fields[GAUGE_PASSED];
}

/*
 * Where a stream did not change, its blocks may lack samples that the timeline has. A range can
 * begin at one of those, and the time before the first sample is then negative, as it should be.
 */
void chunk_summarize(const struct tally_chunk *chunk, const struct sample_list *list,
                     unsigned first, unsigned end, struct gauge_summary *summary)
{
    struct gauge_sample samples[MAX_BLOCK_SAMPLES];
    const ctr_value start[] = {numbers_get(&chunk->start, GAUGE_LEVEL),
                               numbers_get(&chunk->start, GAUGE_HOLDERS)};

    list_gauge_samples(chunk, end, samples);
    const ctr_value *before = first ? samples[first - 1].fields : start;

    area_add_steady(&summary->area, before, list->sampled[first] - summary->reached);
    summary->reached = list->sampled[first];
    for (unsigned i = first; i < end; i++) {
        include_gauge_sample(&summary->extremes, &samples[i]);
        add_sample_area(&summary->area, &samples[i], list->sampled[i + 1] - summary->reached);
        summary->reached = list->sampled[i + 1];
        if ((i ? list->numbers[i - 1] : list->before) < list->unweighed &&
            has_moved(before, samples[i].fields))
            summary->is_unweighed = true;
        before = samples[i].fields;
    }
}

static bool describes_merged_samples(unsigned field)
{
    return field >= GAUGE_DIP && field < GAUGE_FIELDS && field != GAUGE_OWNERS;
}

/* Has the last of each run of samples that are about to be merged describe them all. */
static void describe_runs(struct tally_chunk *chunk, const uint8_t *merged_into,
                          const struct sample_list *list)
{
    struct gauge_sample samples[MAX_BLOCK_SAMPLES];
    struct extremes extremes = {0};
    struct gauge_area area = {0};
    unsigned count = list->count, first = 0;
    size_t kept = 0;

    list_gauge_samples(chunk, count, samples);
    each_item(change, chunk->changes)
        if (!describes_merged_samples(change.field))
            chunk->changes.items[kept++] = change;
    chunk->changes.count = kept;
    for (unsigned field = 0; field < GAUGE_FIELDS; field++)
        if (describes_merged_samples(field))
            numbers_set(&chunk->start, field, 0);

    for (unsigned i = 0; i < count; i++) {
        ctr_value level = samples[i].fields[GAUGE_LEVEL];
        bool ends_run = i + 1 == count || merged_into[i + 1] != merged_into[i];

        include_gauge_sample(&extremes, &samples[i]);
        add_sample_area(&area, &samples[i], list->sampled[i + 1] - list->sampled[i]);
        if (!ends_run)
            continue;
        if (extremes.known) {
            area_add_steady(&area, samples[i].fields, list->sampled[first] - list->sampled[i + 1]);
            chunk_add_change(chunk, GAUGE_DIP, i, wrapping_subtract(level, extremes.min));
            chunk_add_change(chunk, GAUGE_PEAK, i, wrapping_subtract(extremes.max, level));
            chunk_add_change(chunk, GAUGE_PASSED, i, !samples[i].fields[GAUGE_HOLDERS]);
            chunk_add_change(chunk, GAUGE_AREA, i, area.area);
            chunk_add_change(chunk, GAUGE_PRESENT, i, area.present);
        }
        extremes = (struct extremes){0};
        area = (struct gauge_area){0};
        first = i + 1;
    }
}

/*
 * Takes out the lowest of a sample's ranked notes, the oldest among equals, if they are too many.
 */
static size_t limit_last_sample(struct chunk_note *notes, size_t count, size_t ranked_kept)
{
    size_t ranked = 0, lowest = count - 1;

    for (size_t i = count; i > 0 && notes[i - 1].index == notes[count - 1].index; i--) {
        if (notes[i - 1].rank == NOTE_ALWAYS_KEPT)
            continue;
        ranked++;
        if (notes[i - 1].rank <= notes[lowest].rank)
            lowest = i - 1;
    }
    if (ranked <= ranked_kept)
        return count;
    memmove(notes + lowest, notes + lowest + 1, (count - lowest - 1) * sizeof(*notes));
    return count - 1;
}

static void merge_notes(struct tally_chunk *chunk, const uint8_t *merged_into, size_t ranked_kept)
{
    size_t kept = 0;

    each_item(note, chunk->notes) {
        note.index = merged_into[note.index];
        chunk->notes.items[kept++] = note;
        if (note.rank != NOTE_ALWAYS_KEPT)
            kept = limit_last_sample(chunk->notes.items, kept, ranked_kept);
    }
    chunk->notes.count = kept;
}

void chunk_merge_samples(struct tally_chunk *chunk, bool is_gauge, const uint8_t *merged_into,
                         const struct sample_list *samples, size_t ranked_kept)
{
    if (merged_into[samples->count - 1] == samples->count - 1)
        return;
    if (is_gauge)
        describe_runs(chunk, merged_into, samples);
    each_pointer(change, chunk->changes)
        change->index = merged_into[change->index];
    merge_notes(chunk, merged_into, ranked_kept);
}
