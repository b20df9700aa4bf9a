/* ctr_detach(): what the new arena has, and what other threads and processes may do meanwhile. */
#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>

#include "read/arena.h"
#include "write.h"

static void detach_and_count(struct ctr_counter *counter, struct ctr_gauge *gauge,
                             struct ctr_histogram *histogram)
{
    const char *before = own_path();

    ck_assert_int_eq(ctr_detach(), 0);
    ck_assert_str_ne(own_path(), before);
    ck_assert_int_eq(ctr_own_header()->pid, getpid());
    ck_assert_int_eq(read_own("test.numbered"), 0);
    ck_assert_int_eq(ctr_gauge_get(gauge), 0);
    ctr_counter_add(counter, 5);
    ctr_histogram_observe(histogram, 7);
    count_numbered(6000);
    ck_assert_ptr_eq(plain_counter("a"), counter);
    ck_assert_int_eq(read_own("test.a"), 5);
    ck_assert_int_eq(read_own("test.sizes:max"), 7);
    ck_assert_int_eq(read_own("test.sizes:sum"), 7);
    ck_assert_int_eq(read_own("test.numbered"), 6000);
    ck_assert_uint_eq(count_series(own_path()), 6003);
}

START_TEST(a_detached_child_starts_from_zero_with_the_same_handles)
{
    struct ctr_counter *counter = plain_counter("a");
    struct ctr_gauge *gauge = ctr_gauge_define("test", "busy", NULL, NULL);

    count_numbered(3000);

    struct ctr_histogram *histogram = ctr_histogram_define("test", "sizes", NULL, NULL);

    ctr_counter_add(counter, 100);
    ctr_gauge_set(gauge, 100);
    ctr_histogram_observe(histogram, 100);
    join(IN_CHILD(detach_and_count(counter, gauge, histogram)));
    ck_assert_int_eq(state_of(own_path()), CTR_STATE_LIVE);
    ck_assert_int_eq(read_own("test.a"), 100);
    ck_assert_int_eq(read_own("test.sizes:sum"), 100);
    ck_assert_int_eq(read_own("test.numbered"), 3000);
}
END_TEST

START_TEST(detaching_while_threads_define_leaves_a_whole_arena)
{
    pthread_t thread;
    uint32_t count = 0;

    plain_counter("a");
    pthread_create(&thread, NULL, keep_defining, &count);
    for (int i = 0; i < 10; i++) {
        const char *before = own_path();

        usleep(500);
        ck_assert_int_eq(ctr_detach(), 0);
        ck_assert_int_eq(access(before, F_OK), -1);
    }
    is_time_to_stop = true;
    pthread_join(thread, NULL);
    ck_assert_uint_eq(count_series(own_path()), 1 + (count < 50000 ? count : 50000));
}
END_TEST

static void *keep_detaching(void *unused)
{
    while (!is_time_to_stop) {
        ck_assert_int_eq(ctr_detach(), 0);
        usleep(100);
    }
    return unused;
}

/* Every view must show the same file, which its header's id tells. */
static bool views_agree(void)
{
    for (unsigned view = 0; view < CTR_VIEWS; view++) {
        const struct ctr_layout_header *header = (void *)ctr_own_writer->views[view];

        if (header && header->id != ctr_own_header()->id)
            return false;
    }
    return true;
}

START_TEST(a_fork_while_another_thread_detaches_gets_one_whole_arena)
{
    pthread_t thread;

    count_numbered(3000);
    pthread_create(&thread, NULL, keep_detaching, NULL);
    for (int i = 0; i < 200; i++)
        join(IN_CHILD(_exit(!views_agree())));
    is_time_to_stop = true;
    pthread_join(thread, NULL);
}
END_TEST

static bool detaches_at_fork;

static void detach_if_asked(void)
{
    if (detaches_at_fork && ctr_detach() < 0)
        _exit(1);
}

__attribute__((constructor(101))) static void register_before_the_library(void)
{
    pthread_atfork(NULL, NULL, detach_if_asked);
}

START_TEST(a_fork_handler_may_detach)
{
    ctr_counter_add(plain_counter("a"), 1);
    detaches_at_fork = true;
    join(IN_CHILD(ctr_counter_add(plain_counter("a"), 5), exit(read_own("test.a") != 5)));
    ck_assert_int_eq(read_own("test.a"), 1);
    ck_assert_int_eq(ctr_detach(), 0);
}
END_TEST

static void *define_once(void *unused)
{
    work_once();
    return unused;
}

static long count_sleeps(int who)
{
    struct rusage usage;

    getrusage(who, &usage);
    return usage.ru_nvcsw;
}

/* One that spun could keep a detaching thread of lower priority off the CPU for good. */
START_TEST(a_thread_that_waits_for_a_detach_sleeps)
{
    pthread_t thread;

    plain_counter("a");
    ctr_forbid_pins();

    long before = count_sleeps(RUSAGE_SELF) - count_sleeps(RUSAGE_THREAD);

    pthread_create(&thread, NULL, define_once, NULL);
    while (count_sleeps(RUSAGE_SELF) - count_sleeps(RUSAGE_THREAD) < before + 20)
        usleep(100);
    ctr_allow_pins();
    pthread_join(thread, NULL);
    ck_assert_int_eq(read_own("test.jobs"), 1);
}
END_TEST

