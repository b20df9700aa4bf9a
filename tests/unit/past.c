/*
 * Ranges, moments and steps: at the edges of tiers, and across gaps, restarts and steps of the
 * clock.
 */
#include "unit.h"

#include "../programs/simulation.h"
#include "common/base/message.h"
#include "common/history/ledger/series.h"
#include "common/history/store/tiers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIDNIGHT (20000 * 24 * HOUR)

/* One process, whose counter "work" rises by 1 a second, and whose gauge "level" is 5. */
static struct scene {
    struct simulated_countd simulation;
    char *path;
    struct claim *claim;
    int64_t work;
    struct ctr_snapshot answer;
} scene;

static struct ledger *the_ledger(void)
{
    return &scene.simulation.sampler.ledger;
}

static int64_t now(void)
{
    return scene.simulation.sampler.read_at.wall;
}

static void set(struct claim *claim, enum ctr_kind kind, const char *name, int64_t value)
{
    share_update(claim->instance, simulation_define(claim->instance, kind, name, NULL),
                 &(struct ctr_reading){value});
}

static void run_for(int64_t seconds)
{
    for (; seconds; seconds--) {
        simulation_wait(&scene.simulation, SECOND);
        set(scene.claim, CTR_KIND_COUNTER, "work", ++scene.work);
        simulation_sample(&scene.simulation, false);
    }
}

static void run_noisily(struct claim *claim, int counters, int seconds)
{
    static uint64_t seed;
    static int64_t values[64];

    for (; seconds; seconds--) {
        for (int i = 0; i < counters; i++) {
            values[i] += (int64_t)(next_random(&seed) >> 32);
            set(claim, CTR_KIND_COUNTER, (char[]){'0' + i, '\0'}, values[i]);
        }
        run_for(1);
        if (seconds % 16 == 1)
            store_commit(&the_ledger()->store);
    }
}

static void ignore_message(const char *text)
{
}

/* Each sample is a little late. */
static void begin(void)
{
    scene = (struct scene){.path = format_text("%s/store", getenv("CTR_DIR"))};
    scene.simulation.sampler.read_at.wall = MIDNIGHT + 300000;
    message_sink = ignore_message;
    simulation_open(&scene.simulation, scene.path, 2 << 20);
    scene.claim = simulation_start(&scene.simulation, 0, "web", "arena", false);
    set(scene.claim, CTR_KIND_COUNTER, "work", 0);
    set(scene.claim, CTR_KIND_GAUGE, "level", 5);
    simulation_sample(&scene.simulation, true);
}

static void end(void)
{
    ctr_snapshot_release(&scene.answer);
    simulation_close(&scene.simulation, false);
    unlink(scene.path);
    free(scene.path);
}

static const struct ctr_reading *find_reading(const char *name)
{
    ctr_each_series(series, &scene.answer)
        if (strcmp(series->name, name) == 0)
            return &series->reading;
    ck_abort_msg("the answer lacks %s", name);
    return NULL;
}

static int64_t ask(enum request_type type, struct period period)
{
    struct request request = {type, .period = period, .by_program = true};

    ctr_snapshot_release(&scene.answer);
    scene.answer = simulation_ask(&scene.simulation, request);
    return (int64_t)find_reading("work")->value;
}

static int64_t increase(int64_t since, int64_t until)
{
    return ask(REQUEST_INCREASE, (struct period){.since = since, .until = until});
}

/* A range that lies between two samples is refused, and holds nothing. */
static int64_t increase_or_nothing(int64_t since, int64_t until)
{
    struct query query = {.request = {REQUEST_INCREASE, .period = {.since = since, .until = until},
                                      .by_program = true}};
    struct answer answer = {0};
    struct ctr_error error;
    int result = simulation_answer(&scene.simulation, &query, &answer, NULL, &error);

    answer_release(&answer);
    return result && strstr(error.text, "between two") ? 0 : increase(since, until);
}

static bool warned_of(const char *part)
{
    return scene.answer.warnings && strstr(scene.answer.warnings->text, part);
}

/* Seconds for nine hours, with a spike in the first, merged until all three tiers have some. */
static void fill_all_tiers(void)
{
    const struct stream *stream = ledger_account(the_ledger(), 0)->programs_stream;
    struct archive *archive = &the_ledger()->store.archive;

    run_for(1000);
    set(scene.claim, CTR_KIND_GAUGE, "level", 900);
    run_for(1);
    set(scene.claim, CTR_KIND_GAUGE, "level", 5);
    run_noisily(scene.claim, 2, 9 * 3600 - 1001);
    while (stream->left[1] < 2 * 3600 + 3600)
        tiers_trim(archive, tiers_bytes(archive) - 1);
}

