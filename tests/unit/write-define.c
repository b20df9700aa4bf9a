/* What makes two definitions one series, and what becomes of those that cannot be published. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "snapshot/snapshot.h"
#include "write.h"
#include "write/handle.h"

static uint32_t unpublished(enum ctr_layout_reason reason)
{
    return ctr_own_header()->unpublished[reason];
}

static const char *text_of_length(size_t length)
{
    static char text[CTR_MAX_HELP + 2];

    memset(text, 'x', sizeof text - 1);
    return text + sizeof text - 1 - length;
}

START_TEST(a_name_that_folds_alike_is_the_same_series)
{
    struct ctr_counter *first = ctr_counter_define("ThreadPool", "Queued Tasks", "One", NULL);

    ck_assert_ptr_eq(ctr_counter_define("threadpool", " queued--TASKS!", "Other", NULL), first);
    ck_assert_ptr_eq(ctr_counter_define(NULL, "threadpool.queued_tasks", NULL, NULL), first);
    ctr_counter_add(first, 3);
    ck_assert_int_eq(read_own("threadpool.queued_tasks"), 3);
}
END_TEST

START_TEST(labels_tell_series_apart_whatever_their_order)
{
    struct ctr_counter *both = ctr_counter_define("a", "b", "", LABELS("y", "2", "x", "1"));

    ck_assert_ptr_eq(ctr_counter_define("a", "b", "", LABELS("x", "1", "y", "2")), both);
    ctr_counter_add(both, 1);
    ctr_counter_add(ctr_counter_define("a", "b", "", LABELS("x", "2", "y", "1")), 10);
    ctr_counter_add(ctr_counter_define("a", "b", "", LABELS("x", "1")), 100);
    ctr_counter_add(ctr_counter_define("a", "b", "", NULL), 1000);
    ck_assert_int_eq(read_own("a.b{x=\"1\"}"), 101);
    ck_assert_int_eq(read_own("a.b{}"), 1000);
    ck_assert_uint_eq(count_series(own_path()), 4);
}
END_TEST

START_TEST(a_counter_ignores_a_negative_add)
{
    struct ctr_counter *counter = plain_counter("a");

    ctr_counter_add(counter, INT64_MAX);
    ctr_counter_add(counter, -1);
    ctr_counter_add(counter, INT64_MIN);
    ck_assert_int_eq(read_own("test.a"), INT64_MAX);
}
END_TEST

/* As a thread would see a static handle while another binds it. Each bit takes one new field. */
static struct ctr_counter mix_fields(const struct ctr_handle *bound, unsigned bits)
{
    struct ctr_handle old = CTR_UNBOUND_(NULL);
    struct ctr_counter mixed = {old};

    mixed.handle.rseq_offset = (bits & 1 ? bound : &old)->rseq_offset;
    mixed.handle.cell = (bits & 2 ? bound : &old)->cell;
    mixed.handle.stripes = (bits & 4 ? bound : &old)->stripes;
    mixed.handle.state = CTR_HANDLE_SINK;
    return mixed;
}

START_TEST(a_half_bound_handle_adds_to_its_own_cpus_cell_or_calls_the_library)
{
    struct ctr_counter *counter = plain_counter("a");

    for (uint32_t cpu = 0; cpu < ctr_own_header()->stripes && cpu < CPU_SETSIZE; cpu++) {
        const uint64_t *cell = (uint64_t *)(counter->handle.cell + (cpu << CTR_STRIPE_BITS_));
        int64_t before = ctr_counter_get(counter);
        cpu_set_t one = {0};

        CPU_SET(cpu, &one);
        if (sched_setaffinity(0, sizeof one, &one) < 0)
            continue;
        for (unsigned bits = 0; bits < 8; bits++) {
            struct ctr_counter mixed = mix_fields(&counter->handle, bits);

            /* rseq_offset is stored last. */
            if (!(bits & 1) || bits == 7)
                ctr_counter_add(&mixed, 1 << bits);
        }
        ck_assert_int_eq(ctr_counter_get(counter) - before, *cell);
        ck_assert_uint_eq(*cell & ~(1U << 7), 0);
    }
}
END_TEST

START_TEST(a_gauge_is_set_over_what_was_added)
{
    struct ctr_gauge *gauge = ctr_gauge_define("test", "a", NULL, NULL);

    ctr_gauge_add(gauge, 7);
    ctr_gauge_set(gauge, -5);
    ctr_gauge_sub(gauge, 1);
    ck_assert_int_eq(read_own("test.a"), -6);
    ctr_gauge_set(gauge, 0);
    ctr_gauge_sub(gauge, INT64_MIN);
    ck_assert_int_eq(ctr_gauge_get(gauge), INT64_MIN);
    ctr_gauge_set(gauge, INT64_MAX);
    ck_assert_int_eq(read_own("test.a"), INT64_MAX);
}
END_TEST

