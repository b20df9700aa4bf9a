/* ctr-trace's side of the ring, against writers that stall, die, lap it or write nonsense. */
#include "unit.h"

#include "read/trace_ring.h"

static struct {
    _Alignas(CTR_LAYOUT_LINE) struct ctr_layout_header header;
    struct ctr_trace_ring ring;
    union ctr_trace_slot slots[CTR_TRACE_CHUNK_SLOTS];
} file;

static struct ctr_map map = {.base = (char *)&file, .size = sizeof file, .used = sizeof file};
static struct ctr_ring_cursor ring = {.map = &map};

static void make_file(void)
{
    file.header.used = sizeof file;
    file.header.trace_ring = offsetof(__typeof__(file), ring);
    file.ring.chunks[0] = offsetof(__typeof__(file), slots);
}

static void finish_span(uint64_t position)
{
    union ctr_trace_slot *slot = &file.slots[position % CTR_TRACE_CHUNK_SLOTS];

    slot->event = (struct ctr_trace_event){.record = 1024, .duration = (int64_t)position};
    slot->event.seal = ctr_trace_seal(slot, position);
}

/* The positions of what can be read now, as the digits of a number. */
static int64_t read_all(void)
{
    struct ctr_trace_entry entry;
    struct ctr_error error;
    int64_t digits = 9;

    ck_assert_int_eq(ctr_ring_update(&ring, &error), 0);
    while (ctr_ring_read(&ring, &entry))
        digits = digits * 10 + entry.event.duration % CTR_TRACE_SLOTS;
    return digits;
}

START_TEST(a_stalled_writer_holds_nothing_up_and_is_read_later)
{
    make_file();
    file.ring.head = 4;
    finish_span(0), finish_span(3);
    ck_assert_int_eq(read_all(), 903);
    ck_assert_uint_eq(ctr_ring_lost(&ring), 2);
    file.ring.head = 5;
    finish_span(4), finish_span(1);
    ck_assert_int_eq(read_all(), 914);
    ck_assert_uint_eq(ctr_ring_lost(&ring), 1);
}
END_TEST

START_TEST(what_was_overwritten_or_torn_is_lost_and_never_misread)
{
    make_file();
    finish_span(0), finish_span(1), finish_span(2);
    file.ring.head = CTR_TRACE_SLOTS + 3;
    finish_span(CTR_TRACE_SLOTS), finish_span(CTR_TRACE_SLOTS + 2);
    file.slots[0].event.tid = 1;
    ck_assert_int_eq(read_all(), 92);
    ck_assert_uint_eq(ctr_ring_lost(&ring), CTR_TRACE_SLOTS + 2);
}
END_TEST

START_TEST(nonsense_stays_in_bounds_and_comes_to_an_end)
{
    uint64_t seed = _i;

    make_file();
    file.ring.head = next_random(&seed) / CTR_TRACE_SLOTS * CTR_TRACE_SLOTS + 100;
    for (size_t i = 1; i < CTR_TRACE_CHUNKS; i++)
        file.ring.chunks[i] = next_random(&seed) >> (32 + i % 32);
    for (size_t i = 0; i < 100; i++) {
        file.slots[i].event.duration = (int64_t)(next_random(&seed) >> i % 56 | 1);
        file.slots[i].event.seal = ctr_trace_seal(&file.slots[i], file.ring.head - 100 + i);
    }
    ck_assert_int_eq(read_all(), 9);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_stalled_writer_holds_nothing_up_and_is_read_later);
    tcase_add_test(tests, what_was_overwritten_or_torn_is_lost_and_never_misread);
    tcase_add_loop_test(tests, nonsense_stays_in_bounds_and_comes_to_an_end, 0, 8);
}
