/* An arena among many processes: sharing, kills and stops, the last one out, and ctr_detach(). */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "write.h"

/* With AddressSanitizer's memory to copy, a fork takes twenty times as long. */
extern __attribute__((weak)) void __asan_init(void);
#define WORKERS (__asan_init ? 500 : 10000)

static void *share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    ck_assert_ptr_ne(memory, MAP_FAILED);
    return memory;
}

static void kill_and_wait(pid_t child)
{
    kill(child, SIGKILL);
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
}

static void work_once(void)
{
    ctr_counter_add(ctr_counter_define("test", "jobs", "Jobs", LABELS("k", "v")), 1);
}

START_TEST(recycled_workers_share_one_series_in_an_arena_that_does_not_grow)
{
    plain_counter("master");
    join(IN_CHILD(work_once()));

    uint32_t used = ctr_own_header()->used;

    for (int batch = 0; batch < WORKERS / 50; batch++) {
        for (int i = 0; i < 50; i++)
            IN_CHILD(work_once(), _exit(0));
        while (wait(NULL) > 0)
            continue;
    }
    ck_assert_int_eq(read_own("test.jobs"), 1 + WORKERS);
    ck_assert_uint_eq(count_series(own_path()), 2);
    ck_assert_uint_eq(ctr_own_header()->used, used);
}
END_TEST

START_TEST(a_parent_finds_what_its_child_grew_the_arena_for)
{
    struct ctr_gauge *gauge = ctr_gauge_define("test", "busy", NULL, NULL);

    ctr_gauge_set(gauge, 10);
    waitpid(IN_CHILD(count_numbered(20000), ctr_gauge_add(gauge, 1), raise(SIGKILL)), NULL, 0);
    count_numbered(20000);
    ck_assert_int_eq(read_own("test.numbered"), 40000);
    ck_assert_int_eq(ctr_gauge_get(gauge), 11);
}
END_TEST

static atomic_bool stopped;

static void *keep_defining(void *count)
{
    for (uint32_t *number = count; !stopped; ++*number)
        ctr_counter_add(numbered(*number % 50000), 1);
    return NULL;
}

START_TEST(a_fork_while_another_thread_defines_blocks_nobody)
{
    pthread_t thread;
    uint32_t count = 0;

    plain_counter("master");
    pthread_create(&thread, NULL, keep_defining, &count);
    for (int i = 0; i < 100; i++)
        join(IN_CHILD(work_once(), _exit(i % 25 ? 0 : ctr_detach())));
    stopped = true;
    pthread_join(thread, NULL);
    ck_assert_int_eq(read_own("test.jobs"), 100);
    ck_assert_int_eq(read_own("test.numbered"), count);
}
END_TEST

struct progress {
    _Atomic uint32_t next; /* never yet defined */
    _Atomic int64_t counted;
};

/* Mostly in the middle of a definition, and often of the same one as another process. */
static void define_for_ever(struct progress *progress)
{
    struct ctr_histogram *histogram = ctr_histogram_define("test", "sizes", NULL, NULL);

    for (;;) {
        uint32_t number = progress->next;

        ctr_counter_add(numbered(number), 1);
        progress->counted++;
        atomic_compare_exchange_strong(&progress->next, &number, number + 1);
        ctr_histogram_observe(histogram, number);
    }
}

/* A timer's signal comes at any instruction, and keeps the work short however busy the machine. */
static void end_within(uint64_t random, int signal_number)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal_number};
    struct itimerspec when = {.it_value.tv_nsec = 20000 + random % 150000};
    timer_t timer;

    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &when, NULL);
}

