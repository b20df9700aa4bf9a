/* Families: looking up by label values, and the limit on them. */
#include "write.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

static struct ctr_family *requests(void)
{
    return ctr_counter_family_define("http", "requests", "Served", LABELS("method", "code"));
}

static void count(struct ctr_family *family, const char *method, const char *code)
{
    ctr_counter_add(ctr_counter_with(family, LABELS(method, code)), 1);
}

/* Safe in a signal handler. */
static void count_number(struct ctr_family *family, const char *method, uint32_t number)
{
    char code[16];

    ctr_append_number(code, number);
    count(family, method, code);
}

START_TEST(a_family_is_published_before_any_use)
{
    requests();
    ck_assert_int_eq(read_own("http.requests{method=_other,code=_other}"), 0);
    ck_assert_uint_eq(count_series(own_path()), 1);
}
END_TEST

START_TEST(a_member_is_the_series_of_those_labels_however_it_is_reached)
{
    struct ctr_family *swapped =
        ctr_counter_family_define("HTTP", "Requests", NULL, LABELS("code", "method"));
    struct ctr_counter *plain =
        ctr_counter_define("http", "requests", NULL, LABELS("code", "200", "method", "GET"));

    ck_assert_ptr_eq(requests(), requests());
    for (int cached = 0; cached < 2; cached++) {
        ck_assert_ptr_eq(ctr_counter_with(requests(), LABELS("GET", "200")), plain);
        ck_assert_ptr_eq(ctr_counter_with(swapped, LABELS("200", "GET")), plain);
        ck_assert_ptr_ne(ctr_counter_with(swapped, LABELS("GET", "200")), plain);
        ck_assert_ptr_ne(ctr_counter_with(requests(), LABELS("GET2", "00")), plain);
        ck_assert_ptr_eq(ctr_counter_with(requests(), (const char *[]){NULL, "200"}),
                         ctr_counter_with(requests(), LABELS("", "200")));
    }
}
END_TEST

START_TEST(values_of_every_length_are_told_apart_by_their_last_byte)
{
    char value[CTR_MAX_LABEL + 2] = "";

    for (int round = 0; round < 2; round++)
        for (size_t length = 1; length <= CTR_MAX_LABEL + 1; length++)
            for (int last = 'a'; last <= 'b'; last++) {
                memset(value, 'a', length);
                value[length - 1] = (char)last;
                value[length] = '\0';
                count(requests(), value, "200");
            }
    ck_assert_uint_eq(count_series(own_path()), 2 * CTR_MAX_LABEL + 1);
    ck_assert_int_eq(read_own("http.requests{method=aaaaaaaab}"), 2);
    ck_assert_int_eq(read_own("http.requests{method=_other}"), 4);
}
END_TEST

START_TEST(the_limit_is_lower_for_histograms_and_can_be_changed)
{
    struct ctr_family *sizes = ctr_histogram_family_define("body", "bytes", NULL, LABELS("route"));
    char route[16];

    for (uint32_t i = 0; i < 300; i++) {
        if (i == 250)
            ctr_family_limit(sizes, 210);
        ctr_append_number(route, i);
        ctr_histogram_observe(ctr_histogram_with(sizes, LABELS(route)), 2);
    }
    ck_assert_uint_eq(count_series(own_path()), 211);
    ck_assert_int_eq(read_own("body.bytes{route=_other}"), 90);
    ctr_family_limit(sizes, 0);
    ctr_histogram_observe(ctr_histogram_with(sizes, LABELS("7")), 2);
    ck_assert_int_eq(read_own("body.bytes{route=7}:sum"), 4);
}
END_TEST

START_TEST(in_a_full_arena_sums_stay_exact)
{
    setenv("CTR_SIZE", "64K", 1);
    setenv("CTR_STRIPES", "2", 1);

    struct ctr_family *times = ctr_timer_family_define("http", "time", NULL, LABELS("route"));

    for (uint32_t i = 0; i < 5000; i++)
        count_number(requests(), "GET", i);
    ctr_timer_observe(ctr_timer_with(times, LABELS("/")), 7);
    ck_assert_int_eq(read_own("http.requests"), 5000);
    ck_assert_int_gt(read_own("http.requests{code=_other}"), 4000);
    ck_assert_int_eq(read_own("http.time{route=_other}:sum"), 7);
}
END_TEST

