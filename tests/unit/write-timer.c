/* What timers measure, and what they say of spans that are open, too short or preempted. */
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "write.h"
#include "write/clock.h"
#include "write/system.h"

static time_t wall_step;

/* The library, linked into this program, sees a wall clock that a test can step. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    static int (*real)(clockid_t, struct timespec *);

    if (!real)
        real = dlsym(RTLD_NEXT, "clock_gettime");

    int result = real(clock, now);

    now->tv_sec += clock == CLOCK_REALTIME ? wall_step : 0;
    return result;
}

static struct ctr_timer *plain_timer(const char *title)
{
    return ctr_timer_define("test", title, NULL, NULL);
}

static int64_t monotonic(void)
{
    return ctr_system_time(CLOCK_MONOTONIC);
}

static void spin(int64_t nanoseconds)
{
    for (int64_t end = monotonic() + nanoseconds; monotonic() < end;)
        continue;
}

/* Bracketed from both sides, so that a busy machine cannot fail it. */
START_TEST(a_long_span_agrees_with_the_monotonic_clock_when_the_wall_clock_steps)
{
    struct ctr_timer *timer = plain_timer("a");
    int64_t outer = -monotonic();
    struct ctr_span span = ctr_timer_start(timer);
    int64_t inner = -monotonic();

    wall_step = _i * 3600;
    usleep(50000);
    inner += monotonic();

    int64_t measured = ctr_span_stop(&span);

    outer += monotonic();
    wall_step = 0;
    ck_assert_int_ge(measured, inner * 0.995);
    ck_assert_int_le(measured, outer * 1.005);
    ck_assert_int_eq(read_own("test.a:sum"), measured);
    ck_assert_int_eq(read_own("test.a:last"), measured);
    ck_assert_int_eq(read_own("test.a:below_floor"), 0);
}
END_TEST

static int time_empty_spans(void)
{
    struct ctr_timer *timer = plain_timer("a");

    for (int i = 0; i < 20000; i++) {
        struct ctr_span span = ctr_timer_start(timer);

        ctr_span_stop(&span);
    }
    return read_own("test.a:p50") <= 5 && read_own("test.a:below_floor") >= 10000 ? 0 : 1;
}

/* Each child calibrates anew. One may do so just before the machine's other work changes pace. */
START_TEST(an_empty_span_measures_nothing_and_is_below_the_floor)
{
    int status = 1;

    for (int try = 0; try < 20 && status; try++)
        waitpid(IN_CHILD(exit(time_empty_spans())), &status, 0);
    ck_assert_int_eq(status, 0);
}
END_TEST

START_TEST(ticks_keep_their_worth_up_to_years)
{
    plain_timer("a");
    for (int64_t ticks = 1; ticks < INT64_C(1) << 54; ticks *= 2) {
        int64_t once = ctr_clock_nanoseconds(ticks);

        ck_assert_uint_le(ctr_clock_nanoseconds(2 * ticks) - 2 * once, 1);
        ck_assert_uint_le(-ctr_clock_nanoseconds(-ticks) - once, 1);
    }
}
END_TEST

START_TEST(one_slow_span_among_a_million_shows_in_max)
{
    struct ctr_timer *timer = plain_timer("a");
    int64_t longest = 0;

    for (int i = 0; i < 1000000; i++) {
        struct ctr_span span = ctr_timer_start(timer);

        if (i == 654321)
            spin(20000000);

        int64_t measured = ctr_span_stop(&span);

        longest = measured > longest ? measured : longest;
    }
    ck_assert_int_eq(read_own("test.a"), 1000000);
    ck_assert_int_eq(read_own("test.a:max"), longest);
    ck_assert_int_ge(longest, 19900000);
    ck_assert_int_lt(read_own("test.a:p99"), longest / 1000);
}
END_TEST

START_TEST(a_span_is_open_on_the_timer_that_started_it_until_it_ends_once)
{
    struct ctr_timer *timer = plain_timer("a"), *failed = plain_timer("failed");
    struct ctr_span spans[] = {ctr_timer_start(timer), ctr_timer_start(timer),
                               ctr_timer_start(timer), ctr_timer_start(timer)};

    ck_assert_int_eq(read_own("test.a:open"), 4);
    ctr_span_stop(&spans[0]);
    ctr_span_stop_as(&spans[1], failed);
    ctr_span_cancel(&spans[2]);
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(ctr_span_stop(&spans[i]), 0);
        ck_assert_int_eq(ctr_span_stop_as(&spans[i], failed), 0);
        ctr_span_cancel(&spans[i]);
    }
    ck_assert_int_eq(read_own("test.a:open"), 1);
    ck_assert_int_eq(read_own("test.failed:open"), 0);
    ck_assert_int_eq(ctr_timer_get(timer), 1);
    ck_assert_int_eq(ctr_timer_get(failed), 1);
}
END_TEST

static bool move_to(int cpu)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
}