START_TEST(writers_killed_or_stopped_at_random_moments_block_nobody)
{
    enum { VICTIMS = 1000, AT_ONCE = 4 };
    struct progress *progress = share(sizeof *progress);
    pid_t victims[AT_ONCE];
    uint64_t seed = 1;

    ctr_counter_add(numbered(progress->next++), 0);
    for (int done = 0; done < VICTIMS; done += AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++) {
            uint64_t random = next_random(&seed);

            victims[i] =
                IN_CHILD(end_within(random, i % 2 ? SIGSTOP : SIGKILL), define_for_ever(progress));
        }
        for (int i = 0; i < AT_ONCE; i++)
            ck_assert_int_eq(waitpid(victims[i], NULL, WUNTRACED), victims[i]);
        /* The very series that they were defining, while two of them still stand stopped in it. */
        ctr_counter_add(numbered(progress->next++), 0);
        if (done % 40 == 0)
            ck_assert_int_ge(read_own("test.numbered"), progress->counted);
        for (int i = 1; i < AT_ONCE; i += 2)
            kill_and_wait(victims[i]);
    }
    ctr_histogram_define("test", "sizes", NULL, NULL);
    ck_assert_uint_eq(count_series(own_path()), progress->next + 1);
    ck_assert_int_ge(read_own("test.numbered"), progress->counted);
    ck_assert_int_le(read_own("test.numbered"), progress->counted + VICTIMS);
}
END_TEST

/* Every process of the tree returns from here. */
static void start_tree(char *path, uint64_t seed)
{
    plain_counter("nodes");
    stpcpy(path, own_path());
    for (int turn = 0; turn < 4; turn++)
        if (next_random(&seed) % 3 && fork() == 0)
            seed = next_random(&seed);
}

START_TEST(the_last_process_of_any_tree_removes_the_file)
{
    char *path = share(4096);

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int tree = 0; tree < 60; tree++) {
        IN_CHILD(start_tree(path, tree));
        while (wait(NULL) > 0)
            continue;
        ck_assert_ptr_nonnull(strstr(path, "/ctr."));
        ck_assert_int_eq(access(path, F_OK), -1);
    }
}
END_TEST

static void daemonise(char *path, const int gate[2])
{
    ctr_counter_add(plain_counter("a"), 1);
    stpcpy(path, own_path());
    if (fork() == 0) {
        close(gate[1]);
        ctr_counter_add(plain_counter("a"), read(gate[0], path, 1) == 0);
    }
}

START_TEST(an_arena_is_live_until_its_daemon_exits)
{
    char *path = share(4096);
    int gate[2];

    setenv("CTR_KEEP", "1", 1);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    ck_assert_int_eq(pipe(gate), 0);
    join(IN_CHILD(daemonise(path, gate)));
    ck_assert_int_eq(state_of(path), CTR_STATE_LIVE);
    close(gate[1]);
    ck_assert_int_gt(wait(NULL), 0);
    ck_assert_int_eq(state_of(path), CTR_STATE_EXITED);
    ck_assert_int_eq(read_from(path, "test.a"), 2);
}
END_TEST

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
    stopped = true;
    pthread_join(thread, NULL);
    ck_assert_uint_eq(count_series(own_path()), 1 + (count < 50000 ? count : 50000));
}
END_TEST

static void *keep_detaching(void *unused)
{
    while (!stopped) {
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
    stopped = true;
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
    tcase_add_test(tests, recycled_workers_share_one_series_in_an_arena_that_does_not_grow);
    tcase_add_test(tests, a_parent_finds_what_its_child_grew_the_arena_for);
    tcase_add_test(tests, a_fork_while_another_thread_defines_blocks_nobody);
    tcase_add_test(tests, writers_killed_or_stopped_at_random_moments_block_nobody);
    tcase_add_test(tests, the_last_process_of_any_tree_removes_the_file);
    tcase_add_test(tests, an_arena_is_live_until_its_daemon_exits);
    tcase_add_test(tests, a_detached_child_starts_from_zero_with_the_same_handles);
    tcase_add_test(tests, detaching_while_threads_define_leaves_a_whole_arena);
    tcase_add_test(tests, detaching_while_another_process_defines_loses_no_series);
    tcase_add_test(tests, a_fork_while_another_thread_detaches_gets_one_whole_arena);
    tcase_add_test(tests, a_fork_handler_may_detach);
    tcase_add_test(tests, a_thread_that_waits_for_a_detach_sleeps);
    tcase_add_test(tests, a_detach_that_may_have_split_an_observation_says_so);
    tcase_add_test(tests, a_sink_is_still_a_loss_after_a_detach);
    tcase_add_test(tests, a_failed_detach_changes_nothing);
}
