/*
 * Plays a machine whose date is now and then years off, and holds the corrected times of its
 * samples against the true ones. Across a reboot countd's clock can only go by the date.
 */
#include "unit.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/history/store/eras.h"

#include <stdlib.h>

#define YEAR (365 * DAY)
#define LONGEST_REBOOT (5 * MINUTE)

static struct machine {
    struct eras eras;
    int64_t truth, error; /* the time, and by how much the date is off */
    struct moment now;
    struct taken_sample {
        struct moment stamped;
        int64_t truth;
        bool was_wrong;
    } samples[1000];
    size_t count;
} machine;

static void take_sample(int64_t unwatched)
{
    if (eras_follow(&machine.eras, machine.now, unwatched))
        eras_settle(&machine.eras);
    machine.samples[machine.count++] =
        (struct taken_sample){machine.now, machine.truth, machine.error != 0};
}

static void run_for(int64_t duration)
{
    machine.truth += duration;
    machine.now.clock += duration;
    machine.now.wall = machine.truth + machine.error;
    take_sample(0);
}

static void switch_on(int64_t error)
{
    machine = (struct machine){.truth = 1800000000 * SECOND, .error = error};
    run_for(SECOND);
}

static void set_date(int64_t error)
{
    machine.error = error;
    run_for(SECOND);
}

static void reboot(int64_t duration, int64_t error)
{
    machine.truth += duration;
    machine.error = error;
    int64_t away = machine.truth + error - machine.now.wall;

    if (away < MILLISECOND)
        away = MILLISECOND;
    machine.now.clock += away;
    machine.now.wall = machine.truth + error;
    take_sample(away);
}

/* Nothing tells how long a reboot took if the date on either side of it was wrong. */
static void expect_true_times(int64_t slack)
{
    struct moment previous = {INT64_MIN};

    for (size_t i = 0; i < machine.count; i++) {
        const struct taken_sample *sample = &machine.samples[i];
        struct moment moment = eras_correct(&machine.eras, sample->stamped);
        int64_t age = machine.truth - sample->truth;

        ck_assert_int_le(llabs(moment.wall - sample->truth), sample->was_wrong ? slack : 0);
        ck_assert_int_le(llabs(machine.now.clock - moment.clock - age), slack);
        ck_assert_int_gt(moment.clock, previous.clock);
        ck_assert_int_gt(moment.wall, previous.wall);
        previous = moment;
    }
}

static const int64_t errors[] = {3 * YEAR, -3 * YEAR, -56 * YEAR, 2 * DAY, -2 * DAY};

START_TEST(a_wrong_date_within_one_boot_is_undone_exactly)
{
    switch_on(0);
    run_for(HOUR);
    set_date(errors[_i]);
    run_for(2 * HOUR);
    int64_t stamped = machine.now.wall - MINUTE, truth = machine.truth - MINUTE;

    set_date(0);
    run_for(HOUR);
    expect_true_times(0);
    ck_assert_int_eq(eras_correct_wall(&machine.eras, stamped), truth);
    ck_assert_int_eq(eras_correct_wall(&machine.eras, truth - 150 * MINUTE), truth - 150 * MINUTE);
}
END_TEST

START_TEST(a_first_start_with_a_wrong_date_is_undone)
{
    switch_on(errors[_i]);
    run_for(MINUTE);
    set_date(0);
    expect_true_times(0);
}
END_TEST

START_TEST(sleep_and_long_absence_are_no_wrong_date)
{
    switch_on(0);
    run_for(MINUTE);
    machine.truth += 20 * DAY;
    run_for(SECOND);
    reboot(3 * YEAR, 0);
    for (size_t i = 0; i < machine.count; i++)
        ck_assert_int_eq(eras_correct(&machine.eras, machine.samples[i].stamped).wall,
                         machine.samples[i].truth);
}
END_TEST

START_TEST(a_clock_that_drifted_and_is_set_back_moves_no_sample)
{
    switch_on(0);
    run_for(YEAR);
    set_date(-5 * MINUTE);
    for (size_t i = 0; i < machine.count; i++)
        ck_assert_int_eq(eras_correct(&machine.eras, machine.samples[i].stamped).wall,
                         machine.samples[i].stamped.wall);
}
END_TEST

static void change_date(uint64_t *seed, int64_t error)
{
    if (next_random(seed) % 2)
        set_date(error);
    else
        reboot(2 * MINUTE + next_random(seed) % 180 * SECOND, error);
    run_for((1 + next_random(seed) % 600) * MINUTE);
}

START_TEST(any_run_of_wrong_dates_and_reboots_is_undone)
{
    uint64_t seed = _i;

    switch_on(0);
    for (int spell = 0; spell < 12; spell++) {
        run_for((1 + next_random(&seed) % 30) * DAY);
        for (unsigned left = next_random(&seed) % 3; left; left--)
            change_date(&seed, errors[next_random(&seed) % 2]);
        change_date(&seed, 0);
        expect_true_times(3 * LONGEST_REBOOT);
    }
}
END_TEST

START_TEST(a_wrong_date_is_remembered_however_many_reboots_follow)
{
    switch_on(0);
    run_for(DAY);
    reboot(MINUTE, -3 * YEAR);
    run_for(HOUR);
    set_date(0);
    for (size_t i = 0; i < 2 * LENGTH(machine.eras.items); i++) {
        run_for(12 * HOUR);
        reboot(12 * HOUR, 0);
    }
    expect_true_times(LONGEST_REBOOT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_wrong_date_within_one_boot_is_undone_exactly, 0, LENGTH(errors));
    tcase_add_loop_test(tests, a_first_start_with_a_wrong_date_is_undone, 0, 4);
    tcase_add_test(tests, sleep_and_long_absence_are_no_wrong_date);
    tcase_add_test(tests, a_clock_that_drifted_and_is_set_back_moves_no_sample);
    tcase_add_loop_test(tests, any_run_of_wrong_dates_and_reboots_is_undone, 0, 30);
    tcase_add_test(tests, a_wrong_date_is_remembered_however_many_reboots_follow);
}
