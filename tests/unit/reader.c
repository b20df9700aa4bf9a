/* The public reader, by its installed header alone. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libcounter-reader.h>
#include <libcounter.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

static struct ctr_reader *reader;

static struct ctr_counter *requests(const char *code)
{
    return ctr_counter_define("HTTP", "Requests", "Served",
                              (const char *const[]){"code", code, NULL});
}

static void publish(void)
{
    ctr_set_program("web");
    ctr_counter_add(requests("500"), 2);
    ctr_counter_add(requests("200"), 40);
    ctr_histogram_observe(ctr_histogram_define("HTTP", "Body", NULL, NULL), 20);
    ctr_timer_define("Idle", "Timer", NULL, NULL);
    ck_assert_int_eq(ctr_reader_open_pid(getpid(), &reader), 0);
}

static int64_t get(const char *selector)
{
    int64_t value;
    int result = ctr_reader_get(reader, selector, &value);

    return result ? result : value;
}

START_TEST(it_iterates_in_order)
{
    int64_t value;

    publish();
    const struct ctr_series *series = ctr_reader_series(reader, 1);

    ck_assert_str_eq(ctr_series_name(series), "http.requests");
    ck_assert_str_eq(ctr_series_labels(series)[1], "200");
    ck_assert_ptr_null(ctr_series_labels(series)[2]);
    ck_assert_str_eq(ctr_series_help(series), "Served");
    ck_assert_str_eq(ctr_series_program(series), "web");
    ck_assert_int_eq(ctr_series_pid(series), getpid());
    ck_assert_int_eq(ctr_series_kind(series), CTR_KIND_COUNTER);
    ck_assert_int_eq(ctr_series_state(series), CTR_STATE_LIVE);
    ck_assert(!ctr_series_get(series, NULL, &value) && value == 40);
    ck_assert_int_eq(ctr_series_get(series, "p99", &value), -ENOENT);
    ck_assert_int_eq(ctr_series_get(series, "most", &value), -EINVAL);
    ck_assert(!ctr_series_get(ctr_reader_series(reader, 0), "max", &value) && value == 20);
    ck_assert_ptr_null(ctr_reader_series(reader, 4));
    ctr_reader_close(reader);
}
END_TEST

START_TEST(it_gets_by_selector_as_of_the_last_refresh)
{
    publish();
    ck_assert_int_eq(get("http.requests{code=\"500\"}"), 2);
    ck_assert_int_eq(get("http.body:p50"), 20);
    ck_assert_int_eq(get("no.such"), -ENOENT);
    ck_assert_int_eq(get("http.*"), -ENOTUNIQ);
    ck_assert_int_eq(get("http.requests{"), -EINVAL);
    ck_assert_int_eq(get("idle.timer:p50"), -ENODATA);
    ctr_counter_add(requests("404"), 1);
    ck_assert_int_eq(get("http.requests"), 42);
    ck_assert_int_eq(ctr_reader_refresh(reader), 0);
    ck_assert_int_eq(get("http.requests"), 43);
    ctr_counter_add(requests("301"), INT64_MAX);
    ck_assert_int_eq(ctr_reader_refresh(reader), 0);
    ck_assert(sizeof(long) < 8 || get("http.requests") == -ERANGE);
    ctr_reader_close(reader);
}
END_TEST

START_TEST(a_gauge_ends_with_its_process)
{
    char directory[4096];

    snprintf(directory, sizeof directory, "%s/XXXXXX", getenv("CTR_DIR"));
    setenv("CTR_DIR", mkdtemp(directory), 1);
    if (fork() == 0) {
        ctr_gauge_set(ctr_gauge_define("Pool", "Busy", NULL, NULL), 40);
        ctr_counter_add(requests("200"), 40);
        raise(SIGKILL);
    }
    wait(NULL);
    ck_assert_int_eq(ctr_reader_open(NULL, &reader), 0);
    ck_assert_int_eq(get("pool.busy"), -ENOENT);
    ctr_reader_close(reader);
    ck_assert_int_eq(ctr_reader_open(directory, &reader), 0);
    ck_assert_int_eq(get("pool.busy"), 40);
    ctr_reader_close(reader);

    ctr_gauge_set(ctr_gauge_define("Pool", "Busy", NULL, NULL), 2);
    ctr_counter_add(requests("200"), 2);
    ck_assert_int_eq(ctr_reader_open(_i ? directory : NULL, &reader), 0);
    ck_assert_int_eq(get("pool.busy"), 2);
    ck_assert_int_eq(get("http.requests"), 42);
    ctr_reader_close(reader);
}
END_TEST

START_TEST(it_says_why_it_cannot_open)
{
    ck_assert_int_eq(ctr_reader_open("/no/such", &reader), -ENOENT);
    ck_assert_int_eq(ctr_reader_open("/proc/self/exe", &reader), -EBADMSG);
    ck_assert_int_eq(ctr_reader_open_pid(getpid(), &reader), -ENOENT);
    ck_assert_int_eq(ctr_reader_open_pid(INT32_MAX, &reader), -ESRCH);
    ck_assert_ptr_null(reader);
    ctr_reader_close(NULL);
}
END_TEST

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (!ctr_reader_recover(info->si_addr))
        abort();
}

START_TEST(its_caller_can_survive_truncation)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    char path[4096];
    glob_t own;

    publish();
    ctr_reader_close(reader);
    snprintf(path, sizeof path, "%s/ctr.*.%d.*", getenv("CTR_DIR"), getpid());
    ck_assert_int_eq(glob(path, 0, NULL, &own), 0);
    snprintf(path, sizeof path, "%s/copy", getenv("CTR_DIR"));
    int copy = creat(path, 0600);

    ck_assert_int_gt(sendfile(copy, open(own.gl_pathv[0], O_RDONLY), NULL, 1 << 22), 0);
    globfree(&own);
    ck_assert_int_eq(ctr_reader_open(path, &reader), 0);
    ck_assert_int_eq(ctr_series_state(ctr_reader_series(reader, 0)), CTR_STATE_DEAD);
    ck_assert(!sigaction(SIGBUS, &action, NULL) && !ftruncate(copy, 0) && !unlink(path));
    ck_assert_int_eq(ctr_reader_refresh(reader), -EBADMSG);
    ck_assert_ptr_null(ctr_reader_series(reader, 0));
    ck_assert_int_eq(ctr_reader_recover(path), 0);
    ctr_reader_close(reader);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_iterates_in_order);
    tcase_add_test(tests, it_gets_by_selector_as_of_the_last_refresh);
    tcase_add_loop_test(tests, a_gauge_ends_with_its_process, 0, 2);
    tcase_add_test(tests, it_says_why_it_cannot_open);
    tcase_add_test(tests, its_caller_can_survive_truncation);
}