START_TEST(last_is_the_latest_on_any_cpu)
{
    struct ctr_timer *timer = plain_timer("a");

    for (int turn = 0; turn < 8; turn++) {
        move_to(turn % 4);
        ctr_timer_observe(timer, 1000 - turn);
        ck_assert_int_eq(read_own("test.a:last"), 1000 - turn);
    }
}
END_TEST

static long preemptions(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

static void be_preempted(void)
{
    move_to(sched_getcpu());

    pid_t rival = IN_CHILD(for (;;) spin(1));

    for (long before = preemptions(); preemptions() == before;)
        continue;
    kill(rival, SIGKILL);
    waitpid(rival, NULL, 0);
}

START_TEST(a_preempted_span_is_counted_apart_if_asked)
{
    setenv("CTR_PREEMPT", "1", 1);

    struct ctr_timer *timer = plain_timer("a");
    struct ctr_span span = ctr_timer_start(timer);

    be_preempted();
    ctr_span_stop(&span);
    ck_assert_int_eq(read_own("test.a:preempted"), 1);
    ck_assert_int_eq(read_own("test.a"), 0);
    for (int i = 0; i < 100; i++) {
        span = ctr_timer_start(timer);
        ctr_span_stop(&span);
    }
    ck_assert_int_gt(read_own("test.a"), 50);
    ck_assert_int_eq(read_own("test.a") + read_own("test.a:preempted"), 101);
    ck_assert_int_eq(read_own("test.a:open"), 0);
}
END_TEST

START_TEST(preempted_is_unknown_unless_asked)
{
    struct ctr_span span = ctr_timer_start(plain_timer("a"));
    struct ctr_reader *reader;
    int64_t value;

    be_preempted();
    ctr_span_stop(&span);
    ck_assert_int_eq(read_own("test.a"), 1);
    ck_assert_int_eq(ctr_reader_open(own_path(), &reader), 0);
    ck_assert_int_lt(ctr_reader_get(reader, "test.a:preempted", &value), 0);
    ctr_reader_close(reader);
}
END_TEST

enum ending { LEAVE, CANCEL, STOP, ENDINGS };

static void end_all(struct ctr_span *spans, int count, enum ending ending)
{
    for (int i = 0; i < count; i++) {
        if (ending == STOP)
            ctr_span_stop(&spans[i]);
        else if (ending == CANCEL)
            ctr_span_cancel(&spans[i]);
    }
}

/* Each run is one pair of what the children and then the parent do. */
START_TEST(a_span_that_is_open_at_a_fork_is_closed_once_and_observed_once)
{
    enum { SPANS = 100 };
    enum ending childs = _i / ENDINGS, parents = _i % ENDINGS;
    struct ctr_timer *timer = plain_timer("a");
    struct ctr_span spans[SPANS];

    for (int i = 0; i < SPANS; i++)
        spans[i] = ctr_timer_start(timer);
    for (int child = 0; child < 3; child++)
        join(IN_CHILD(end_all(spans, SPANS, childs)));
    end_all(spans, SPANS, parents);
    ctr_timer_start(timer);
    ck_assert_int_eq(read_own("test.a"), childs == STOP || parents == STOP ? SPANS : 0);
    ck_assert_int_eq(read_own("test.a:open"), childs == LEAVE && parents == LEAVE ? SPANS + 1 : 1);
}
END_TEST

START_TEST(a_span_that_is_open_at_a_detach_is_not_taken_off_the_new_arena)
{
    struct ctr_timer *timer = plain_timer("a");
    struct ctr_span stopped = ctr_timer_start(timer), cancelled = ctr_timer_start(timer);

    ck_assert_int_eq(ctr_detach(), 0);

    struct ctr_span later = ctr_timer_start(timer);

    ctr_span_stop(&stopped);
    ctr_span_cancel(&cancelled);
    ck_assert_int_eq(read_own("test.a"), 1);
    ck_assert_int_eq(read_own("test.a:open"), 1);
    ctr_span_stop(&later);
    ck_assert_int_eq(read_own("test.a:open"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(
        tests, a_long_span_agrees_with_the_monotonic_clock_when_the_wall_clock_steps, -1, 2);
    tcase_add_test(tests, an_empty_span_measures_nothing_and_is_below_the_floor);
    tcase_add_test(tests, ticks_keep_their_worth_up_to_years);
    tcase_add_test(tests, one_slow_span_among_a_million_shows_in_max);
    tcase_add_test(tests, a_span_is_open_on_the_timer_that_started_it_until_it_ends_once);
    tcase_add_loop_test(tests, a_span_that_is_open_at_a_fork_is_closed_once_and_observed_once, 0,
                        ENDINGS * ENDINGS);
    tcase_add_test(tests, a_span_that_is_open_at_a_detach_is_not_taken_off_the_new_arena);
    tcase_add_test(tests, last_is_the_latest_on_any_cpu);
    tcase_add_test(tests, a_preempted_span_is_counted_apart_if_asked);
    tcase_add_test(tests, preempted_is_unknown_unless_asked);
}
