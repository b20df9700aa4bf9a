/* Values, and the lasting arena that they are in. */
#include "write.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <time.h>

static struct ctr_value *load(void)
{
    return ctr_value_define("pool", "load", "Busy", NULL);
}

/* What a reader of every arena makes of a selector; NaN if there is no such series. */
static double read_real(const char *selector)
{
    struct ctr_reader *reader;
    double value = NAN;

    ck_assert_int_eq(ctr_reader_open(NULL, &reader), 0);
    int result = ctr_reader_get_real(reader, selector, &value);

    ck_assert(result == 0 || result == -ENOENT);
    ctr_reader_close(reader);
    return value;
}

START_TEST(a_value_is_absent_until_it_is_set)
{
    ck_assert_int_eq(ctr_value_get(load()), 0);
    ctr_value_set_real(load(), NAN);
    ck_assert(isnan(ctr_value_get_real(load())));
    ck_assert(isnan(read_real("pool.load")));
    ctr_value_set(load(), 0);
    ck_assert_double_eq(read_real("pool.load"), 0);
}
END_TEST

START_TEST(decimals_and_whole_numbers_come_back_as_they_were_set)
{
    static const double reals[] = {0.75, -0.1, 1e-9, 1234.5678, 1766632200.123456, 1e15, -3e18};
    static const int64_t wholes[] = {-1, INT64_MAX, INT64_MIN, 1766632200123456789};

    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++) {
        ctr_value_set_real(load(), reals[i]);
        ck_assert_double_eq(ctr_value_get_real(load()), reals[i]);
        ck_assert_double_eq(read_real("pool.load"), reals[i]);
        ck_assert_int_eq(read_from(NULL, "pool.load"), (int64_t)reals[i]);
    }
    for (size_t i = 0; i < sizeof wholes / sizeof *wholes; i++) {
        ctr_value_set(load(), wholes[i]);
        ck_assert_int_eq(ctr_value_get(load()), wholes[i]);
        ck_assert_int_eq(read_from(NULL, "pool.load"), wholes[i]);
    }
    ctr_value_set_real(load(), -INFINITY);
    ck_assert_int_eq(ctr_value_get(load()), INT64_MIN);
}
END_TEST

START_TEST(the_newest_setting_wins_and_outlives_its_process)
{
    struct ctr_reader *reader;
    time_t before = time(NULL);

    join(IN_CHILD(ctr_value_set(load(), 10)));
    join(IN_CHILD(ctr_value_set(load(), 7)));
    ck_assert_int_eq(ctr_reader_open(NULL, &reader), 0);

    const struct ctr_series *series = ctr_reader_series(reader, 0);
    double value;

    ck_assert_ptr_null(ctr_reader_series(reader, 1));
    ck_assert_int_eq(ctr_series_kind(series), CTR_KIND_GAUGE);
    ck_assert_int_eq(ctr_series_state(series), CTR_STATE_LIVE);
    ck_assert_int_ge(ctr_series_set_at(series) / 1000000000, before);
    ck_assert_int_eq(ctr_series_get_real(series, NULL, &value), 0);
    ck_assert_double_eq(value, 7);
    ck_assert_int_eq(ctr_value_get(load()), 7);
    ctr_reader_close(reader);
}
END_TEST

START_TEST(a_value_follows_its_programs_name_and_survives_detaching)
{
    ctr_value_set(load(), 1);
    ctr_set_program("renamed");
    ck_assert_int_eq(ctr_value_get(load()), 0);
    ctr_value_set(load(), 2);
    ck_assert_int_eq(ctr_detach(), 0);
    ck_assert_int_eq(ctr_value_get(load()), 2);
    ctr_set_program("write-value");
    ck_assert_int_eq(ctr_value_get(load()), 1);
}
END_TEST

START_TEST(with_no_lasting_arena_a_value_is_in_the_processes_own)
{
    load();
    ctr_own_writer->settings.directory = "/nonexistent";
    ctr_value_set(load(), 3);
    ck_assert_int_eq(read_own("pool.load"), 3);
}
END_TEST

START_TEST(writers_that_race_and_die_never_leave_a_mixture)
{
    ctr_value_set(load(), 3);
    for (int round = 0; round < 20; round++) {
        pid_t writers[] = {
            IN_CHILD(for (;;) ctr_value_set(load(), 3)),
            IN_CHILD(for (;;) ctr_value_set_real(load(), 0.25))
        };

        for (int reading = 0; reading < 60; reading++) {
            double value = read_real("pool.load");

            ck_assert(value == 3 || value == 0.25);
            if (reading == 20 || reading == 40)
                kill(writers[reading / 40], SIGKILL);
        }
        wait(NULL);
        wait(NULL);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, use_own_directory, NULL);
    tcase_add_test(tests, a_value_is_absent_until_it_is_set);
    tcase_add_test(tests, decimals_and_whole_numbers_come_back_as_they_were_set);
    tcase_add_test(tests, the_newest_setting_wins_and_outlives_its_process);
    tcase_add_test(tests, a_value_follows_its_programs_name_and_survives_detaching);
    tcase_add_test(tests, with_no_lasting_arena_a_value_is_in_the_processes_own);
    tcase_add_test(tests, writers_that_race_and_die_never_leave_a_mixture);
}
