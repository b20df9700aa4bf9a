/* Process gauges: what a process holds goes when it does, however that is. */
#include "write.h"
#include "write/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>

static struct ctr_process_gauge *held(void)
{
    return ctr_process_gauge_define("test", "held", NULL, NULL);
}

/* Forks a child that runs a statement and then sleeps. Yields its pid once it sleeps. */
#define SLEEPER(...)                                                                               \
    ({                                                                                             \
        pid_t sleeper_ = IN_CHILD(__VA_ARGS__; for (;;) raise(SIGSTOP));                           \
        waitpid(sleeper_, NULL, WUNTRACED);                                                        \
        sleeper_;                                                                                  \
    })

/* From now on this process cannot open its arena, as after chroot. Returns where it went. */
static const char *hide_arena(void)
{
    static char path[4096];

    snprintf(path, sizeof path, "%s0", own_path());
    ck_assert_int_eq(rename(own_path(), path), 0);
    return path;
}

/* The tests that loop do so once for each way of being watched: by a lock, and by a mutex. */
static const char *arena_for_loop(int turn)
{
    plain_counter("start");
    return turn ? hide_arena() : own_path();
}

START_TEST(a_child_starts_with_nothing_and_its_share_ends_with_it)
{
    const char *path = arena_for_loop(_i);

    ctr_process_gauge_add(held(), 5);

    pid_t child = SLEEPER(ctr_process_gauge_add(held(), 42 + ctr_process_gauge_get(held())));

    ck_assert_int_eq(read_from(path, "test.held"), 47);
    ck_assert_int_eq(ctr_process_gauge_get(held()), 5);
    kill_and_wait(child);
    ck_assert_int_eq(read_from(path, "test.held"), 5);
    join(IN_CHILD(ctr_process_gauge_add(held(), 100)));
    join(IN_CHILD(ctr_process_gauge_add(held(), 100); execlp("true", "true", NULL)));
    ctr_process_gauge_sub(held(), 7);
    ck_assert_int_eq(read_from(path, "test.held"), -2);
    ctr_process_gauge_set(held(), 3);
    ck_assert_int_eq(read_from(path, "test.held"), 3);
}
END_TEST

START_TEST(a_share_does_not_live_on_in_its_processes_children)
{
    const char *path = arena_for_loop(_i);
    int ends[2];
    char byte;

    held();
    ck_assert_int_eq(pipe(ends), 0);
    join(IN_CHILD(ctr_process_gauge_add(held(), 9);
                  if (fork() == 0) _exit(close(ends[1]) || read(ends[0], &byte, 1))));
    ck_assert_int_eq(read_from(path, "test.held"), 0);
}
END_TEST

static void *hold_one(void *unused)
{
    ctr_process_gauge_add(held(), 1);
    return unused;
}

START_TEST(a_share_outlives_the_thread_that_made_it)
{
    const char *path = arena_for_loop(_i);
    pthread_t thread;
    pid_t child =
        SLEEPER(pthread_create(&thread, NULL, hold_one, NULL); pthread_join(thread, NULL));

    ck_assert_int_eq(read_from(path, "test.held"), 1);
    join(IN_CHILD(pthread_create(&thread, NULL, hold_one, NULL); pthread_join(thread, NULL)));
    ck_assert_int_eq(read_from(path, "test.held"), 1);
    kill_and_wait(child);
    if (_i == 0)
        ck_assert_int_eq(read_from(path, "test.held"), 0);
}
END_TEST

START_TEST(a_child_of_a_bare_clone_has_a_share_of_its_own)
{
    ctr_process_gauge_add(held(), 1);

    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

    if (child == 0) {
        ctr_process_gauge_add(held(), 10);
        _exit(0);
    }
    join(child);
    ck_assert_int_eq(read_own("test.held"), 1);
}
END_TEST

