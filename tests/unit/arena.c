/* The arena reader and the sampler, on this process's own arena and on damaged copies of it. */
#include "unit.h"

#include "format/layout.h"
#include "read/find.h"
#include "read/sampler.h"

#include <errno.h>
#include <libcounter.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct ctr_error error;
static struct ctr_arena *own;

static void keep(void *context, const char *path, struct ctr_arena *arena,
                 const struct ctr_error *cause)
{
    (void)context;
    ck_assert_msg(arena, "%s: %s", path, cause ? cause->text : "");
    own = arena;
}

/* Each test is a process of its own, with an arena of its own. */
static void open_own(void)
{
    ck_assert_int_eq(ctr_find_by_pid(getpid(), ctr_directory(), keep, NULL, &error), 0);
    ck_assert_ptr_nonnull(own);
}

static void define_counters(int from, int to)
{
    char title[16];

    for (int i = from; i < to; i++) {
        snprintf(title, sizeof title, "%d", i);
        ctr_counter_add(ctr_counter_define("c", title, "Help", NULL), i);
    }
}

static void define_one_of_each(void)
{
    ctr_counter_add(ctr_counter_define("a", "c", "Help", (const char *const[]){"k", "v", NULL}), 7);
    ctr_gauge_set(ctr_gauge_define("a", "g", "Help", NULL), -3);
    ctr_timer_observe(ctr_timer_define("a", "t", "Help", NULL), 1000);
    ctr_mark("here");
    open_own();
}

static void add_thread_cells_and_a_loss(void)
{
    struct ctr_gauge *gauge = ctr_gauge_define("a", "g", "Help", NULL);
    struct ctr_timer *timer = ctr_timer_define("a", "t", "Help", NULL);

    for (int i = 0; i < 100000; i++) {
        struct ctr_span span = ctr_timer_start(timer);

        ctr_gauge_add(gauge, 1);
        ctr_span_cancel(&span);
    }
    ctr_counter_define("a", "g", "Help", NULL);
}

/* What is in use of our arena, with room for more after it. */
static struct ctr_layout_header *own_bytes(size_t more)
{
    struct ctr_origin origin;

    ck_assert_int_eq(ctr_arena_describe(own, &origin, &error), 0);
    struct ctr_layout_header *bytes = calloc(1, origin.size + more);

    ck_assert_int_eq(pread(ctr_arena_fd(own), bytes, origin.size, 0), origin.size);
    return bytes;
}

static int file_of(const void *bytes, size_t size)
{
    int fd = memfd_create("copy", 0);

    ck_assert_int_eq(write(fd, bytes, size), size);
    return fd;
}

/* The number of series, or an error. */
static long read_file(int fd)
{
    struct ctr_snapshot snapshot = {0};
    struct ctr_arena *arena;
    long result = ctr_arena_adopt(dup(fd), "copy", &arena, &error);

    if (!result && !(result = ctr_arena_read(arena, NULL, &snapshot, &error)))
        result = (long)snapshot.series_count;
    if (result < 0 && (snapshot.origins || snapshot.series_count))
        ck_abort_msg("a failed reading left something behind");
    ctr_snapshot_release(&snapshot);
    ctr_arena_close(arena);
    return result;
}

static int expect_in_order(void *context, size_t index, const struct ctr_series *draft)
{
    ck_assert_uint_eq(index, (*(size_t *)context)++);
    ck_assert_uint_eq(strtoul(draft->title, NULL, 10), index);
    return 0;
}

START_TEST(the_sampler_lists_each_series_once_as_the_arena_grows)
{
    static const int totals[] = {1, 1, 128, 129, 5000};
    static int64_t values[5000];
    size_t listed = 0;

    setenv("CTR_STRIPES", _i ? "256" : "1", 1);
    define_counters(0, 1);
    open_own();
    for (size_t round = 0; round < sizeof totals / sizeof *totals; round++) {
        define_counters((int)listed, totals[round]);
        ck_assert_int_eq(ctr_arena_catalog(own, expect_in_order, &listed, &error), 0);
        ck_assert_uint_eq(listed, totals[round]);
        ck_assert_int_eq(ctr_arena_sample(own, values, &error), 0);
        for (size_t i = 0; i < listed; i++)
            ck_assert_int_eq(values[i], i);
    }
}
END_TEST

