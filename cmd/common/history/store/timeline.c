/* Numbers samples, keeps their times, and finds them by those. */
#include "common/history/store/timeline.h"

#include "common/base/clock.h"
#include "common/history/store/tiers.h"

#include <stdio.h>
#include <stdlib.h>

/* The fields of the timeline's tally. These numbers are in the store. */
enum {
    TIME_CLOCK,
    TIME_DUE,  /* in microseconds */
    TIME_LATE, /* the wall clock less that, in microseconds */
    TIME_UNSAMPLED,
    TIME_BOOT,
    TIME_OFFSET,
    TIME_FIELDS,
};

/* What a sample may be looked for by. */
enum time_key { BY_CLOCK, BY_WALL };

#define MAX_MICROSECONDS (MAX_WALL / 1000)

static uint64_t this_boot(void)
{
    char id[36];
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");

    if (!file)
        return 0;
    size_t size = fread(id, 1, sizeof(id), file);

    fclose(file);
    return size ? checksum(id, size) : 0;
}

static struct moment moment_of(const struct numbers *numbers)
{
    int64_t due = numbers_get_within(numbers, TIME_DUE, 0, MAX_MICROSECONDS);
    int64_t late = numbers_get_within(numbers, TIME_LATE, -due, MAX_MICROSECONDS - due);

    return (struct moment){.clock = numbers_get_within(numbers, TIME_CLOCK, 0, MAX_CLOCK),
                           .wall = (due + late) * 1000,
                           .due = due * 1000,
                           .unsampled = numbers_get_within(numbers, TIME_UNSAMPLED, 0, MAX_CLOCK)};
}

static struct moment newest_as_stamped(const struct timeline *timeline)
{
    struct numbers numbers;

    tally_read(timeline->times, &numbers);
    return moment_of(&numbers);
}

struct moment timeline_newest(const struct timeline *timeline)
{
    return eras_correct(&timeline->eras, newest_as_stamped(timeline));
}

int64_t timeline_true_time(const struct timeline *timeline, int64_t wall)
{
    return eras_correct_wall(&timeline->eras, wall);
}

struct moment timeline_now(const struct timeline *timeline)
{
    int64_t wall = wall_clock();

    return (struct moment){monotonic_clock() + timeline->offset, wall, wall};
}

static struct tally *find_times(struct archive *archive)
{
    struct stream *stream = archive_stream(archive, STREAM_TIMELINE, 0);

    each_item(tally, stream->tallies)
        if (!tally->deleted)
            return tally;
    return tally_create(archive, stream, false, "", 0);
}

static void put_moment(struct buffer *out, struct moment moment)
{
    put_number(out, moment.clock);
    put_number(out, moment.wall);
}

static struct moment get_moment(struct cursor *in)
{
    struct moment moment = {.clock = (int64_t)get_number(in, MAX_CLOCK)};

    moment.wall = (int64_t)get_number(in, MAX_WALL);
    return moment;
}

/* If the clock keeps stepping, merged samples keep the notes of the greatest steps. */
void timeline_store_eras(struct timeline *timeline)
{
    for (size_t i = 1; i < timeline->eras.count; i++) {
        struct era *era = &timeline->eras.items[i];
        struct buffer note = {0};

        if (era->is_stored)
            continue;
        put_moment(&note, era[-1].last);
        put_moment(&note, era->first);
        tally_add_note(timeline->archive, timeline->times,
                       1 + break_between(era[-1].last, era->first) / SECOND,
                       cursor_over(note.items, note.count));
        era->is_stored = true;
        free(note.items);
    }
}

static void take_era(void *eras, uint64_t rank, struct cursor note)
{
    struct moment last = get_moment(&note);
    struct moment first = get_moment(&note);

    if (!note.bad)
        eras_begin(eras, last, first, true);
}

static void load_eras(struct timeline *timeline)
{
    struct eras *eras = &timeline->eras;
    struct past_reader *past = past_open(timeline->archive);
    struct moment moments[MAX_BLOCK_SAMPLES];

    if (timeline_list(timeline, past, 0, moments)->count) {
        eras_begin(eras, moments[0], moments[0], true);
        past_notes(past, timeline->times, 0, NOW, take_era, eras);
        eras->items[eras->count - 1].last = newest_as_stamped(timeline);
        eras_settle(eras);
    }
    past_close(past);
}

static void follow_clock(struct timeline *timeline, struct moment now, bool was_away)
{
    struct eras *eras = &timeline->eras;
    int64_t unwatched = 0;

    if (was_away && eras->count)
        unwatched = now.clock - eras->items[eras->count - 1].last.clock;
    if (!eras_follow(eras, now, unwatched))
        return;
    eras_settle(eras);
    each_item(block, timeline->times->stream->blocks)
        block->knows_earliest = false;
}

void timeline_watch(struct timeline *timeline)
{
    timeline->is_watched = true;
    follow_clock(timeline, timeline_now(timeline), true);
}