START_TEST(detaching_takes_a_share_out_of_the_old_arena)
{
    const char *path = arena_for_loop(_i);

    ctr_process_gauge_add(held(), 1);

    pid_t child = SLEEPER(ctr_process_gauge_add(held(), 10); ck_assert_int_eq(ctr_detach(), 0);
                          ctr_process_gauge_add(held(), 100));
    struct ctr_reader *reader;
    int64_t value;

    ck_assert_int_eq(read_from(path, "test.held"), 1);
    ck_assert_int_eq(read_from(getenv("CTR_DIR"), "test.held"), 101);
    ck_assert_int_eq(ctr_reader_open(getenv("CTR_DIR"), &reader), 0);
    kill_and_wait(child);
    ck_assert_int_eq(ctr_reader_refresh(reader), 0);
    ck_assert_int_eq(ctr_reader_get(reader, "test.held", &value), 0);
    ck_assert_int_eq(value, 1);
    ctr_reader_close(reader);
}
END_TEST

START_TEST(a_share_for_which_there_is_no_room_is_reported)
{
    setenv("CTR_SIZE", "16K", 1);
    setenv("CTR_STRIPES", "2", 1);
    held();
    count_numbered(1000);
    while (ctr_allocate(ctr_own_writer, 4, 4))
        continue;

    uint32_t refused = ctr_own_header()->unpublished[CTR_LAYOUT_NO_ROOM];

    ctr_process_gauge_add(held(), 1);
    ctr_process_gauge_sub(held(), 1);
    ck_assert_uint_eq(ctr_own_header()->unpublished[CTR_LAYOUT_NO_ROOM], refused + 1);
    ck_assert_int_eq(read_own("test.held"), 0);
}
END_TEST

START_TEST(a_reader_refuses_lists_that_loop_or_lead_nowhere)
{
    ctr_process_gauge_add(held(), 1);

    uint32_t offset = ctr_own_header()->first_holder;
    struct ctr_layout_holder *holder = ctr_part_at(ctr_own_writer, offset, sizeof *holder);

    ck_assert_ptr_nonnull(holder);

    struct ctr_layout_share *share =
        ctr_part_at(ctr_own_writer, holder->first_share, sizeof *share);

    ck_assert_ptr_nonnull(share);

    const struct {
        uint32_t *word, value;
    } damage[] = {
        {&holder->next, offset},   {&holder->next, 1 << 30},
        {&holder->first_share, 2}, {&share->next, holder->first_share},
        {&share->block, 0},        {&share->slot, CTR_LAYOUT_SLOTS},
    };
    struct ctr_reader *reader;

    for (size_t i = 0; i < sizeof damage / sizeof *damage; i++) {
        uint32_t right = *damage[i].word;

        *damage[i].word = damage[i].value;
        ck_assert_int_eq(ctr_reader_open(own_path(), &reader), -EBADMSG);
        *damage[i].word = right;
    }
    ck_assert_int_eq(read_own("test.held"), 1);
}
END_TEST

enum { WORKERS = 8, WARM_UP = 100 };

/* For each way of being watched. A fork is far slower under AddressSanitizer. */
extern __attribute__((weak)) void __asan_init(void);
#define KILLS (__asan_init ? 200 : 5000)

/* Does what servers do to their workers. Only root can chroot and setuid. */
static void confine(uint64_t choice)
{
    if (choice & 1 && geteuid() == 0)
        ck_assert_int_eq(chroot(ctr_own_writer->settings.directory), 0);
    if (choice & 2 && geteuid() == 0)
        ck_assert_int_eq(setuid(65534), 0);
    for (int fd = 3; choice & 4 && fd < 32; fd++)
        close(fd);
}

/* In a pid namespace of the test's own, the next fork gets the pid that has just been freed. */
static void reuse_pid(pid_t pid)
{
    int fd = getpid() == 1 ? open("/proc/sys/kernel/ns_last_pid", O_WRONLY) : -1;

    if (fd < 0)
        return;
    dprintf(fd, "%d", pid - 1);
    close(fd);
}

/*
 * A holder's lock goes with its process's memory. Whoever is reading /proc/PID/environ or cmdline
 * keeps that memory past waitpid(), as other tests do when they look for their processes.
 */
static void expect_held(const char *path, int64_t total)
{
    for (int tries = 0; tries < 1000 && read_from(path, "test.held") != total; tries++)
        usleep(1000);
    ck_assert_int_eq(read_from(path, "test.held"), total);
}

