/*
 * A list of samples, such as a block's: their numbers, and how long each stands for.
 *
 * SAMPLED TIME is the milliseconds for which countd has been sampling, so gaps are not in it. A
 * sample's WEIGHT is how much of that passed since the sample before. A gauge's mean needs those,
 * and the timeline may have merged its own samples by then, so each list carries them.
 *
 * In the file, a list is the sample before it; its count plus 256; and runs, each a distance from
 * the last sample and how many follow at that distance. Next come the sample up to which version 2
 * merged them, or 0; the sampled time at the sample before them; and that of each, in runs
 * likewise.
 */
#ifndef COMMON_HISTORY_STORE_SAMPLES_H
#define COMMON_HISTORY_STORE_SAMPLES_H

#include "common/history/store/bytes.h"

#define MAX_BLOCK_SAMPLES 255
#define MAX_SAMPLE (INT64_C(1) << 56) /* samples have rising numbers, above 0 */
#define MAX_SAMPLED MAX_SAMPLE

struct sample_list {
    int64_t before; /* the sample at which the chunks start */
    unsigned count;
    int64_t numbers[MAX_BLOCK_SAMPLES];
    int64_t sampled[MAX_BLOCK_SAMPLES + 1]; /* the sampled time after so many of them */
    int64_t unweighed; /* up to this sample they were merged by version 2, which kept no means */
};

static inline int64_t add_sampled(int64_t sampled, int64_t weight)
{
    return weight < MAX_SAMPLED - sampled ? sampled + weight : MAX_SAMPLED;
}

/* The list must have room. Sampled time never goes back, whatever is given. */
void samples_append(struct sample_list *samples, int64_t number, int64_t sampled);

/* How many of them are at or before a sample. */
unsigned samples_through(const struct sample_list *samples, int64_t sample);

void put_samples(struct buffer *out, const struct sample_list *samples);

/* A list of version 2 has no sampled times, and they are all 0. */
void get_samples(struct cursor *in, struct sample_list *samples);

#endif