START_TEST(tiers_fall_on_whole_minutes_and_hours_and_adjacent_ranges_add_up)
{
    uint64_t seed = 1;
    int64_t sum = 0;

    fill_all_tiers();
    struct status status = simulation_status(&scene.simulation);
    int64_t in_minutes = (now() - status.tiers[0].reach) / MINUTE * MINUTE - MINUTE;

    ck_assert_int_eq(increase(MIDNIGHT + HOUR, MIDNIGHT + 2 * HOUR), 3600);
    ck_assert(!scene.answer.warnings);
    ck_assert_int_eq(scene.answer.window, HOUR);
    ck_assert_int_eq(increase(in_minutes - MINUTE, in_minutes), 60);
    ck_assert_int_eq(increase(MIDNIGHT + 90 * MINUTE, MIDNIGHT + 2 * HOUR), 3600);
    ck_assert(warned_of("no sample near"));
    ck_assert_int_eq(ask(REQUEST_TOTALS, (struct period){.at = MIDNIGHT + 2 * HOUR - 1}), 3600);
    for (int64_t since = MIDNIGHT, until; since < now(); since = until) {
        until = since + (int64_t)(next_random(&seed) % (20 * MINUTE));
        sum += increase_or_nothing(since, until);
    }
    ck_assert_int_eq(sum, scene.work);
}
END_TEST

START_TEST(a_spike_of_one_second_is_in_its_hour_and_in_no_other)
{
    fill_all_tiers();
    increase(MIDNIGHT, MIDNIGHT + HOUR);
    ck_assert(find_reading("level")->level->max == 900 && find_reading("level")->value == 5);
    increase(MIDNIGHT + HOUR, 0);
    ck_assert(find_reading("level")->level->max == 5 && find_reading("level")->level->min == 5);
}
END_TEST

static void expect_refusal(enum request_type type, struct period period, const char *part)
{
    struct query query = {.request = {type, .period = period}};
    struct answer answer = {0};
    struct ctr_error error;

    ck_assert_int_lt(simulation_answer(&scene.simulation, &query, &answer, NULL, &error), 0);
    ck_assert_ptr_nonnull(strstr(error.text, part));
    answer_release(&answer);
}

START_TEST(a_range_outside_history_or_between_two_samples_is_refused)
{
    run_for(100);
    expect_refusal(REQUEST_TOTALS, (struct period){.at = MIDNIGHT - HOUR}, "outside");
    expect_refusal(REQUEST_INCREASE, (struct period){.since = 1, .until = MIDNIGHT - 1}, "outside");
    expect_refusal(REQUEST_HISTORY, (struct period){.since = now() + 1}, "not in the past");
    expect_refusal(REQUEST_INCREASE,
                   (struct period){.since = MIDNIGHT + SECOND, .until = MIDNIGHT + 2 * SECOND - 1},
                   "between two");
    ck_assert_int_eq(increase(MIDNIGHT - HOUR, MIDNIGHT + 10 * SECOND), 10);
    ck_assert(warned_of("history starts at"));
}
END_TEST

START_TEST(a_time_that_came_twice_means_the_second_and_lengths_stay_true)
{
    run_for(600);
    scene.simulation.sampler.read_at.wall -= 5 * MINUTE;
    run_for(600);
    ck_assert_int_eq(increase(MIDNIGHT + MINUTE, MIDNIGHT + 4 * MINUTE), 180);
    ck_assert_int_eq(increase(MIDNIGHT + 4 * MINUTE, MIDNIGHT + 6 * MINUTE), 420);
    ck_assert_int_eq(scene.answer.window, 420 * SECOND);
    ck_assert_int_eq(increase(MIDNIGHT + 6 * MINUTE, 0), 540);
    ck_assert_int_eq(ask(REQUEST_INCREASE, (struct period){.window = 11 * MINUTE}), 660);
}
END_TEST

