/* An arena among many processes: sharing, kills and stops, and the last one out. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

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

START_TEST(a_fork_while_another_thread_defines_blocks_nobody)
{
    pthread_t thread;
    uint32_t count = 0;

    plain_counter("master");
    pthread_create(&thread, NULL, keep_defining, &count);
    for (int i = 0; i < 100; i++)
        join(IN_CHILD(work_once(), _exit(i % 25 ? 0 : ctr_detach())));
    is_time_to_stop = true;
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

void add_tests(TCase *tests)
{
    tcase_add_test(tests, recycled_workers_share_one_series_in_an_arena_that_does_not_grow);
    tcase_add_test(tests, a_parent_finds_what_its_child_grew_the_arena_for);
    tcase_add_test(tests, a_fork_while_another_thread_defines_blocks_nobody);
    tcase_add_test(tests, writers_killed_or_stopped_at_random_moments_block_nobody);
    tcase_add_test(tests, the_last_process_of_any_tree_removes_the_file);
    tcase_add_test(tests, an_arena_is_live_until_its_daemon_exits);
}
