/* Holds the ring's frames against plain arrays, and its sharing against a flood. */
#include "unit.h"

#include "store/frames.h"
#include "store/ledger.h"

#include <stdlib.h>

static ctr_value any_change(uint64_t *seed)
{
    static const ctr_value edges[] = {127,  128,   -1,    -4096,         -4097,
                                      8191, 11775, 11776, CTR_VALUE_MAX, CTR_VALUE_MIN};
    uint64_t bits = next_random(seed);

    switch (bits % 8) {
    case 0:
        return edges[(bits >> 8) % (sizeof(edges) / sizeof(*edges))];
    case 1:
        return (int64_t)next_random(seed) >> (bits >> 8) % 64;
    default:
        return (bits >> 8) % 100;
    }
}

static void change_cell(struct account *account, size_t index, ctr_value change)
{
    struct cell *cell = &account->cells.items[index];

    cell->value = wrapping_add(cell->value, change);
    cells_touch(&account->cells, cell);
}

static void check_stretch(const struct account *account, const ctr_value *model, int64_t from,
                          int64_t to, uint64_t *seed)
{
    size_t cells = account->cells.count, sparseness = 1 + next_random(seed) % cells;
    struct sums sums = {calloc(cells, sizeof(uint32_t)), calloc(cells, sizeof(ctr_value))};
    size_t wrong = 0;

    for (size_t cell = 0; cell < cells; cell++)
        if (next_random(seed) % sparseness == 0 || sparseness % 2)
            sums.cells[sums.count++] = cell;
    frames_sum(&account->stream, from, to, &sums);
    for (size_t i = 0; i < sums.count; i++)
        wrong += sums.values[i] != wrapping_subtract(model[to * cells + sums.cells[i]],
                                                     model[from * cells + sums.cells[i]]);
    free(sums.cells);
    free(sums.values);
    ck_assert_msg(!wrong, "%zu wrong from sample %lld to %lld", wrong, (long long)from,
                  (long long)to);
}

static const struct shape {
    size_t cells, blocks;
    int64_t samples;
    unsigned one_in;
} shapes[] = {{6, 2048, 70000, 3}, {6, 16, 20000, 3}, {900, 16, 1200, 2}, {900, 512, 1200, 150}};

START_TEST(any_stretch_adds_up_to_what_the_cells_changed_by)
{
    const struct shape *shape = &shapes[_i];
    ctr_value *model = calloc((shape->samples + 1) * shape->cells, sizeof(*model));
    struct ledger ledger = {0};
    uint64_t seed = _i;

    ledger_init(&ledger, shape->blocks);
    struct account *account = ledger_account(&ledger, 1);

    cells_extend(&account->cells, shape->cells);
    for (int64_t sample = 1; sample <= shape->samples; sample++) {
        for (size_t cell = 0; cell < shape->cells; cell++) {
            if (sample % 500 > 80 && next_random(&seed) % shape->one_in == 0)
                change_cell(account, cell, any_change(&seed));
            model[sample * shape->cells + cell] = account->cells.items[cell].value;
        }
        ledger_record(&ledger, (struct moment){.clock = sample});
        if (sample % (shape->samples / 300) == 0) {
            int64_t oldest = account_oldest(account), span = sample - oldest + 1;
            int64_t from = oldest + (int64_t)(next_random(&seed) % span);

            ck_assert_int_eq(timeline_moment(&ledger.timeline, from).clock, from);
            check_stretch(account, model, oldest, sample, &seed);
            check_stretch(account, model, oldest, from, &seed);
            check_stretch(account, model, from, sample, &seed);
        }
    }
    ck_assert_int_eq(account_oldest(account) > 1, shape->blocks == 16);
    ledger_release(&ledger);
    free(model);
}
END_TEST

START_TEST(a_flood_evicts_only_its_own_history)
{
    struct ledger ledger = {0};

    ledger_init(&ledger, 64);
    struct account *modest = ledger_account(&ledger, 1), *flood = ledger_account(&ledger, 2);

    cells_extend(&modest->cells, 10);
    cells_extend(&flood->cells, 100000);
    for (int64_t sample = 1; sample <= 100; sample++) {
        for (size_t cell = 0; cell < flood->cells.count; cell++)
            change_cell(flood, cell, (ctr_value)1 << sample % 40);
        change_cell(modest, 3, 1);
        ledger_record(&ledger, (struct moment){.clock = sample});
    }
    ck_assert_int_eq(account_oldest(modest), 1);
    ck_assert_int_gt(account_oldest(flood), 90);
    ck_assert_uint_eq(ledger.ring.count, 64);
    ledger_release(&ledger);
}
END_TEST

START_TEST(an_idle_cell_takes_no_room)
{
    struct ledger ledger = {0};

    ledger_init(&ledger, 64);
    struct account *account = ledger_account(&ledger, 1);

    cells_extend(&account->cells, 100000);
    for (int64_t sample = 1; sample <= 2000; sample++) {
        change_cell(account, 99999, 0);
        ledger_record(&ledger, (struct moment){.clock = sample});
    }
    ck_assert_uint_eq(account->stream.blocks.count, 0);
    ledger_release(&ledger);
}
END_TEST

START_TEST(a_window_starts_at_a_sample_that_covers_it_unless_a_gap_is_nearer)
{
    static const int64_t clocks[] = {100, 110, 120, 500, 510};
    struct ledger ledger = {0};

    ledger_init(&ledger, 16);
    for (size_t i = 0; i < 5; i++)
        ledger_record(&ledger, (struct moment){.clock = clocks[i], .gap = clocks[i] == 500});
    ck_assert_int_eq(timeline_window_start(&ledger.timeline, 515, 5), 5);
    ck_assert_int_eq(timeline_window_start(&ledger.timeline, 515, 6), 4);
    ck_assert_int_eq(timeline_window_start(&ledger.timeline, 515, 25), 4);
    ck_assert_int_eq(timeline_window_start(&ledger.timeline, 515, 300), 3);
    ck_assert_int_eq(timeline_window_start(&ledger.timeline, 515, 400), 2);
    ck_assert_int_eq(timeline_window_start(&ledger.timeline, 2000, 1600), 3);
    ck_assert_int_eq(timeline_window_start(&ledger.timeline, 515, INT64_MAX), 1);
    ledger_release(&ledger);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_stretch_adds_up_to_what_the_cells_changed_by, 0,
                        sizeof(shapes) / sizeof(*shapes));
    tcase_add_test(tests, a_flood_evicts_only_its_own_history);
    tcase_add_test(tests, an_idle_cell_takes_no_room);
    tcase_add_test(tests, a_window_starts_at_a_sample_that_covers_it_unless_a_gap_is_nearer);
}