START_TEST(a_histogram_holds_both_ends_of_its_range)
{
    struct ctr_histogram *histogram = ctr_histogram_define("test", "a", NULL, NULL);

    ctr_histogram_observe(histogram, INT64_MAX - 9);
    ctr_histogram_observe(histogram, 9);
    ctr_histogram_observe(histogram, -1);
    ck_assert_int_eq(ctr_histogram_get(histogram), 3);
    ck_assert_int_eq(read_own("test.a:min"), 0);
    ck_assert_int_eq(read_own("test.a:p50"), 9);
    ck_assert_int_eq(read_own("test.a:max"), INT64_MAX - 9);
    ck_assert_int_eq(read_own("test.a:sum"), INT64_MAX);
}
END_TEST

/* Each run has values of another size, whose sum wraps about ten times. */
START_TEST(a_sum_past_64_bits_is_exact)
{
    struct ctr_histogram *histogram = ctr_histogram_define("test", "a", NULL, NULL);
    uint64_t seed = _i, count = UINT64_C(40) << _i;
    ctr_value sum = 0;
    struct ctr_reader *reader;

    for (uint64_t i = 0; i < count; i++) {
        int64_t value = (int64_t)(next_random(&seed) >> (1 + _i));

        ctr_histogram_observe(histogram, value);
        sum = ctr_value_add(sum, value);
    }
    ck_assert_int_eq(ctr_reader_open(own_path(), &reader), 0);
    ck_assert(ctr_reader_series(reader, 0)->reading.distribution->sum == sum);
    ctr_reader_close(reader);
}
END_TEST

START_TEST(a_name_has_one_kind_and_a_clash_counts_once)
{
    ctr_counter_add(plain_counter("a"), 1);
    for (int i = 0; i < 3; i++) {
        ctr_gauge_set(ctr_gauge_define("test", "a", NULL, NULL), 50);
        ctr_histogram_observe(ctr_histogram_define("test", "a", NULL, LABELS("k", "v")), 1);

        struct ctr_span span = ctr_timer_start(ctr_timer_define("test", "a", NULL, NULL));

        ctr_span_stop(&span);
    }
    ck_assert_int_eq(ctr_gauge_get(ctr_gauge_define("test", "a", NULL, NULL)), 0);
    ck_assert_int_eq(read_own("test.a"), 1);
    ck_assert_uint_eq(unpublished(CTR_LAYOUT_KIND_CLASH), 3);
    ck_assert_str_eq(
        ctr_part_at(ctr_own_writer, ctr_own_header()->unpublished_name[CTR_LAYOUT_KIND_CLASH], 7),
        "test.a");
}
END_TEST

/* Everything at its limit in the first run, and one past it in the second. */
START_TEST(limits_hold_to_the_byte)
{
    const char *many[2 * CTR_MAX_LABELS + 3] = {0};

    for (int i = 0; i < 2 * (CTR_MAX_LABELS + _i); i++)
        many[i] = text_of_length(CTR_MAX_LABEL - i);
    ctr_counter_define("a", text_of_length(CTR_MAX_NAME - 2 + _i), NULL, NULL);
    ctr_counter_define("a", "help", text_of_length(CTR_MAX_HELP + _i), NULL);
    ctr_counter_define("a", "key", NULL, LABELS(text_of_length(CTR_MAX_LABEL + _i), "v"));
    ctr_counter_define("a", "value", NULL, LABELS("k", text_of_length(CTR_MAX_LABEL + _i)));
    ctr_counter_define("a", "labels", NULL, many);
    ck_assert_uint_eq(count_series(own_path()), _i ? 0 : 5);
    ck_assert_uint_eq(unpublished(CTR_LAYOUT_PAST_LIMIT), _i ? 5 : 0);
}
END_TEST

START_TEST(nonsense_goes_to_the_sink)
{
    ctr_counter_add(ctr_counter_define(NULL, NULL, NULL, NULL), 1);
    ctr_counter_add(ctr_counter_define("?", "!", NULL, NULL), 1);
    ctr_counter_add(ctr_counter_define("a", "b", NULL, LABELS("lonely")), 1);
    ctr_counter_add(ctr_counter_define("a", "b", NULL, LABELS("", "v")), 1);
    ctr_counter_add(ctr_counter_define("a", "b", NULL, LABELS("k", "1", "z", "", "k", "2")), 1);
    ck_assert_uint_eq(count_series(own_path()), 0);
    ck_assert_uint_eq(unpublished(CTR_LAYOUT_INVALID), 5);
}
END_TEST

