/* Which spans a timer keeps as its slowest, on a wall clock that the tests set. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "read/arena.h"
#include "write.h"
#include "write/slowest.h"

/* A whole minute, in seconds since the epoch. */
#define NOON 1800000000

static struct timespec wall;
static int wall_reads;
static struct ctr_timer *timer;

/* The library, linked into this program, sees the wall clock stand still once a test has set it. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    static int (*real)(clockid_t, struct timespec *);

    if (clock == CLOCK_REALTIME && wall.tv_sec) {
        wall_reads++;
        *now = wall;
        return 0;
    }
    if (!real)
        real = dlsym(RTLD_NEXT, "clock_gettime");
    return real(clock, now);
}

/* In the last nanosecond of a second, so that the library looks at the clock for every span. */
static void observe_at(int second, int64_t nanoseconds)
{
    wall = (struct timespec){NOON + second, 999999999};
    ctr_timer_observe(timer, nanoseconds);
}

static void define_timer(void)
{
    timer = ctr_timer_define("test", "a", NULL, NULL);
}

/* The list lasts until the next call. */
static struct ctr_slowest kept(void)
{
    static struct ctr_snapshot snapshot;
    struct ctr_arena *arena;
    struct ctr_error error;

    ctr_snapshot_release(&snapshot);
    ck_assert_int_eq(ctr_arena_open(own_path(), &arena, &error), 0);
    ck_assert_int_eq(
        ctr_arena_read(arena, &(struct ctr_filter){.slowest = true}, &snapshot, &error), 0);
    ctr_arena_close(arena);
    return snapshot.series[0].reading.distribution->slowest;
}

static const char *durations(void)
{
    static char text[512];
    struct ctr_slowest list = kept();
    int length = 0;

    text[0] = '\0';
    for (size_t i = 0; i < list.count; i++)
        length += snprintf(text + length, sizeof text - length, "%s%lld", i ? " " : "",
                           (long long)list.spans[i].duration);
    return text;
}

START_TEST(a_second_keeps_its_own_slowest_beside_those_of_its_minute)
{
    for (int64_t i = 1; i <= 7; i++)
        observe_at(0, 100 + i);
    observe_at(1, 0);
    observe_at(2, 2);
    ck_assert_str_eq(durations(), "107 106 105 104 103 2 0");
    observe_at(4, 4);
    ck_assert_str_eq(durations(), "107 106 105 104 103 4 2");
}
END_TEST

START_TEST(a_slow_span_stays_for_two_whole_minutes_and_then_gives_way)
{
    observe_at(59, 1000);
    for (int second = 60; second < 180; second++)
        observe_at(second, 1);
    ck_assert_int_eq(kept().spans[0].duration, 1000);
    observe_at(180, 1);
    ck_assert_int_eq(kept().spans[0].duration, 1);
}
END_TEST

START_TEST(a_wall_clock_that_is_set_back_does_not_stop_the_keeping)
{
    for (int i = 0; i < CTR_SLOWEST; i++)
        observe_at(3600, 100 + i);
    observe_at(0, 7);
    struct ctr_slowest list = kept();

    ck_assert_int_eq(list.spans[list.count - 1].duration, 7);
}
END_TEST

START_TEST(the_longest_span_is_kept_as_it_is)
{
    observe_at(0, INT64_MAX);
    observe_at(0, 1);
    ck_assert_str_eq(durations(), "9223372036854775807 1");
}
END_TEST

START_TEST(most_spans_do_not_even_read_the_wall_clock)
{
    wall = (struct timespec){NOON, 0};
    for (int i = 0; i < 100000; i++)
        ctr_timer_observe(timer, random() % 1000000);
    ck_assert_int_lt(wall_reads, 2000);
}
END_TEST

/* It leaves what a writer would that was killed half way through a span. */
START_TEST(a_killed_writer_leaves_no_torn_span_and_holds_up_no_other)
{
    observe_at(0, 50);

    struct ctr_layout_slowest *table =
        ctr_slowest_table(ctr_own_writer, ctr_rows_of(&timer->handle)->shared);

    for (int i = 0; i < CTR_SLOWEST_PLACES; i++) {
        if (table->keys[i]) {
            table->keys[i] |= 1;
            table->spans[i].note[0] = 'x';
        }
    }
    ck_assert_str_eq(durations(), "");
    for (int64_t i = 1; i <= 5; i++)
        observe_at(0, i);
    ck_assert_str_eq(durations(), "5 4 3 2");
    for (int64_t i = 11; i <= 15; i++)
        observe_at(180, i);
    ck_assert_str_eq(durations(), "15 14 13 12 11");
}
END_TEST

START_TEST(a_detached_process_starts_with_none_and_keeps_its_next)
{
    wall = (struct timespec){NOON, 0};
    for (int i = 0; i < CTR_SLOWEST; i++)
        ctr_timer_observe(timer, 100 + i);
    ck_assert_int_eq(ctr_detach(), 0);
    ck_assert_str_eq(durations(), "");
    ctr_timer_observe(timer, 1);
    ck_assert_str_eq(durations(), "1");
}
END_TEST

START_TEST(a_settled_timer_needs_no_spare_room)
{
    ck_assert_int_eq(ctr_settle(0), 0);
    while (ctr_allocate(ctr_own_writer, 64, 1))
        continue;
    errno = EDOM;
    observe_at(0, 5);
    ck_assert_int_eq(errno, EDOM);
    ck_assert_str_eq(durations(), "5");
}
END_TEST

static struct ctr_span old;
static volatile sig_atomic_t handled;

/* Each copy of the old span is slower than the last, and so takes a place. */
static void stop_copy(const char *note)
{
    struct ctr_span span = old;

    ctr_span_stop_noted(&span, note);
}

static void on_alarm(int signal)
{
    stop_copy("in the signal handler");
    handled++;
}

START_TEST(a_signal_handler_may_interrupt_the_keeping_of_a_span)
{
    old = ctr_timer_start(timer);
    stop_copy(NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (handled < 20)
        stop_copy("outside");
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    on_alarm(0);
    ck_assert_str_eq(kept().spans[0].note, "in the signal handler");
    ck_assert_uint_ge(kept().count, CTR_SLOWEST);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, define_timer, NULL);
    tcase_add_test(tests, a_second_keeps_its_own_slowest_beside_those_of_its_minute);
    tcase_add_test(tests, a_slow_span_stays_for_two_whole_minutes_and_then_gives_way);
    tcase_add_test(tests, a_wall_clock_that_is_set_back_does_not_stop_the_keeping);
    tcase_add_test(tests, the_longest_span_is_kept_as_it_is);
    tcase_add_test(tests, most_spans_do_not_even_read_the_wall_clock);
    tcase_add_test(tests, a_killed_writer_leaves_no_torn_span_and_holds_up_no_other);
    tcase_add_test(tests, a_detached_process_starts_with_none_and_keeps_its_next);
    tcase_add_test(tests, a_settled_timer_needs_no_spare_room);
    tcase_add_test(tests, a_signal_handler_may_interrupt_the_keeping_of_a_span);
}
