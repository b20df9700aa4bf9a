/* The slowest spans in countd's history, against a list of all that were offered. */
#include "unit.h"

#include "../programs/simulation.h"
#include "common/base/message.h"
#include "common/history/ledger/instance.h"
#include "common/history/ledger/series.h"
#include "common/history/store/tiers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIDNIGHT (20000 * 24 * HOUR)

enum { SECONDS = 5 * 3600, PROCESSES = 3 };

static struct simulated_countd simulation;
static struct instance *instances[PROCESSES];
static int64_t durations[SECONDS][PROCESSES]; /* each process has one span in each second */
static struct ctr_snapshot answer;
static char *path;

static struct archive *the_archive(void)
{
    return &simulation.sampler.ledger.store.archive;
}

static struct stream *spans_stream(void)
{
    return archive_stream(the_archive(), STREAM_SPANS, 0);
}

static void ignore_message(const char *text)
{
}

static void begin(void)
{
    path = format_text("%s/store", getenv("CTR_DIR"));
    simulation = (struct simulated_countd){.sampler.read_at.wall = MIDNIGHT};
    message_sink = ignore_message;
    simulation_open(&simulation, path, 8 << 20);
    for (int i = 0; i < PROCESSES; i++)
        instances[i] = simulation_start(&simulation, 0, "web", "arena", false)->instance;
    simulation_sample(&simulation, true);
}

static void end(void)
{
    ctr_snapshot_release(&answer);
    simulation_close(&simulation, false);
    unlink(path);
    free(path);
}

static void offer(int second, int process)
{
    char note[32];
    struct ctr_slow_span span = {MIDNIGHT + second * SECOND + SECOND / 2,
                                 durations[second][process], 100 + process, 200 + process, note};

    snprintf(note, sizeof(note), "took %lld", (long long)span.duration);
    series_offer_span(simulation_define(instances[process], CTR_KIND_TIMER, "parse", NULL),
                      instances[process], &span);
}

static void run_for(int seconds)
{
    uint64_t seed = 1;

    for (int second = 0; second < seconds; second++) {
        for (int process = 0; process < PROCESSES; process++) {
            durations[second][process] = (int64_t)(next_random(&seed) >> 24);
            offer(second, process);
        }
        simulation_wait(&simulation, SECOND);
        simulation_sample(&simulation, false);
        if (second % 64 == 0)
            store_commit(&simulation.sampler.ledger.store);
    }
}

static struct ctr_slowest slowest_between(int first, int last)
{
    struct period period = {.since = MIDNIGHT + first * SECOND, .until = MIDNIGHT + last * SECOND};
    struct request request = {REQUEST_INCREASE, .filter.slowest = true, .period = period,
                              .by_program = true};

    ctr_snapshot_release(&answer);
    answer = simulation_ask(&simulation, request);
    ck_assert_uint_eq(answer.series_count, 1);
    return answer.series[0].reading.distribution->slowest;
}

static bool has_loss(enum ctr_loss_cause cause)
{
    ctr_each_loss(loss, &answer)
        if (loss->cause == cause)
            return true;
    return false;
}

static int64_t slowest_below(int64_t limit, int first, int last)
{
    int64_t slowest = -1;

    for (int second = first; second < last; second++)
        for (int process = 0; process < PROCESSES; process++)
            if (durations[second][process] > slowest && durations[second][process] < limit)
                slowest = durations[second][process];
    return slowest;
}

/* The first so many that are listed for those seconds are their slowest, each as it was offered. */
static void check(int first, int last, size_t count)
{
    struct ctr_slowest list = slowest_between(first, last);
    int64_t limit = INT64_MAX;
    char note[32];

    ck_assert_uint_ge(list.count, count);
    ck_assert(!answer.loss_count);
    for (const struct ctr_slow_span *span = list.spans; span < list.spans + count; span++) {
        limit = slowest_below(limit, first, last);
        snprintf(note, sizeof(note), "took %lld", (long long)limit);
        ck_assert_int_eq(span->duration, limit);
        ck_assert_int_eq(durations[(span->time - MIDNIGHT) / SECOND][span->pid - 100], limit);
        ck_assert_int_eq(span->tid, span->pid + 100);
        ck_assert_str_eq(span->note, note);
    }
}

static void age_until(unsigned tier, int second)
{
    int64_t sample = archive_newest(the_archive()) - (SECONDS - second);

    while (spans_stream()->left[tier] < sample)
        tiers_trim(the_archive(), tiers_bytes(the_archive()) - 1);
}

START_TEST(each_second_has_its_slowest_and_each_minute_its_five)
{
    run_for(600);
    for (int second = 0; second < 600; second++)
        check(second, second + 1, 1);
    for (int second = 0; second < 600; second += 60)
        check(second, second + 60, CTR_SLOWEST);
}
END_TEST

START_TEST(merged_minutes_and_hours_keep_their_five_across_a_restart)
{
    run_for(SECONDS);
    simulation_close(&simulation, true);
    simulation_open(&simulation, path, 8 << 20);
    age_until(0, 2 * 3600);
    check(3600, 3600 + 60, CTR_SLOWEST);
    check(0, SECONDS, CTR_SLOWEST);
    slowest_between(3600 + 10, 3600 + 20);
    ck_assert(has_loss(CTR_LOSS_SLOWEST_MERGED));

    age_until(1, 3 * 3600);
    check(2 * 3600, 3 * 3600, CTR_SLOWEST);
    age_until(2, 1800);
    slowest_between(0, SECONDS);
    ck_assert(has_loss(CTR_LOSS_SLOWEST_GONE));
}
END_TEST

START_TEST(a_series_may_be_forgotten_while_its_spans_wait)
{
    run_for(2);
    offer(2, 0);
    struct program *program = instances[0]->program;

    for (int i = 0; i < PROCESSES; i++)
        instance_end(instances[i], CTR_STATE_EXITED, MIDNIGHT);
    program_drop_ended(program, 0);
    const struct tally *tally = series_spans_tally(program->series.items[0]);

    series_delete(program->series.items[--program->series.count]);
    ck_assert(tally->deleted);
    ck_assert_uint_eq(simulation.sampler.ledger.with_waiting_spans.count, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, each_second_has_its_slowest_and_each_minute_its_five);
    tcase_add_test(tests, merged_minutes_and_hours_keep_their_five_across_a_restart);
    tcase_add_test(tests, a_series_may_be_forgotten_while_its_spans_wait);
}