static int refuse_once(void *context, size_t index, const struct ctr_series *draft)
{
    (void)index;
    return draft->kind == CTR_KIND_TIMER && !(*(int *)context)++ ? -EAGAIN : 0;
}

START_TEST(a_series_that_was_refused_is_offered_again)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_distribution timer;
    int offers = 0;

    define_one_of_each();
    ck_assert_int_eq(ctr_arena_catalog(own, refuse_once, &offers, &error), -EAGAIN);
    ck_assert_int_eq(ctr_arena_catalog(own, refuse_once, &offers, &error), 0);
    ck_assert_int_eq(ctr_arena_distribution(own, 2, &timer, buckets, &error), 0);
    ck_assert(timer.sum == 1000 && timer.last == 1000 && timer.preempted == CTR_UNKNOWN);
    ck_assert_int_eq(ctr_arena_distribution(own, 1, &timer, buckets, &error), -EINVAL);
}
END_TEST

static int expect_next_mark(void *context, const struct ctr_mark_entry *draft)
{
    ck_assert_int_eq(strtol(draft->text, NULL, 10), (*(long *)context)++);
    return 0;
}

START_TEST(only_new_marks_are_listed_and_only_the_latest_64)
{
    uint64_t seen = 0;
    long next = 100 - CTR_LAYOUT_MARKS;
    char text[16];

    for (int i = 0; i < 100; i++) {
        snprintf(text, sizeof text, "%d", i);
        ctr_mark(text);
    }
    open_own();
    ck_assert_int_eq(ctr_arena_marks(own, &seen, expect_next_mark, &next, &error), 0);
    ctr_mark("100");
    ck_assert_int_eq(ctr_arena_marks(own, &seen, expect_next_mark, &next, &error), 0);
    ck_assert_int_eq(next, 101);
}
END_TEST

START_TEST(any_wrong_byte_is_an_error_or_a_wrong_value)
{
    setenv("CTR_STRIPES", "1", 1);
    define_one_of_each();
    add_thread_cells_and_a_loss();
    struct ctr_layout_header *header = own_bytes(0);
    unsigned char *bytes = (unsigned char *)header;
    int fd = file_of(bytes, header->used), refusals = 0;
    uint64_t seed = 1;

    ck_assert_int_eq(read_file(fd), 3);
    for (uint32_t at = 0; at < header->used; at++) {
        unsigned char wrong = bytes[at] ^ (1 + next_random(&seed) % 255);
        bool written = pwrite(fd, &wrong, 1, at) == 1;

        refusals += read_file(fd) < 0;
        if (!written || pwrite(fd, &bytes[at], 1, at) != 1)
            ck_abort_msg("cannot write");
    }
    ck_assert_int_gt(refusals, 100);
    for (long size = header->used - 1; size >= 0; size -= 61)
        ck_assert(!ftruncate(fd, size) && read_file(fd) == -EBADMSG);
    free(header);
}
END_TEST

/* The gauge's list in the first run, the timer's in the second, and the losses' in the third. */
START_TEST(a_list_that_loops_ends)
{
    define_one_of_each();
    add_thread_cells_and_a_loss();
    struct ctr_layout_header *header = own_bytes(0);
    char *bytes = (char *)header;
    const struct ctr_layout_block *block = (void *)(bytes + header->first_block);
    bool loops_cells = _i < 2 && header->thread_stripes;

    if (loops_cells) {
        uint32_t cell = ((uint32_t *)(bytes + block->thread_cells))[1 + _i];

        ck_assert_uint_ne(cell, 0);
        ((struct ctr_layout_thread_cell *)(bytes + cell))->next = cell;
    } else {
        ((struct ctr_layout_loss *)(bytes + header->first_loss))->next = header->first_loss;
    }
    ck_assert_int_eq(read_file(file_of(bytes, header->used)), loops_cells ? -EBADMSG : 3);
    free(header);
}
END_TEST

static int truncate_file(void *context, size_t index, const struct ctr_series *draft)
{
    (void)index, (void)draft;
    return ftruncate(*(int *)context, 0);
}