/* Each line's work, then "-" after a gap, and "!" if the gauge spiked within the step. */
static void expect_history(struct period period, const char *expected)
{
    struct query query = {.request = {REQUEST_HISTORY, .period = period}};
    struct history_sample sample = {0};
    struct report_steps *steps;
    struct answer whole = {0};
    struct ctr_error error;
    char lines[200] = "", *next = lines;

    ck_assert_int_eq(simulation_answer(&scene.simulation, &query, &whole, &steps, &error), 0);
    while (report_next_step(steps, &sample)) {
        ctr_snapshot_release(&scene.answer);
        scene.answer = sample.totals;
        sample.totals = (struct ctr_snapshot){0};
        const struct ctr_level *level = find_reading("level")->level;

        next += snprintf(next, lines + sizeof(lines) - next, "%d%s%s ",
                         (int)find_reading("work")->value, sample.gap ? "-" : "",
                         level && level->max > 5 ? "!" : "");
    }
    report_steps_close(steps);
    answer_release(&whole);
    ck_assert_str_eq(lines, expected);
}

START_TEST(steps_fall_on_the_clock_pass_over_a_gap_and_end_with_the_present)
{
    run_for(119);
    set(scene.claim, CTR_KIND_GAUGE, "level", 900);
    run_for(1);
    set(scene.claim, CTR_KIND_GAUGE, "level", 5);
    run_for(70);
    simulation_close(&scene.simulation, true);
    simulation_wait(&scene.simulation, 10 * MINUTE);
    simulation_open(&scene.simulation, scene.path, 2 << 20);
    scene.claim = account_find_claim(ledger_account(the_ledger(), 0), 1);
    simulation_sample(&scene.simulation, true);
    run_for(60);
    simulation_wait(&scene.simulation, SECOND / 2);
    set(scene.claim, CTR_KIND_COUNTER, "work", 1000);
    expect_history((struct period){.since = MIDNIGHT + 30 * SECOND, .step = MINUTE},
                   "30 60 120! 180 190 240- 1000 ");
    expect_history(
        (struct period){.since = MIDNIGHT, .until = MIDNIGHT + 90 * SECOND, .step = MINUTE},
        "0 60 90 ");
    expect_history((struct period){.window = 2 * SECOND}, "248 249 250 ");
}
END_TEST

static void run_release(const char *program, const char *version, int series)
{
    struct claim *claim = simulation_start(&scene.simulation, 0, program, "arena", false);

    for (int i = 0; i < series; i++) {
        char *label = format_text("%s.%d", version, i);

        share_update(claim->instance,
                     simulation_define(claim->instance, CTR_KIND_COUNTER, "n", label),
                     &(struct ctr_reading){1});
        free(label);
    }
    claim_settle(claim, CTR_STATE_EXITED);
    run_for(1);
    ledger_tidy(the_ledger());
}

static bool has_series(const char *name, const char *label)
{
    const char *labels[] = {"v", label, NULL};
    struct program *program = account_program(ledger_account(the_ledger(), 0),
                                              &(struct program_key){name, CTR_OWN_SOURCE});

    return series_find(
        program, &(struct ctr_series){.name = "n", .labels = labels, .kind = CTR_KIND_COUNTER});
}

START_TEST(the_longest_idle_go_first_and_a_restarting_program_loses_none)
{
    run_release("steady", "a", 18000);
    struct claim *starting = simulation_start(&scene.simulation, 0, "steady", "arena", false);

    run_release("churn", "1", 6000);
    run_release("churn", "2", 6000);
    run_release("churn", "3", 6000);
    run_release("churn", "4", 6000);
    ck_assert(has_series("steady", "a.0") && starting->instance->series.count == 0);
    ck_assert(!has_series("churn", "1.0") && has_series("churn", "3.0"));
    ck_assert_uint_gt(the_ledger()->store.reserved, 0);
}
END_TEST

START_TEST(past_its_limit_a_user_loses_the_programs_that_ended_longest_ago)
{
    struct account *account = ledger_account(the_ledger(), 0);

    for (int i = 0; i < MAX_PROGRAMS; i++) {
        char *name = format_text("%d", i);

        claim_settle(simulation_start(&scene.simulation, 0, name, "arena", false),
                     CTR_STATE_EXITED);
        free(name);
    }
    run_for(1);
    ledger_tidy(the_ledger());
    ck_assert_uint_lt(account->programs.count, MAX_PROGRAMS);
    each_item(program, account->programs)
        ck_assert(*program->key.name == 'w' || strtol(program->key.name, NULL, 10) > 500);
    ck_assert_int_eq(ask(REQUEST_TOTALS, (struct period){0}), 1);
    ck_assert(scene.answer.loss_count && scene.answer.losses->cause == CTR_LOSS_FORGOTTEN_PROGRAMS);
}
END_TEST