/* An arena may wait long for its turn to be read, so only a time far in the past is doubted. */
int64_t timeline_date(struct timeline *timeline, int64_t stamped, bool is_old)
{
    if (!timeline->is_watched)
        return stamped;
    int64_t now = wall_clock(), sampled = timeline_newest(timeline).wall;
    int64_t time = timeline_true_time(timeline, stamped);

    if (time > now + MINUTE || (!is_old && time < sampled - DAY)) {
        time = MICROSECOND + (sampled > timeline->latest_event ? sampled : timeline->latest_event);
        if (!sampled || time > now)
            time = now;
        stamped = time;
    }
    if (time > timeline->latest_event)
        timeline->latest_event = time;
    return stamped;
}

void timeline_open(struct timeline *timeline, struct archive *archive)
{
    struct numbers numbers;

    *timeline = (struct timeline){archive, find_times(archive), this_boot()};
    load_eras(timeline);
    tally_read(timeline->times, &numbers);
    struct moment newest = moment_of(&numbers);

    timeline->offset = numbers_get_within(&numbers, TIME_OFFSET, -MAX_CLOCK, MAX_CLOCK);
    timeline->rebooted =
        archive_newest(archive) && timeline->boot != (uint64_t)numbers_get(&numbers, TIME_BOOT);
    if (archive_newest(archive) && timeline->boot && !timeline->rebooted &&
        timeline_now(timeline).clock > newest.clock)
        return;
    int64_t away = archive_newest(archive) ? wall_clock() - newest.wall : 0;

    if (away < MILLISECOND || away > MAX_CLOCK / 2 - newest.clock)
        away = MILLISECOND;
    timeline->offset = newest.clock + away - monotonic_clock();
}

static int64_t next_number(int64_t newest, int64_t previous_due, int64_t due, int64_t interval)
{
    for (unsigned tier = TIERS - 1; tier > 0; tier--) {
        int64_t step = tier_steps[tier];

        if (!newest || due / (step * interval) != previous_due / (step * interval)) {
            int64_t number = (newest / step + 1) * step;
            bool outranks_itself = tier < TIERS - 1 && number % tier_steps[tier + 1] == 0;

            return outranks_itself ? number + step : number;
        }
    }
    return (newest + 1) % tier_steps[1] ? newest + 1 : newest + 2;
}

int64_t weight_of(struct moment previous, struct moment moment, int64_t interval)
{
    int64_t weight = moment.clock - previous.clock, gap = moment.unsampled - previous.unsampled;
    int64_t scheduled = moment.due - previous.due;

    /* By the schedule, weights are all the same, and so cost nothing to store. */
    if (gap > interval)
        weight -= gap - interval;
    else if (!gap && llabs(scheduled - weight) < interval)
        weight = scheduled;
    return weight > MILLISECOND ? (weight + MILLISECOND / 2) / MILLISECOND : 1;
}

void timeline_append(struct timeline *timeline, struct moment moment, int64_t interval,
                     bool after_gap)
{
    struct moment previous = newest_as_stamped(timeline);
    int64_t newest = archive_newest(timeline->archive);
    struct numbers numbers;

    follow_clock(timeline, moment, after_gap);
    timeline_store_eras(timeline);
    moment.unsampled = previous.unsampled;
    if (newest && after_gap)
        moment.unsampled += moment.clock - previous.clock;
    numbers_clear(&numbers);
    numbers_set(&numbers, TIME_CLOCK, moment.clock);
    numbers_set(&numbers, TIME_DUE, moment.due / 1000);
    numbers_set(&numbers, TIME_LATE, moment.wall / 1000 - moment.due / 1000);
    numbers_set(&numbers, TIME_UNSAMPLED, moment.unsampled);
    numbers_set(&numbers, TIME_BOOT, timeline->boot);
    numbers_set(&numbers, TIME_OFFSET, timeline->offset);
    tally_set(timeline->archive, timeline->times, &numbers);
    /* The previous time was cut to microseconds, which must not put it in an earlier minute. */
    archive_end_sample(timeline->archive,
                       next_number(newest, previous.due + 999, moment.due, interval),
                       weight_of(previous, moment, interval));
}

bool is_gap_between(struct moment earlier, struct moment later)
{
    int64_t unsampled = later.unsampled - earlier.unsampled;

    return unsampled > 0 && unsampled >= (later.clock - earlier.clock) / 2;
}

struct resolution resolution_of(const struct timeline *timeline, struct past_reader *past)
{
    struct resolution resolution = {timeline, past};

    resolution_limit(&resolution, timeline->times->stream, MAX_SAMPLE);
    return resolution;
}

void resolution_limit(struct resolution *resolution, const struct stream *stream,
                      int64_t changed_after)
{
    for (unsigned tier = 0; tier < TIERS; tier++) {
        int64_t left = stream->left[tier];

        if (left > changed_after + 1)
            left = changed_after + 1;
        if (left > resolution->left[tier])
            resolution->left[tier] = left;
    }
}

/* How far apart the resolution's samples are around a number. */
static int64_t step_at(const struct resolution *resolution, int64_t number)
{
    for (unsigned tier = TIERS - 1; tier > 0; tier--)
        if (number < resolution->left[tier - 1])
            return tier_steps[tier];
    return 1;
}