static void detach_and_define_again(void)
{
    ck_assert_int_eq(ctr_detach(), 0);

    size_t copied = count_series(own_path());

    count_numbered(2000);
    ck_assert_uint_eq(count_series(own_path()), copied);
    ck_assert_int_eq(read_own("test.numbered"), 2000);
}

static void define_slowly(void)
{
    for (uint32_t number = 2000; number < 100000; number++) {
        numbered(number);
        sched_yield();
    }
}

START_TEST(detaching_while_another_process_defines_loses_no_series)
{
    count_numbered(2000);

    pid_t definer = IN_CHILD(define_slowly(), pause());

    for (int i = 0; i < 10; i++)
        join(IN_CHILD(detach_and_define_again()));
    kill_and_wait(definer);
}
END_TEST

static void *set_for_ever(void *gauge)
{
    for (;;) {
        ctr_gauge_set(gauge, 1);
        pthread_testcancel();
    }
    return NULL;
}

static bool has_unnamed_loss(enum ctr_layout_reason reason)
{
    return ctr_own_header()->unnamed_reasons >> reason & 1;
}

START_TEST(a_detach_that_may_have_split_an_observation_says_so)
{
    struct ctr_histogram *histogram = ctr_histogram_define("test", "sizes", NULL, NULL);
    pthread_t thread;

    ctr_histogram_observe(histogram, 1);
    ck_assert_int_eq(ctr_detach(), 0);
    ck_assert(!has_unnamed_loss(CTR_LAYOUT_MOVED));
    pthread_create(&thread, NULL, set_for_ever, ctr_gauge_define("test", "level", NULL, NULL));
    ck_assert_int_eq(ctr_detach(), 0);
    ck_assert(!has_unnamed_loss(CTR_LAYOUT_MOVED));
    ctr_histogram_observe(histogram, 1);
    ck_assert_int_eq(ctr_detach(), 0);
    ck_assert(has_unnamed_loss(CTR_LAYOUT_MOVED));
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}
END_TEST

START_TEST(a_sink_is_still_a_loss_after_a_detach)
{
    ctr_counter_add(plain_counter("a"), -1);
    ctr_gauge_define("test", "a", NULL, NULL);
    ck_assert_int_eq(ctr_detach(), 0);

    const struct ctr_layout_loss *loss =
        ctr_part_at(ctr_own_writer, ctr_own_header()->first_loss, 64);

    ck_assert_uint_eq(ctr_own_header()->unpublished[CTR_LAYOUT_KIND_CLASH], 1);
    ck_assert_uint_eq(loss->reason, CTR_LAYOUT_KIND_CLASH);
    ck_assert_str_eq(loss->name, "test.a");
    ck_assert_uint_eq(loss->next, 0);
}
END_TEST

static void clash(const char *title)
{
    plain_counter(title);
    ctr_gauge_define("test", title, NULL, NULL);
}

START_TEST(a_loss_that_has_no_entry_still_covers_its_name_after_a_detach)
{
    struct ctr_snapshot snapshot = {0};
    struct ctr_arena *arena;
    struct ctr_error error;
    char title[32];

    for (int i = 0; i < CTR_LAYOUT_MAX_LOSSES; i++) {
        snprintf(title, sizeof title, "many %d", i);
        clash(title);
    }
    clash("errors");
    ck_assert_int_eq(ctr_detach(), 0);
    clash("many more");
    ck_assert_int_eq(ctr_arena_open(own_path(), &arena, &error), 0);
    ck_assert_int_eq(ctr_arena_read(arena, NULL, &snapshot, &error), 0);
    ck_assert_uint_eq(snapshot.loss_count, 1);
    ck_assert_str_eq(snapshot.losses->name, "test.*");
    ctr_snapshot_release(&snapshot);
    ctr_arena_close(arena);
}
END_TEST

START_TEST(a_failed_detach_changes_nothing)
{
    struct ctr_counter *counter = plain_counter("a");
    struct rlimit before;

    ctr_counter_add(counter, 1);
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max});

    int error = ctr_detach();

    setrlimit(RLIMIT_NOFILE, &before);
    ck_assert_int_eq(error, -EMFILE);
    ctr_counter_add(counter, 1);
    ck_assert_int_eq(read_own("test.a"), 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_detached_child_starts_from_zero_with_the_same_handles);
    tcase_add_test(tests, detaching_while_threads_define_leaves_a_whole_arena);
    tcase_add_test(tests, detaching_while_another_process_defines_loses_no_series);
    tcase_add_test(tests, a_fork_while_another_thread_detaches_gets_one_whole_arena);
    tcase_add_test(tests, a_fork_handler_may_detach);
    tcase_add_test(tests, a_thread_that_waits_for_a_detach_sleeps);
    tcase_add_test(tests, a_detach_that_may_have_split_an_observation_says_so);
    tcase_add_test(tests, a_sink_is_still_a_loss_after_a_detach);
    tcase_add_test(tests, a_loss_that_has_no_entry_still_covers_its_name_after_a_detach);
    tcase_add_test(tests, a_failed_detach_changes_nothing);
}
