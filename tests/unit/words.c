/* Names, selectors, durations and numbers, as typed and as printed. */
#include "unit.h"

#include "common/base/clock.h"
#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/base/times.h"
#include "common/base/values.h"
#include "common/format/names.h"
#include "format/name.h"

#include <string.h>

static struct ctr_error error;
static char buffer[CTR_MAX_NAME + 1];

static const char *fold(const char *category, const char *title)
{
    ctr_fold_name(buffer, category, title, NULL);
    return buffer;
}

START_TEST(names_are_folded)
{
    char longest[CTR_MAX_NAME] = {0};

    ck_assert_str_eq(fold("ThreadPool", "Queued Tasks"), "threadpool.queued_tasks");
    ck_assert_str_eq(fold(" -A- .. b_", "__c--d (e)"), "a.b.c_d_e");
    ck_assert_str_eq(fold("", "Zürich\xff\xc2\x9bX"), "zürich_x");
    ck_assert_str_eq(fold("-", "."), "");
    memset(longest, 'a', CTR_MAX_NAME - 2);
    ck_assert_uint_eq(strlen(fold("a", longest)), CTR_MAX_NAME);
    ck_assert_str_eq(fold("ab", longest), "");
}
END_TEST

static void draw_text(char text[8], uint64_t *seed)
{
    static const char bytes[] = "ax41\\\"' =,{}:*[]!~\t\n\33\xc3\xbc\xff";
    size_t length = 1 + next_random(seed) % 7;

    for (size_t i = 0; i < length; i++)
        text[i] = bytes[next_random(seed) % (sizeof(bytes) - 1)];
    text[length] = '\0';
}

START_TEST(a_printed_name_selects_its_series)
{
    for (uint64_t trial = 0, seed = 1; trial < 5000; trial++) {
        struct ctr_snapshot snapshot = {0};
        struct ctr_selector selector;
        struct text name = {0};
        char title[8], key[8], value[8];

        draw_text(title, &seed), draw_text(key, &seed), draw_text(value, &seed);
        const struct ctr_series *series = ctr_snapshot_add_series(
            &snapshot, &(struct ctr_series){.name = fold("c", title),
                                            .labels = (const char *[]){key, value, "z", "", NULL}});

        text_add_name(&name, series, (struct ctr_statistic){0});
        ck_assert_ptr_null(strpbrk(name.data, " \t\n\33\xff"));
        ck_assert_msg(!ctr_selector_parse(&snapshot.pool, name.data, &selector, &error), "%s: %s",
                      name.data, error.text);
        ck_assert_msg(ctr_selector_matches(&selector, series), "%s", name.data);
        text_release(&name);
        ctr_snapshot_release(&snapshot);
    }
}
END_TEST

START_TEST(broken_selectors_are_refused)
{
    static const char *const broken[] = {
        "",       "-",           "a{",    "a{b",        "a{b}",      "a{b=c",       "a{b=c}d",
        "a}",     "a:",          "a:p",   "a:p101",     "a:p99.",    "a:p1.23456",  "a[",
        "a{b~c}", "a{b=~\"c\"}", "a{=c}", "a{b=1,b=2}", "a:max:min", "a{b=\"c\"d}", NULL,
    };
    struct ctr_pool pool = {0};
    struct ctr_selector selector;

    for (const char *const *text = broken; *text; text++)
        ck_assert_msg(ctr_selector_parse(&pool, *text, &selector, &error) < 0, "%s", *text);
    ck_assert_int_eq(ctr_selector_parse(&pool, " a : P99.90 ", &selector, &error), 0);
    ck_assert_str_eq(ctr_statistic_name(selector.statistic, buffer), "p99.9");
    ctr_pool_release(&pool);
}
END_TEST

static int64_t parsed(int (*parse)(const char *, int64_t *, struct ctr_error *), const char *text)
{
    int64_t value;

    return parse(text, &value, &error) ? -1 : value;
}

START_TEST(durations_and_sizes_are_strict)
{
    static const char *const broken[] = {"",   "s",    "-1",  "1e3", "1,5",     "1.",
                                         "5x", "1m30", "1 2", "nan", "999999d", NULL};

    ck_assert_int_eq(parsed(parse_duration, "500ms"), 500 * MILLISECOND);
    ck_assert_int_eq(parsed(parse_duration, "0.1"), 100 * MILLISECOND);
    ck_assert_int_eq(parsed(parse_duration, "1h30m"), 5400 * SECOND);
    ck_assert_int_eq(parsed(parse_duration, "2 MS"), 2 * MILLISECOND);
    ck_assert_int_eq(parsed(parse_size, "1.5k"), 1536);
    for (const char *const *text = broken; *text; text++) {
        ck_assert_msg(parsed(parse_duration, *text) < 0, "%s", *text);
        ck_assert_msg(parsed(parse_size, *text) < 0, "%s", *text);
    }
}
END_TEST

START_TEST(one_parser_reads_numbers_exactly)
{
    struct amount amount;
    ctr_value value;

    ck_assert(decimal_whole("-9.223372036854775808e18", &value) && value == INT64_MIN);
    ck_assert(decimal_whole("+.17e+2", &value) && value == 17);
    ck_assert(!decimal_whole("1.000000000000000000001", &value));
    ck_assert(!decimal_whole("1e", &value) && !decimal_whole(".", &value));
    ck_assert(!decimal_whole("1e400", &value));
    ck_assert(decimal_billionths("-0.0000000015", &value) && value == -2);
    ck_assert(decimal_billionths("4.9e-10", &value) && value == 0);
    ck_assert(decimal_billionths("5e-11", &value) && value == 0);
    ck_assert_int_eq(parsed(parse_duration, "3155759999.999999999"), 36525 * DAY - 1);
    ck_assert_int_lt(parsed(parse_duration, "1M"), 0);
    ck_assert_int_lt(parsed(parse_duration, "1h30M"), 0);
    ck_assert(!parse_amount("- 2.25 %", &amount, &error));
    ck_assert(amount.sign < 0 && amount.whole == 2 && amount.billionths == 250000000);
    ck_assert(!parse_amount("1.5TiB", &amount, &error) && amount.whole == 3LL << 39);
}
END_TEST

START_TEST(numbers_and_times_are_printed_plainly)
{
    ck_assert_str_eq(format_value(buffer, INT64_MIN), "-9223372036854775808");
    ck_assert_str_eq(format_grouped(buffer, -123456), "-123,456");
    ck_assert_str_eq(format_real(buffer, 1e15), "1000000000000000");
    ck_assert_str_eq(format_real(buffer, 1.0 / 3600), "0.000278");
    ck_assert_str_eq(format_real(buffer, -1e-20), "0");
    ck_assert_str_eq(format_scaled(buffer, 999999), "1M");
    ck_assert_str_eq(format_duration(buffer, 1234567), "1.23ms");
    ck_assert_str_eq(format_size(buffer, 16 << 20), "16M");
    ck_assert_str_eq(format_time(buffer, parsed(parse_time, "2026-12-25T09:47:40.123456Z")),
                     "2026-12-25T09:47:40.123456Z");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, names_are_folded);
    tcase_add_test(tests, a_printed_name_selects_its_series);
    tcase_add_test(tests, broken_selectors_are_refused);
    tcase_add_test(tests, durations_and_sizes_are_strict);
    tcase_add_test(tests, one_parser_reads_numbers_exactly);
    tcase_add_test(tests, numbers_and_times_are_printed_plainly);
}