START_TEST(a_family_that_cannot_be_published_gives_sinks)
{
    plain_counter("taken");

    struct ctr_family *clash = ctr_gauge_family_define("test", "taken", NULL, LABELS("a"));
    struct ctr_family *twice = ctr_gauge_family_define("test", "twice", NULL, LABELS("a", "a"));
    struct ctr_gauge *sinks[] = {ctr_gauge_with(clash, LABELS("x")),
                                 ctr_gauge_with(twice, LABELS("x", "y")),
                                 ctr_gauge_with(requests(), LABELS("GET", "200"))};

    ctr_family_limit(clash, 1);
    for (size_t i = 0; i < sizeof sinks / sizeof *sinks; i++) {
        ctr_gauge_add(sinks[i], 1);
        ck_assert_int_eq(ctr_gauge_get(sinks[i]), 0);
    }
    ck_assert_uint_eq(ctr_own_header()->unpublished[CTR_LAYOUT_KIND_CLASH], 2);
    ck_assert_uint_eq(ctr_own_header()->unpublished[CTR_LAYOUT_INVALID], 1);
}
END_TEST

START_TEST(a_family_goes_on_after_detaching)
{
    ctr_family_limit(requests(), 2);
    count(requests(), "GET", "200");
    ck_assert_int_eq(ctr_detach(), 0);
    count(requests(), "GET", "200");
    count(requests(), "GET", "404");
    count(requests(), "GET", "500");
    ck_assert_int_eq(read_own("http.requests{method=GET}"), 2);
    ck_assert_int_eq(read_own("http.requests{method=_other}"), 1);
}
END_TEST

enum { RACERS = 4, VALUES_EACH = 250000, CONTESTED = 5000 };

static struct ctr_family *raced;
static uint32_t handled;

static void on_alarm(int number)
{
    (void)number;
    count_number(raced, "handler", __atomic_fetch_add(&handled, 1, __ATOMIC_RELAXED));
}

/* All racers want the same values at first, and then each has its own. */
static void *race(void *first)
{
    for (uint32_t i = 0; i < CONTESTED; i++)
        count_number(raced, "contested", i);
    for (uint32_t i = 0; i < VALUES_EACH; i++)
        count_number(raced, "own", (uintptr_t)first + i);
    return NULL;
}

static void race_two_threads_and_a_handler(uintptr_t first)
{
    pthread_t thread;

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    pthread_create(&thread, NULL, race, (void *)first);
    race((void *)(first + VALUES_EACH));
    pthread_join(thread, NULL);
    signal(SIGALRM, SIG_IGN);
    ctr_counter_add(plain_counter("handled"), handled);
}

START_TEST(a_million_values_from_racing_writers_leave_10001_series_and_an_exact_sum)
{
    raced = requests();

    pid_t first = IN_CHILD(race_two_threads_and_a_handler(0));
    pid_t second = IN_CHILD(race_two_threads_and_a_handler((uintptr_t)2 * VALUES_EACH));

    join(first);
    join(second);
    ck_assert_int_gt(read_own("test.handled"), 0);
    ck_assert_int_eq(read_own("http.requests"),
                     (int64_t)RACERS * (VALUES_EACH + CONTESTED) + read_own("test.handled"));
    ck_assert_uint_eq(count_series(own_path()), 10001 + 1 /* test.handled */);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_family_is_published_before_any_use);
    tcase_add_test(tests, a_member_is_the_series_of_those_labels_however_it_is_reached);
    tcase_add_test(tests, values_of_every_length_are_told_apart_by_their_last_byte);
    tcase_add_test(tests, the_limit_is_lower_for_histograms_and_can_be_changed);
    tcase_add_test(tests, in_a_full_arena_sums_stay_exact);
    tcase_add_test(tests, a_family_that_cannot_be_published_gives_sinks);
    tcase_add_test(tests, a_family_goes_on_after_detaching);
    tcase_add_test(tests, a_million_values_from_racing_writers_leave_10001_series_and_an_exact_sum);
}
