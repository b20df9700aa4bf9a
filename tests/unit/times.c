/* Times as people type them, across changes of the clocks. */
#include "unit.h"

#include "common/base/numbers.h"
#include "common/base/times.h"
#include "common/request/period.h"

#include <stdlib.h>
#include <string.h>

/* Rules that need no zone file. Berlin's clocks change at 01:00 UTC, and Havana's at midnight. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define HAVANA "CST5CDT,M3.2.0/0,M11.1.0/1"

static struct ctr_error error;

static int64_t utc(const char *text)
{
    int64_t time;

    ck_assert_msg(!parse_time(text, &time, &error), "%s: %s", text, error.text);
    return time;
}

/* The time in UTC to the second, or the error. */
static const char *typed(const char *zone, const char *now, const char *after, const char *text)
{
    static char shown[NUMBER_SIZE];
    int64_t time;

    setenv("TZ", zone, 1);
    if (parse_typed_time(text, utc(now), after ? utc(after) : 0, &time, &error))
        return error.text;
    format_time(shown, time)[19] = '\0';
    return shown;
}

START_TEST(each_form_is_read)
{
    static const char *const cases[][2] = {
        {"2026-07-01T03:10:00Z", "2026-07-01T03:10:00"},
        {"2026-07-01t03:10:00-05:30", "2026-07-01T08:40:00"},
        {"2026-07-01 03:10:05 +0200", "2026-07-01T01:10:05"},
        {"2026-07-01 03:10 utc", "2026-07-01T03:10:00"},
        {"2026-07-01 03:10", "2026-07-01T01:10:00"},
        {"2026-01-01", "2025-12-31T23:00:00"},
        {" 3:10 ", "2026-07-15T01:10:00"},
        {"14:00", "2026-07-15T12:00:00"},
        {"14:00:01", "2026-07-14T12:00:01"},
        {"13:00Z", "2026-07-14T13:00:00"},
        {"NOW", "2026-07-15T12:00:00"},
        {"today", "2026-07-14T22:00:00"},
        {"Yesterday 22:00", "2026-07-14T20:00:00"},
        {"-2h", "2026-07-15T10:00:00"},
        {"-1w", "2026-07-08T12:00:00"},
        {"-1h30m", "2026-07-15T10:30:00"},
        {"2 hours ago", "2026-07-15T10:00:00"},
        {"90 Minutes Ago", "2026-07-15T10:30:00"},
        {"@1766632200.5", "2025-12-25T03:10:00"},
    };

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        ck_assert_str_eq(typed(BERLIN, "2026-07-15T12:00:00Z", NULL, cases[i][0]), cases[i][1]);
    ck_assert_int_eq(utc("2026-07-01 03:10:00.25+00:00") % SECOND, SECOND / 4);
}
END_TEST

START_TEST(a_mistake_is_pointed_at)
{
    static const char *const cases[][2] = {
        {"", "expected a time such as"},
        {"5", "expected a time such as"},
        {"12/25/2026", "expected a time such as"},
        {"2026-13-01", "at '13-01': expected a date such as"},
        {"2026-02-30", "2026-02 has no day 30"},
        {"03:60", "at '60': expected a time of day"},
        {"03:10 pm", "at 'pm': expected a zone"},
        {"03:10Z1", "at '1': expected nothing after"},
        {"-1M", "months or minutes"},
        {"1M ago", "months or minutes"},
        {"-1 month", "expected a length of time"},
        {"@", "at the end: expected seconds"},
        {"9999-01-01", "too far"},
    };
    int64_t time;

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        const char *result = typed(BERLIN, "2026-07-15T12:00:00Z", NULL, cases[i][0]);

        ck_assert_msg(strstr(result, cases[i][1]), "'%s' gave: %s", cases[i][0], result);
    }
    ck_assert_int_lt(parse_time("2026-07-01T03:10:00", &time, &error), 0);
}
END_TEST

START_TEST(changes_of_the_clocks_are_respected)
{
    const char *spring = "2026-03-29T10:00:00Z", *autumn = "2026-10-25T10:00:00Z";

    ck_assert_str_eq(typed(BERLIN, spring, NULL, "01:59"), "2026-03-29T00:59:00");
    ck_assert_str_eq(typed(BERLIN, spring, NULL, "03:00"), "2026-03-29T01:00:00");
    ck_assert_ptr_nonnull(strstr(typed(BERLIN, spring, NULL, "02:30"), "impossible"));
    ck_assert_ptr_nonnull(strstr(typed(BERLIN, autumn, NULL, "2026-10-25 02:30"),
                                 "add +02:00 for the first, or +01:00 for the second"));
    ck_assert_str_eq(typed(BERLIN, autumn, NULL, "02:30+01:00"), "2026-10-25T01:30:00");
    ck_assert_str_eq(typed(BERLIN, autumn, NULL, "today"), "2026-10-24T22:00:00");
    ck_assert_str_eq(typed(BERLIN, "2026-10-26T10:00:00Z", NULL, "today"), "2026-10-25T23:00:00");
    /* A day starts though its midnight never comes, or comes twice. */
    ck_assert_str_eq(typed(HAVANA, autumn, NULL, "2026-03-08"), "2026-03-08T05:00:00");
    ck_assert_str_eq(typed(HAVANA, autumn, NULL, "2026-11-01"), "2026-11-01T04:00:00");
}
END_TEST

START_TEST(a_bare_end_is_the_first_after_the_start)
{
    const char *now = "2026-07-15T12:00:00Z";

    ck_assert_str_eq(typed(BERLIN, now, "2026-07-01T01:10:00Z", "03:20"), "2026-07-01T01:20:00");
    ck_assert_str_eq(typed(BERLIN, now, "2026-07-01T20:00:00Z", "06:00"), "2026-07-02T04:00:00");
    ck_assert_str_eq(typed(BERLIN, now, "2026-07-01T01:10:00Z", "03:10"), "2026-07-02T01:10:00");
}
END_TEST

START_TEST(a_round_step_fits_the_width)
{
    ck_assert_int_eq(round_step(MINUTE, 67), 0);
    ck_assert_int_eq(round_step(HOUR, 67), MINUTE);
    ck_assert_int_eq(round_step(DAY, 67), 30 * MINUTE);
    ck_assert_int_eq(round_step(365 * DAY, 67), 6 * DAY);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_form_is_read);
    tcase_add_test(tests, a_mistake_is_pointed_at);
    tcase_add_test(tests, changes_of_the_clocks_are_respected);
    tcase_add_test(tests, a_bare_end_is_the_first_after_the_start);
    tcase_add_test(tests, a_round_step_fits_the_width);
}