static off_t file_size(void)
{
    struct stat status;

    saver_wait(the_ledger()->store.saver);
    return stat(scene.path, &status) == 0 ? status.st_size : -1;
}

START_TEST(the_file_keeps_to_its_size_and_a_busy_user_takes_no_history_from_a_quiet_one)
{
    struct claim *busy = simulation_start(&scene.simulation, 1, "busy", "arena", false);

    run_noisily(busy, 64, 12000);
    ck_assert_int_gt(ledger_account(the_ledger(), 1)->programs_stream->left[0], 0);
    ck_assert_int_eq(ledger_account(the_ledger(), 0)->programs_stream->left[0], 0);
    ck_assert_int_lt(file_size(), (2 << 20) * 4 / 3);

    simulation_close(&scene.simulation, true);
    simulation_open(&scene.simulation, scene.path, 256 << 10);
    scene.claim = account_find_claim(ledger_account(the_ledger(), 0), 1);
    busy = account_find_claim(ledger_account(the_ledger(), 1), 2);
    for (int i = 0; i < 10; i++) {
        run_noisily(busy, 64, 100);
        saver_wait(the_ledger()->store.saver);
    }
    ck_assert_int_lt(file_size(), 512 << 10);
}
END_TEST

START_TEST(the_blocks_of_a_quiet_stream_are_packed_together)
{
    for (int i = 0; i < 200; i++) {
        run_for(MAX_BLOCK_SAMPLES);
        store_commit(&the_ledger()->store);
    }
    ck_assert_int_lt(file_size(), 400 << 10);
}
END_TEST

static ctr_value work_at(const struct store *store, uint64_t id, int64_t sample)
{
    const struct archive *archive = &store->archive;
    struct past_reader *past = past_open(archive);
    struct numbers numbers;

    past_read(past, archive->tallies.items[archive_find(archive, id)], sample, &numbers);
    past_close(past);
    return numbers_get(&numbers, 0);
}

START_TEST(a_reader_takes_blocks_from_the_file_on_demand_and_knows_if_they_have_changed)
{
    struct store *written = &the_ledger()->store, early, late;
    struct ctr_error error;

    run_noisily(scene.claim, 16, 100);
    int64_t sample = archive_newest(&written->archive);
    uint64_t id =
        simulation_define(scene.claim->instance, CTR_KIND_COUNTER, "work", NULL)->total->id;
    ctr_value work = scene.work;

    run_noisily(scene.claim, 16, 200);
    /* A file that has gone is written again with a checkpoint, which has all the blocks. */
    saver_wait(written->saver);
    unlink(scene.path);
    store_finish(written);
    ck_assert_int_eq(store_open_to_read(&early, scene.path, BLOCKS_ON_DEMAND, &error), 0);
    ck_assert_int_eq(store_open_to_read(&late, scene.path, BLOCKS_ON_DEMAND, &error), 0);
    ck_assert(work_at(&early, id, sample) == work);
    ck_assert_int_eq(truncate(scene.path, HEADER_ROOM), 0);
    ck_assert_int_eq(truncate(scene.path, 1 << 20), 0);
    ck_assert(work_at(&early, id, sample) == work && !early.on_demand.has_changed);
    work_at(&late, id, sample);
    ck_assert(late.on_demand.has_changed);
    store_close(&early);
    store_close(&late);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, tiers_fall_on_whole_minutes_and_hours_and_adjacent_ranges_add_up);
    tcase_add_test(tests, a_spike_of_one_second_is_in_its_hour_and_in_no_other);
    tcase_add_test(tests, a_range_outside_history_or_between_two_samples_is_refused);
    tcase_add_test(tests, a_time_that_came_twice_means_the_second_and_lengths_stay_true);
    tcase_add_test(tests, steps_fall_on_the_clock_pass_over_a_gap_and_end_with_the_present);
    tcase_add_test(tests, the_blocks_of_a_quiet_stream_are_packed_together);
    tcase_add_test(tests, the_longest_idle_go_first_and_a_restarting_program_loses_none);
    tcase_add_test(tests, past_its_limit_a_user_loses_the_programs_that_ended_longest_ago);
    tcase_add_test(tests,
                   the_file_keeps_to_its_size_and_a_busy_user_takes_no_history_from_a_quiet_one);
    tcase_add_test(tests,
                   a_reader_takes_blocks_from_the_file_on_demand_and_knows_if_they_have_changed);
}