/* These two go by all the samples that the timeline lists. */
static int64_t listed_at_or_before(const struct resolution *resolution, int64_t number)
{
    const struct stream *stream = resolution->timeline->times->stream;
    size_t position = stream_find_after(stream, number);
    const struct sample_list *samples = past_samples(resolution->past, stream, position);
    unsigned count = samples_through(samples, number);

    if (count)
        return samples->numbers[count - 1];
    return position ? stream->blocks.items[position - 1]->last : 0;
}

static int64_t listed_after(const struct resolution *resolution, int64_t number)
{
    const struct stream *stream = resolution->timeline->times->stream;
    const struct sample_list *samples =
        past_samples(resolution->past, stream, stream_find_after(stream, number));
    unsigned count = samples_through(samples, number);

    return count < samples->count ? samples->numbers[count] : 0;
}

int64_t sample_at_or_before(const struct resolution *resolution, int64_t number)
{
    for (;;) {
        int64_t sample = listed_at_or_before(resolution, number);

        if (!sample || sample < resolution->left[TIERS - 1])
            return 0;
        number = sample - sample % step_at(resolution, sample);
        if (number == sample)
            return sample;
    }
}

int64_t sample_after(const struct resolution *resolution, int64_t number)
{
    if (number < resolution->left[TIERS - 1])
        number = resolution->left[TIERS - 1] - 1;
    for (;;) {
        int64_t sample = listed_after(resolution, number);
        int64_t step = step_at(resolution, sample);

        if (sample % step == 0)
            return sample;
        /* On to just before the next multiple of the step, or the start of a finer tier. */
        number = sample - sample % step + step - 1;
        for (unsigned tier = 0; tier < TIERS - 1; tier++)
            if (resolution->left[tier] > sample && resolution->left[tier] <= number)
                number = resolution->left[tier] - 1;
    }
}

struct moment sample_moment(const struct resolution *resolution, int64_t sample)
{
    struct numbers numbers;

    past_read(resolution->past, resolution->timeline->times, sample, &numbers);
    return eras_correct(&resolution->timeline->eras, moment_of(&numbers));
}

const struct sample_list *timeline_list(const struct timeline *timeline, struct past_reader *past,
                                        size_t position, struct moment *moments)
{
    const struct tally *times = timeline->times;
    const struct sample_list *samples = past_samples(past, times->stream, position);
    const struct tally_chunk *chunk = past_chunk(past, times, position);
    ctr_value changes[MAX_BLOCK_SAMPLES + 1][TIME_FIELDS] = {0};
    struct numbers numbers;

    numbers_clear(&numbers);
    if (chunk) {
        numbers_copy(&numbers, &chunk->start);
        each_item(change, chunk->changes)
            if (change.field < TIME_FIELDS)
                changes[change.index][change.field] = change.amount;
    }
    for (unsigned i = 0; i < samples->count; i++) {
        for (unsigned field = 0; field < TIME_FIELDS; field++)
            numbers_add(&numbers, field, changes[i][field]);
        moments[i] = eras_correct(&timeline->eras, moment_of(&numbers));
    }
    return samples;
}

static bool is_at_or_before(struct moment moment, enum time_key key, int64_t time)
{
    if (key == BY_CLOCK)
        return moment.clock <= time;
    return moment.wall <= time || moment.due == time;
}

static void remember_earliest(struct block *block, const struct moment *moments, unsigned count)
{
    block->earliest[BY_CLOCK] = INT64_MAX;
    block->earliest[BY_WALL] = INT64_MAX;
    block->knows_earliest = true;
    for (const struct moment *moment = moments; moment < moments + count; moment++) {
        int64_t wall = moment->due < moment->wall ? moment->due : moment->wall;

        if (moment->clock < block->earliest[BY_CLOCK])
            block->earliest[BY_CLOCK] = moment->clock;
        if (wall < block->earliest[BY_WALL])
            block->earliest[BY_WALL] = wall;
    }
}

/* The wall clock may have been set back, so its times are in no order that could be halved. */
static int64_t find_sample(const struct resolution *resolution, enum time_key key, int64_t time)
{
    const struct stream *stream = resolution->timeline->times->stream;

    for (size_t position = stream->blocks.count + 1; position-- > 0;) {
        struct block *block = NULL;
        struct moment moments[MAX_BLOCK_SAMPLES];

        if (position < stream->blocks.count)
            block = stream->blocks.items[position];
        if (block && block->knows_earliest && block->earliest[key] > time)
            continue;
        const struct sample_list *samples =
            timeline_list(resolution->timeline, resolution->past, position, moments);

        if (block)
            remember_earliest(block, moments, samples->count);
        for (unsigned i = samples->count; i-- > 0;)
            if (is_at_or_before(moments[i], key, time))
                return sample_at_or_before(resolution, samples->numbers[i]);
    }
    return 0;
}

int64_t sample_by_wall(const struct resolution *resolution, int64_t wall)
{
    return find_sample(resolution, BY_WALL, wall);
}

int64_t sample_by_clock(const struct resolution *resolution, int64_t clock)
{
    return find_sample(resolution, BY_CLOCK, clock);
}
