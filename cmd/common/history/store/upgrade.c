/*
 * Gives a store of version 2 what version 3 adds: how long each sample stands for, where the wall
 * clock stepped, and its interval. All of that is worked out from the times of its samples. It only
 * changes memory. The store's first commit then writes a new file, and renames that over the old.
 *
 * In version 2, a list of samples has its plain count, and ends after the first runs. A sample's
 * record has type 8, and no weight. There are no settings, no units in columns, no fields for a
 * gauge's mean, and no notes in the timeline. ledger/version2.c says where its losses are.
 */
#include "common/history/store/timeline.h"

#include "common/base/clock.h"
#include "common/history/store/tiers.h"

#include <stdlib.h>

struct known_sample {
    int64_t number;
    struct moment moment;
    int64_t sampled; /* as in struct sample_list */
};

struct known_samples {
    struct known_sample *items;
    size_t count, capacity;
};

static struct known_samples list_samples(const struct timeline *timeline)
{
    struct past_reader *past = past_open(timeline->archive);
    struct known_samples known = {0};

    for (size_t position = 0; position <= timeline->times->stream->blocks.count; position++) {
        struct moment moments[MAX_BLOCK_SAMPLES];
        const struct sample_list *samples = timeline_list(timeline, past, position, moments);

        for (unsigned i = 0; i < samples->count; i++)
            APPEND(&known, (struct known_sample){samples->numbers[i], moments[i]});
    }
    past_close(past);
    return known;
}

/* From the last two samples in a row that were both on the beat. 0 if there are none. */
static int64_t find_interval(const struct known_samples *known, int64_t merged_through)
{
    for (size_t i = known->count; i-- > 1 && known->items[i - 1].number >= merged_through;) {
        struct moment earlier = known->items[i - 1].moment, later = known->items[i].moment;
        int64_t interval = later.due - earlier.due;

        if (later.unsampled == earlier.unsampled && interval >= MIN_INTERVAL &&
            interval <= MAX_INTERVAL && later.due % interval == 0)
            return interval;
    }
    return 0;
}

static void live_through(struct timeline *timeline, struct known_samples *known, int64_t interval)
{
    for (size_t i = 0; i < known->count; i++) {
        struct known_sample *sample = &known->items[i];
        const struct known_sample *previous = i ? sample - 1 : sample;

        eras_follow(&timeline->eras, sample->moment,
                    sample->moment.unsampled - previous->moment.unsampled);
        sample->sampled =
            add_sampled(previous->sampled, weight_of(previous->moment, sample->moment, interval));
    }
    timeline_store_eras(timeline);
    eras_settle(&timeline->eras);
}

/* A sample that the timeline has merged away gets the time of the last before it. */
static int64_t sampled_at(const struct known_samples *known, int64_t number)
{
    size_t low = 0, high = known->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (known->items[middle].number <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? known->items[low - 1].sampled : 0;
}

static void weigh_samples(struct sample_list *samples, const struct known_samples *known)
{
    samples->sampled[0] = sampled_at(known, samples->before);
    for (unsigned i = 0; i < samples->count; i++)
        samples->sampled[i + 1] = sampled_at(known, samples->numbers[i]);
}

static void weigh_stream(struct stream *stream, const struct known_samples *known,
                         int64_t merged_through)
{
    struct block_reader reader = {0};

    for (size_t position = 0; position < stream->blocks.count; position++) {
        const struct block *block = stream->blocks.items[position];

        block_reader_open(&reader, block);
        weigh_samples(&reader.samples, known);
        reader.samples.unweighed = block->last;
        if (block->tier == 0 && merged_through < block->last)
            reader.samples.unweighed = merged_through;
        stream_replace_blocks(stream, position, 1, block_with_samples(block, &reader.samples));
    }
    block_reader_release(&reader);
}

void upgrade_version_2(struct timeline *timeline)
{
    struct archive *archive = timeline->archive;
    int64_t merged_through = timeline->times->stream->left[0];

    timeline->eras.count = 0;
    struct known_samples known = list_samples(timeline);
    int64_t interval = find_interval(&known, merged_through);

    archive->settings.interval = interval;
    live_through(timeline, &known, interval ? interval : SECOND);
    each_item(stream, archive->streams)
        weigh_stream(stream, &known, merged_through);
    weigh_samples(&archive->head, &known);
    free(known.items);
}
