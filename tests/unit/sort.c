/* Holds a snapshot's sort to the comparison that defines its order. */
#include "unit.h"

#include "snapshot/sort.h"

#include <stdlib.h>
#include <string.h>

/* Few letters and lengths round multiples of eight, so that names share much, and often all. */
static void add_series(struct ctr_snapshot *snapshot, const struct ctr_origin *origin,
                       uint64_t *seed)
{
    char name[32] = "", code[] = {(char)('0' + next_random(seed) % 10), '\0'};
    size_t length = next_random(seed) % 4 * 8 + next_random(seed) % 3;

    memset(name, 'a', length);
    if (length)
        name[next_random(seed) % length] = 'b';
    if (next_random(seed) % 4 == 0)
        memcpy(name + length, "ü", sizeof("ü"));
    struct ctr_series draft = {
        .reading.value = (ctr_value)snapshot->series_count,
        .origin = origin,
        .name = name,
        .labels = (const char *[]){"code", code, NULL},
        .kind = CTR_KIND_COUNTER,
    };

    ck_assert(ctr_snapshot_add_series(snapshot, &draft));
}

START_TEST(rows_come_in_order_and_none_is_lost)
{
    static const size_t origin_counts[] = {1, 5, 700};
    enum { SERIES = 20000 };
    const struct ctr_origin *origins[700];
    struct ctr_snapshot snapshot = {0};
    bool seen[SERIES] = {false}, right = true;
    uint64_t seed = 1 + _i;

    for (size_t i = 0; i < origin_counts[_i]; i++)
        origins[i] = ctr_snapshot_add_origin(
            &snapshot,
            &(struct ctr_origin){.pid = (int64_t)(next_random(&seed) % origin_counts[_i])});
    for (size_t i = 0; i < SERIES; i++)
        add_series(&snapshot, origins[next_random(&seed) % origin_counts[_i]], &seed);
    ctr_snapshot_sort(&snapshot);
    ctr_each_series(series, &snapshot) {
        right &= series == snapshot.series || ctr_row_compare(series - 1, series) <= 0;
        right &= !seen[series->reading.value];
        seen[series->reading.value] = true;
    }
    ck_assert(right);
    ctr_snapshot_release(&snapshot);
}
END_TEST

START_TEST(an_old_order_does_no_harm)
{
    /* The same rows twice, then as many others, and then fewer. */
    static const struct {
        uint64_t seed;
        size_t count;
    } rounds[] = {{1, 500}, {1, 500}, {2, 500}, {2, 500}, {2, 90}, {2, 0}};
    struct ctr_row_order order = {0};

    for (size_t round = 0; round < sizeof(rounds) / sizeof(*rounds); round++) {
        struct ctr_snapshot snapshot = {0};
        const struct ctr_origin *origin =
            ctr_snapshot_add_origin(&snapshot, &(struct ctr_origin){0});
        uint64_t seed = rounds[round].seed;
        bool right = true;

        for (size_t i = 0; i < rounds[round].count; i++)
            add_series(&snapshot, origin, &seed);
        ctr_snapshot_sort_again(&snapshot, &order);
        for (size_t i = 0; i < rounds[round].count; i++) {
            const struct ctr_series *series = &snapshot.series[i];

            right &= i == 0 || ctr_row_compare(series - 1, series) <= 0;
            right &= series->reading.value == (ctr_value)order.items[i];
        }
        ck_assert(right);
        ctr_snapshot_release(&snapshot);
    }
    free(order.items);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rows_come_in_order_and_none_is_lost, 0, 3);
    tcase_add_test(tests, an_old_order_does_no_harm);
}