START_TEST(truncation_in_the_middle_of_a_reading_is_an_error)
{
    struct ctr_arena *copy;
    int64_t values[300];

    define_counters(0, 300);
    open_own();
    struct ctr_layout_header *header = own_bytes(0);
    int fd = file_of(header, header->used);

    ctr_arena_guard();
    ck_assert_int_eq(ctr_arena_adopt(fd, "copy", &copy, &error), 0);
    ck_assert_int_eq(ctr_arena_catalog(copy, truncate_file, &fd, &error), -EBADMSG);
    ck_assert_str_eq(error.text, "the arena was cut short while it was read");
    ck_assert_int_eq(ctr_arena_sample(copy, values, &error), -EBADMSG);
    ctr_arena_close(copy);
    free(header);
}
END_TEST

START_TEST(the_guard_leaves_other_faults_fatal)
{
    volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

    ctr_arena_guard();
    ck_assert_int_eq(*page, 0);
}
END_TEST

static blkcnt_t blocks_of(int fd)
{
    struct stat status;

    ck_assert_int_eq(fstat(fd, &status), 0);
    return status.st_blocks;
}

START_TEST(reading_fills_no_hole)
{
    setenv("CTR_STRIPES", "256", 1);
    define_one_of_each();
    struct ctr_layout_header *header = own_bytes(4096);
    static const char zeros[4096];
    int sparse = file_of(header, 0);

    for (uint32_t at = 0; at < header->used; at += sizeof zeros)
        if (memcmp((char *)header + at, zeros, sizeof zeros) != 0)
            ck_assert_int_gt(pwrite(sparse, (char *)header + at, sizeof zeros, at), 0);
    ck_assert_int_eq(ftruncate(sparse, header->size), 0);
    for (int i = 0; i < 2; i++) {
        int fd = i ? sparse : ctr_arena_fd(own);
        blkcnt_t before = blocks_of(fd);

        ck_assert_int_eq(read_file(fd), 3);
        ck_assert_int_eq(blocks_of(fd), before);
    }
    free(header);
}
END_TEST

START_TEST(a_huge_hole_is_refused)
{
    define_one_of_each();
    struct ctr_layout_header *header = own_bytes(0);
    uint32_t size = header->used;

    header->used = CTR_LAYOUT_MAX_SIZE;
    int fd = file_of(header, size);

    ck_assert_int_eq(ftruncate(fd, header->used), 0);
    ck_assert_int_eq(read_file(fd), -EBADMSG);
    ck_assert_ptr_nonnull(strstr(error.text, "holes"));
    free(header);
}
END_TEST

START_TEST(parts_that_are_linked_many_times_over_are_refused)
{
    setenv("CTR_STRIPES", "1", 1);
    define_one_of_each();
    struct ctr_layout_header *header = own_bytes(0);
    struct ctr_layout_block *block = (void *)((char *)header + header->first_block);

    for (int slot = 3; slot < CTR_LAYOUT_SLOTS; slot++)
        block->records[slot] = block->records[2];
    ck_assert_int_eq(read_file(file_of(header, header->used)), -EBADMSG);
    ck_assert_str_eq(error.text, "damaged arena: its parts overlap");
    block->next = header->first_block;
    memset(block->records, 0, sizeof block->records);
    ck_assert_int_eq(read_file(file_of(header, header->used)), -EBADMSG);
    free(header);
}
END_TEST

START_TEST(a_kind_from_a_later_release_is_passed_over)
{
    define_one_of_each();
    struct ctr_layout_header *header = own_bytes(0);
    struct ctr_layout_block *block = (void *)((char *)header + header->first_block);

    ((struct ctr_layout_record *)((char *)header + block->records[1]))->kind = 99;
    ck_assert_int_eq(read_file(file_of(header, header->used)), 2);
    free(header);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_sampler_lists_each_series_once_as_the_arena_grows, 0, 2);
    tcase_add_test(tests, a_series_that_was_refused_is_offered_again);
    tcase_add_test(tests, only_new_marks_are_listed_and_only_the_latest_64);
    tcase_add_loop_test(tests, a_list_that_loops_ends, 0, 3);
    tcase_add_test(tests, any_wrong_byte_is_an_error_or_a_wrong_value);
    tcase_add_test(tests, truncation_in_the_middle_of_a_reading_is_an_error);
    tcase_add_test_raise_signal(tests, the_guard_leaves_other_faults_fatal, SIGBUS);
    tcase_add_test(tests, reading_fills_no_hole);
    tcase_add_test(tests, a_huge_hole_is_refused);
    tcase_add_test(tests, parts_that_are_linked_many_times_over_are_refused);
    tcase_add_test(tests, a_kind_from_a_later_release_is_passed_over);
}
