/*
 * The store's codec: whatever goes into a block comes out again, and common shapes come out small.
 */
#include "unit.h"

#include "common/history/store/block.h"

#include <stdlib.h>

enum { TALLIES = 200 };

enum { RANKED_NOTES_KEPT = 16 };

static uint64_t seed;

typedef ctr_value shape_of_change(void);

static ctr_value noisy(void)
{
    return next_random(&seed) % 100;
}

static ctr_value rare(void)
{
    return next_random(&seed) % 10 ? 0 : noisy();
}

static ctr_value large(void)
{
    return 49500 + next_random(&seed) % 1000;
}

static ctr_value steady(void)
{
    return 1000;
}

/* Of any size, and either sign, up to the ends of the range. */
static ctr_value wild(void)
{
    ctr_magnitude bits = (ctr_magnitude)next_random(&seed) << 32 << 32 | next_random(&seed);

    if (next_random(&seed) % 3 == 0)
        return 0;
    return (ctr_value)bits >> next_random(&seed) % (8 * sizeof(bits));
}

static void make_chunk(struct tally_chunk *chunk, shape_of_change *shape, unsigned fields,
                       unsigned samples)
{
    chunk_clear(chunk);
    for (unsigned field = 0; field < fields; field++) {
        unsigned number = field * (FIELDS - 1) / (fields > 1 ? fields - 1 : 1);

        numbers_set(&chunk->start, number, wrapping_add(shape(), 1000000));
        for (unsigned index = 0; index < samples; index++)
            chunk_add_change(chunk, number, index, shape());
    }
}

static void expect_same(const struct tally_chunk *a, const struct tally_chunk *b, unsigned samples)
{
    struct numbers first, second;

    chunk_read(a, samples, &first);
    chunk_read(b, samples, &second);
    numbers_subtract_all(&first, &second);
    if (!numbers_are_zero(&first))
        ck_abort_msg("a chunk differs after %u samples", samples);
}

/* Returns the block's bytes for each number in it. */
static double round_trip(shape_of_change *shape, unsigned fields, unsigned count)
{
    static struct tally_chunk written, read;
    struct sample_list samples = {.count = count};
    struct block_builder builder = {0};
    struct block_reader reader = {0};
    uint64_t first_seed = seed;

    for (unsigned i = 0; i < count; i++)
        samples.numbers[i] = 1 + i + i / 7 * 60;
    for (uint64_t id = 1; id <= TALLIES; id++) {
        make_chunk(&written, shape, fields, count);
        APPEND(&written.notes, (struct chunk_note){count - 1, id, cursor_over("note", 4)});
        written.notes.count = fields > 1;
        block_add_chunk(&builder, 3 * id, &written, count);
    }
    struct block *block = block_finish(&builder, 0, &samples);
    double bytes = (double)block->bytes.count / TALLIES / fields / count;

    seed = first_seed;
    block_reader_open(&reader, block);
    ck_assert_mem_eq(reader.samples.numbers, samples.numbers, count * sizeof(int64_t));
    for (uint64_t id = 1; id <= TALLIES; id++) {
        struct cursor encoded;

        make_chunk(&written, shape, fields, count);
        ck_assert(!block_find_chunk(&reader, block, 3 * id - 1, &encoded));
        ck_assert(block_find_chunk(&reader, block, 3 * id, &encoded));
        chunk_clear(&read);
        chunk_decode(&read, encoded, count, 0);
        expect_same(&written, &read, id % (count + 1));
        expect_same(&written, &read, count);
        ck_assert(fields == 1 || (read.notes.count == 1 && read.notes.items[0].rank == id));
    }
    block_reader_release(&reader);
    block_release(block);
    return bytes;
}

START_TEST(any_numbers_come_back)
{
    static const unsigned counts[] = {1, 2, 3, 40, MAX_BLOCK_SAMPLES};

    seed = _i;
    round_trip(wild, 3, counts[_i]);
    round_trip(rare, 5, counts[_i]);
}
END_TEST

START_TEST(a_part_of_a_chunk_reads_as_the_whole_does)
{
    static shape_of_change *const shapes[] = {noisy, rare, large, steady, wild};
    static struct tally_chunk whole, part;

    for (seed = 1; seed <= 200; seed++) {
        uint64_t trial = seed;
        unsigned count = 1 + next_random(&seed) % MAX_BLOCK_SAMPLES;
        unsigned end = next_random(&seed) % (count + 1), first = next_random(&seed) % (end + 1);
        struct buffer encoded = {0};

        make_chunk(&whole, shapes[_i], 3, count);
        if (chunk_encode(&whole, count, &encoded)) {
            chunk_clear(&part);
            chunk_decode_part(&part, cursor_over(encoded.items, encoded.count), count, first, end);
            expect_same(&whole, &part, first);
            expect_same(&whole, &part, (first + end) / 2);
            expect_same(&whole, &part, end);
        }
        free(encoded.items);
        seed = trial;
    }
}
END_TEST

START_TEST(common_shapes_take_little_more_than_their_information)
{
    ck_assert(round_trip(noisy, 1, MAX_BLOCK_SAMPLES) < 0.92);
    ck_assert(round_trip(rare, 1, MAX_BLOCK_SAMPLES) < 0.22);
    ck_assert(round_trip(large, 1, MAX_BLOCK_SAMPLES) < 1.55);
    ck_assert(round_trip(steady, 1, MAX_BLOCK_SAMPLES) < 0.02);
}
END_TEST

START_TEST(merging_keeps_every_unranked_note_and_the_highest_of_the_others)
{
    static struct tally_chunk chunk;
    uint8_t merged_into[100] = {0};
    size_t always = 0;

    for (unsigned i = 0; i < 100; i++)
        APPEND(&chunk.notes, (struct chunk_note){i, i % 2 ? NOTE_ALWAYS_KEPT : 1000 - i});
    chunk_merge_samples(&chunk, false, merged_into, &(struct sample_list){.count = 100},
                        RANKED_NOTES_KEPT);
    each_item(note, chunk.notes) {
        always += note.rank == NOTE_ALWAYS_KEPT;
        ck_assert(note.rank == NOTE_ALWAYS_KEPT || note.rank > 1000 - 2 * RANKED_NOTES_KEPT);
    }
    ck_assert_uint_eq(always, 50);
    ck_assert_uint_eq(chunk.notes.count, 50 + RANKED_NOTES_KEPT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_numbers_come_back, 0, 5);
    tcase_add_loop_test(tests, a_part_of_a_chunk_reads_as_the_whole_does, 0, 5);
    tcase_add_test(tests, common_shapes_take_little_more_than_their_information);
    tcase_add_test(tests, merging_keeps_every_unranked_note_and_the_highest_of_the_others);
}
