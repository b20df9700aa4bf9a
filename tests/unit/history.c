/* A history's compact form gives back the samples that went into it. */
#include "unit.h"

#include "common/format/json.h"
#include "common/request/wire.h"
#include "snapshot/merge.h"

#include <stdlib.h>
#include <string.h>

#define SERIES 24
#define SAMPLES 60

/* Series come and go, stand still, rise, and jump by more than 64 bits hold. */
struct model_series {
    ctr_value value;
    struct ctr_bucket buckets[3];
};

static void advance(struct model_series *model, enum ctr_kind kind)
{
    if (random() % 3 == 0)
        return;
    if (ctr_has_distribution(kind))
        model->buckets[random() % 3].count += random() % 9;
    else if (random() % 20 == 0)
        model->value = ctr_value_add(model->value, ctr_value_add(INT64_MAX, INT64_MAX));
    else
        model->value += random() % 100 - (kind == CTR_KIND_GAUGE ? 50 : 0);
}

static void add_series(struct ctr_snapshot *snapshot, const struct ctr_origin *origin, int index,
                       const struct model_series *model)
{
    char name[] = {(char)('a' + index), '\0'};
    struct ctr_series series = {{model->value}, origin, name, .kind = CTR_KIND_COUNTER + index % 4};
    struct ctr_level level = {model->value - random() % 5, model->value, true};
    struct ctr_bucket buckets[3];
    struct ctr_distribution distribution = {buckets, .max = 30, .last = CTR_UNKNOWN,
                                            .preempted = CTR_UNKNOWN};

    for (unsigned i = 0; i < 3; i++) {
        if (model->buckets[i].count)
            buckets[distribution.bucket_count++] =
                (struct ctr_bucket){10 * i, model->buckets[i].count};
        distribution.sum += 10 * i * model->buckets[i].count;
    }
    if (ctr_has_distribution(series.kind))
        series.reading = (struct ctr_reading){ctr_distribution_count(&distribution), &distribution};
    if (series.kind == CTR_KIND_GAUGE && random() % 2)
        series.reading.level = &level;
    ck_assert_ptr_nonnull(ctr_snapshot_add_series(snapshot, &series));
}

static void make_sample(struct ctr_snapshot *snapshot, struct model_series *models, int number)
{
    struct ctr_origin *origins[2];

    for (int i = 0; i < 2; i++)
        origins[i] = ctr_snapshot_add_origin(
            snapshot, &(struct ctr_origin){.program = "web", .uid = i, .state = CTR_STATE_LIVE});
    for (int i = 0; i < SERIES; i++) {
        advance(&models[i], CTR_KIND_COUNTER + i % 4);
        if (number % 10 > 4 || random() % 8)
            add_series(snapshot, origins[i % 3 == 0], i, &models[i]);
    }
    if (number % 7 == 0)
        ctr_snapshot_add_mark(snapshot, &(struct ctr_mark_entry){origins[0], "deploy", 1000000});
    snapshot->time = (1766632200 + number) * INT64_C(1000000000);
    ck_assert_int_eq(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM_AND_USER), 0);
}

static void add_json(struct text *text, const struct ctr_snapshot *snapshot)
{
    for (size_t position = 0; json_add_snapshot_piece(text, snapshot, &position);)
        continue;
}

static struct text expected[SAMPLES];

static void check_sample(void *context, struct ctr_snapshot *previous,
                         const struct history_sample *sample)
{
    int number = (*(int *)context)++;
    struct text actual = {0};

    add_json(&actual, &sample->totals);
    ck_assert_msg(!strcmp(actual.data, expected[number].data), "sample %d differs", number);
    ck_assert(sample->elapsed == number && sample->gap == (number % 5 == 1));
    text_release(&expected[number]);
    text_release(&actual);
}

/* Every sample is read back, and then a line that does not fit the last of them is refused. */
START_TEST(every_sample_comes_back)
{
    struct model_series models[SERIES] = {0};
    struct history_writer writer = {tmpfile(), true};
    struct answer answer = {0};
    struct ctr_error error;
    int taken = 0;

    srandom(1);
    answer_write(&answer, writer.file);
    for (int number = 0; number < SAMPLES; number++) {
        struct history_sample sample = {.elapsed = number, .gap = number % 5 == 1};

        make_sample(&sample.totals, models, number);
        add_json(&expected[number], &sample.totals);
        history_write(&writer, &sample);
    }
    fputs("{\"changes\": [1]}\n", writer.file);
    rewind(writer.file);
    ck_assert_int_lt(answer_read(writer.file, &answer, check_sample, &taken, &error), 0);
    ck_assert_int_eq(taken, SAMPLES);
    fclose(writer.file);
    ctr_snapshot_release(&writer.previous);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_sample_comes_back);
}