static void kill_workers_at_random(int turn)
{
    const char *path = arena_for_loop(turn);
    pid_t workers[WORKERS] = {0};
    int64_t amounts[WORKERS] = {0}, total = 0;
    uint64_t seed = 14;
    uint32_t used = 0;

    held();
    for (int kills = -WORKERS; kills < KILLS; kills++) {
        size_t i = kills < 0 ? (size_t)(kills + WORKERS) : next_random(&seed) % WORKERS;
        uint64_t choice = next_random(&seed) >> 20;

        if (workers[i]) {
            kill_and_wait(workers[i]);
            reuse_pid(workers[i]);
            total -= amounts[i];
            expect_held(path, total);
        }
        /* Some are killed at once, wherever they are in claiming a holder or making a share. */
        if (choice % 11 == 0 && kills > WARM_UP)
            kill_and_wait(IN_CHILD(ctr_process_gauge_add(held(), 1000000); pause()));
        amounts[i] = 1 + (int64_t)(choice % 1000);
        total += amounts[i];
        workers[i] = SLEEPER(confine(choice); ctr_process_gauge_add(held(), amounts[i]));
        if (kills == WARM_UP)
            used = ctr_own_header()->used;
    }
    ck_assert_uint_eq(ctr_own_header()->used, used);
    for (size_t i = 0; i < WORKERS; i++)
        kill_and_wait(workers[i]);
}

START_TEST(with_workers_killed_at_random_it_is_what_the_living_hold_and_does_not_grow)
{
    /* Without the privilege for a namespace, pids are not reused. */
    unshare(CLONE_NEWPID);
    join(IN_CHILD(kill_workers_at_random(_i); _exit(0)));
    _exit(0); /* the leak checker cannot fork in a namespace whose first process has ended */
}
END_TEST

static int *lock_tests;

/* The library, linked into this program, has its tests of locks counted. */
int fcntl(int fd, int command, ...)
{
    va_list arguments;

    va_start(arguments, command);

    void *argument = va_arg(arguments, void *);

    va_end(arguments);
    if (lock_tests && command == F_OFD_GETLK)
        add_relaxed(lock_tests, 1);
    return (int)syscall(SYS_fcntl, fd, command, argument);
}

START_TEST(many_workers_test_few_locks_each_and_their_places_are_reused)
{
    enum { MANY = 400, WHILE_FEW = 128 * 128 / 2 };
    pid_t workers[MANY];

    held();
    lock_tests = ctr_system_map_shared(sizeof *lock_tests);
    for (int i = 0; i < MANY; i++)
        workers[i] = SLEEPER(ctr_process_gauge_add(held(), 1));
    ck_assert_int_gt(*lock_tests, MANY);
    ck_assert_int_le(*lock_tests, WHILE_FEW + 4 * MANY);
    for (int i = 0; i < MANY; i++)
        kill_and_wait(workers[i]);
    *lock_tests = 0;
    for (int i = 0; i < MANY; i++)
        workers[i] = SLEEPER(ctr_process_gauge_add(held(), 1));
    ck_assert_int_le(*lock_tests, 5 * MANY);
    ck_assert_uint_le(ctr_own_header()->holder_count, MANY * 3 / 2);
    ck_assert_int_eq(read_own("test.held"), MANY);
    for (int i = 0; i < MANY; i++)
        kill_and_wait(workers[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, use_own_directory, NULL);
    tcase_add_loop_test(tests, a_child_starts_with_nothing_and_its_share_ends_with_it, 0, 2);
    tcase_add_loop_test(tests, a_share_does_not_live_on_in_its_processes_children, 0, 2);
    tcase_add_loop_test(tests, a_share_outlives_the_thread_that_made_it, 0, 2);
    tcase_add_test(tests, a_child_of_a_bare_clone_has_a_share_of_its_own);
    tcase_add_loop_test(tests, detaching_takes_a_share_out_of_the_old_arena, 0, 2);
    tcase_add_test(tests, a_reader_refuses_lists_that_loop_or_lead_nowhere);
    tcase_add_test(tests, a_share_for_which_there_is_no_room_is_reported);
    tcase_add_test(tests, many_workers_test_few_locks_each_and_their_places_are_reused);
    tcase_add_loop_test(
        tests, with_workers_killed_at_random_it_is_what_the_living_hold_and_does_not_grow, 0, 2);
}
