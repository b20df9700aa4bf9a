/* Searches lists of samples, and writes and reads them. */
#include "common/history/store/samples.h"

#include <assert.h>
#include <string.h>

/* Added to a list's count if its sampled times follow. */
enum { HAS_WEIGHTS = MAX_BLOCK_SAMPLES + 1 };

void samples_append(struct sample_list *samples, int64_t number, int64_t sampled)
{
    assert(samples->count < MAX_BLOCK_SAMPLES);
    int64_t previous = samples->sampled[samples->count];

    samples->numbers[samples->count] = number;
    samples->count++;
    samples->sampled[samples->count] = sampled > previous ? sampled : previous;
}

unsigned samples_through(const struct sample_list *samples, int64_t sample)
{
    unsigned low = 0, high = samples->count;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (samples->numbers[middle] <= sample)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Samples are mostly evenly spaced, so they are written as runs: a distance, and how often. */
static void put_runs(struct buffer *out, int64_t previous, const int64_t *rising, unsigned count)
{
    for (unsigned done = 0; done < count;) {
        int64_t distance = rising[done] - previous;
        unsigned run = 0;

        for (; done < count && rising[done] == previous + distance; done++) {
            previous += distance;
            run++;
        }
        put_number(out, distance);
        put_number(out, run);
    }
}

void put_samples(struct buffer *out, const struct sample_list *samples)
{
    put_number(out, samples->before);
    put_number(out, HAS_WEIGHTS + samples->count);
    put_runs(out, samples->before, samples->numbers, samples->count);
    put_number(out, samples->unweighed);
    put_number(out, samples->sampled[0]);
    put_runs(out, samples->sampled[0], samples->sampled + 1, samples->count);
}

static void get_runs(struct cursor *in, int64_t previous, int64_t least_distance, int64_t *rising,
                     unsigned count)
{
    for (unsigned done = 0; done < count;) {
        int64_t distance = (int64_t)get_number(in, MAX_SAMPLE);
        unsigned run = get_number(in, count - done);

        if (distance < least_distance || !run || distance > (MAX_SAMPLE - previous) / run) {
            reject(in);
            return;
        }
        for (; run; run--) {
            previous += distance;
            rising[done++] = previous;
        }
    }
}

void get_samples(struct cursor *in, struct sample_list *samples)
{
    samples->before = (int64_t)get_number(in, MAX_SAMPLE);
    unsigned shape = get_number(in, HAS_WEIGHTS + MAX_BLOCK_SAMPLES);

    samples->count = shape % HAS_WEIGHTS;
    get_runs(in, samples->before, 1, samples->numbers, samples->count);
    if (shape >= HAS_WEIGHTS) {
        samples->unweighed = (int64_t)get_number(in, MAX_SAMPLE);
        samples->sampled[0] = (int64_t)get_number(in, MAX_SAMPLED);
        get_runs(in, samples->sampled[0], 0, samples->sampled + 1, samples->count);
    } else {
        samples->unweighed = 0;
        memset(samples->sampled, 0, sizeof(samples->sampled));
    }
    if (in->bad)
        samples->count = 0;
}
