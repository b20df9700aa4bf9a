/*
 * For the writer's tests. Check runs each in a process of its own, and so with an arena of its own.
 */
#ifndef TESTS_UNIT_WRITE_H
#define TESTS_UNIT_WRITE_H

#include <libcounter-reader.h>
#include <libcounter.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"
#include "write/allocator.h"
#include "write/pin.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs a statement in a child, which then calls exit(). Yields the child's pid. */
#define IN_CHILD(...)                                                                              \
    ({                                                                                             \
        pid_t child_ = fork();                                                                     \
        if (child_ == 0) {                                                                         \
            __VA_ARGS__;                                                                           \
            exit(0);                                                                               \
        }                                                                                          \
        ck_assert_int_gt(child_, 0);                                                               \
        child_;                                                                                    \
    })

static inline void join(pid_t child)
{
    int status;

    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

static inline void kill_and_wait(pid_t child)
{
    kill(child, SIGKILL);
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
}

/* A fixture for tests that read every arena: each gets a directory inside the one they share. */
static inline void use_own_directory(void)
{
    char path[4096];

    snprintf(path, sizeof path, "%s/XXXXXX", getenv("CTR_DIR"));
    ck_assert_ptr_nonnull(mkdtemp(path));
    setenv("CTR_DIR", path, 1);
}

static inline const char *own_path(void)
{
    return ctr_own_writer->file.path;
}

/* What a reader makes of an arena. */
static inline int64_t read_from(const char *path, const char *selector)
{
    struct ctr_reader *reader;
    int64_t value;

    ck_assert_int_eq(ctr_reader_open(path, &reader), 0);
    ck_assert_msg(ctr_reader_get(reader, selector, &value) == 0, "cannot read %s", selector);
    ctr_reader_close(reader);
    return value;
}

static inline int64_t read_own(const char *selector)
{
    return read_from(own_path(), selector);
}

static inline size_t count_series(const char *path)
{
    struct ctr_reader *reader;
    size_t count = 0;

    ck_assert_int_eq(ctr_reader_open(path, &reader), 0);
    while (ctr_reader_series(reader, count))
        count++;
    ctr_reader_close(reader);
    return count;
}

static inline enum ctr_state state_of(const char *path)
{
    struct ctr_reader *reader;

    ck_assert_int_eq(ctr_reader_open(path, &reader), 0);

    enum ctr_state state = ctr_series_state(ctr_reader_series(reader, 0));

    ctr_reader_close(reader);
    return state;
}

static inline struct ctr_counter *plain_counter(const char *title)
{
    return ctr_counter_define("test", title, NULL, NULL);
}

/* test.numbered{n="NUMBER"}. Safe in a signal handler. */
static inline struct ctr_counter *numbered(uint32_t number)
{
    char digits[16], *first = digits + sizeof digits - 1;

    *first = '\0';
    do
        *--first = '0' + number % 10;
    while (number /= 10);
    return ctr_counter_define("test", "numbered", "One of many", LABELS("n", first));
}

static inline void count_numbered(uint32_t series)
{
    for (uint32_t number = 0; number < series; number++)
        ctr_counter_add(numbered(number), 1);
}

static inline void work_once(void)
{
    ctr_counter_add(ctr_counter_define("test", "jobs", "Jobs", LABELS("k", "v")), 1);
}

/* Ends the threads that a test has started, such as the one below. */
__attribute__((unused)) static atomic_bool is_time_to_stop;

static inline void *keep_defining(void *count)
{
    for (uint32_t *number = count; !is_time_to_stop; ++*number)
        ctr_counter_add(numbered(*number % 50000), 1);
    return NULL;
}

#endif