START_TEST(an_arena_holds_a_million_series_and_no_more)
{
    setenv("CTR_STRIPES", "1", 1);
    count_numbered(CTR_MAX_SERIES);

    uint32_t used = ctr_own_header()->used;

    for (int i = 0; i < 1000; i++)
        ck_assert_int_eq(ctr_counter_get(numbered(CTR_MAX_SERIES + i)), 0);
    ck_assert_int_eq(ctr_counter_get(numbered(CTR_MAX_SERIES - 1)), 1);
    ck_assert_uint_eq(unpublished(CTR_LAYOUT_PAST_LIMIT), 1000);
    ck_assert_uint_le(ctr_own_header()->used - used, 100);
}
END_TEST

START_TEST(a_full_arena_accounts_for_every_series_and_observation)
{
    setenv("CTR_STRIPES", "2", 1);
    setenv("CTR_SIZE", "64K", 1);

    struct ctr_histogram *histogram = ctr_histogram_define("test", "late", NULL, NULL);

    errno = EDOM;
    count_numbered(2000);
    ctr_histogram_observe(histogram, 1);
    ctr_mark("late");
    ck_assert_int_eq(errno, EDOM);
    ck_assert_int_gt(read_own("test.numbered"), 300);
    ck_assert_int_eq(read_own("test.numbered") + unpublished(CTR_LAYOUT_NO_ROOM), 2000);
    ck_assert_int_eq(read_own("test.late"), 0);
    ck_assert_uint_eq(ctr_own_header()->dropped, 2);
    ck_assert_uint_le(ctr_own_header()->used - ctr_own_header()->extras, 64 << 10);
}
END_TEST

static pthread_barrier_t barrier;

static void *define_with_others(void *unused)
{
    pthread_barrier_wait(&barrier);
    count_numbered(3000);
    return unused;
}

START_TEST(threads_that_race_to_the_first_definition_share_one_arena)
{
    pthread_t threads[8];
    struct ctr_reader *reader;

    pthread_barrier_init(&barrier, NULL, 8);
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, define_with_others, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(count_series(own_path()), 3000);
    ck_assert_int_eq(read_own("test.numbered"), 8 * 3000);
    ck_assert_int_eq(ctr_reader_open_pid(getpid(), &reader), 0);
    ck_assert_ptr_null(ctr_reader_series(reader, 3000));
    ctr_reader_close(reader);
}
END_TEST

static void *work_though_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    ctr_timer_observe(ctr_timer_define("test", "a", NULL, NULL), 1);
    ctr_set_program("renamed");
    ctr_detach();
    ctr_counter_add(plain_counter("finished"), 1);
    return unused;
}

START_TEST(no_call_is_a_cancellation_point)
{
    pthread_t thread;

    pthread_create(&thread, NULL, work_though_cancelled, NULL);
    pthread_join(thread, NULL);
    ck_assert_int_eq(ctr_counter_get(plain_counter("finished")), 1);
}
END_TEST

START_TEST(a_program_name_is_checked)
{
    ck_assert_int_eq(ctr_set_program(NULL), -EINVAL);
    ck_assert_int_eq(ctr_set_program(""), -EINVAL);
    ck_assert_int_eq(ctr_set_program(text_of_length(CTR_MAX_NAME + 1)), -ENAMETOOLONG);
    ck_assert_int_eq(ctr_set_program(text_of_length(CTR_MAX_NAME)), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_name_that_folds_alike_is_the_same_series);
    tcase_add_test(tests, labels_tell_series_apart_whatever_their_order);
    tcase_add_test(tests, a_counter_ignores_a_negative_add);
    tcase_add_test(tests, a_half_bound_handle_adds_to_its_own_cpus_cell_or_calls_the_library);
    tcase_add_test(tests, a_gauge_is_set_over_what_was_added);
    tcase_add_test(tests, a_histogram_holds_both_ends_of_its_range);
    tcase_add_loop_test(tests, a_sum_past_64_bits_is_exact, 0, 12);
    tcase_add_test(tests, a_name_has_one_kind_and_a_clash_counts_once);
    tcase_add_loop_test(tests, limits_hold_to_the_byte, 0, 2);
    tcase_add_test(tests, nonsense_goes_to_the_sink);
    tcase_add_test(tests, an_arena_holds_a_million_series_and_no_more);
    tcase_add_test(tests, a_full_arena_accounts_for_every_series_and_observation);
    tcase_add_loop_test(tests, threads_that_race_to_the_first_definition_share_one_arena, 0, 3);
    tcase_add_test(tests, no_call_is_a_cancellation_point);
    tcase_add_test(tests, a_program_name_is_checked);
}
