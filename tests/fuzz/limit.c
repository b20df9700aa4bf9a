/* Reads any bytes as a file of limits, and holds extreme and noisy values against each. */
#include "fuzz.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "ctr-diff/check.h"

#include <stdlib.h>
#include <string.h>

static void check_extremes(const struct limit *limit, struct ctr_pool *pool, struct text *text)
{
    static const struct ctr_reading values[] = {{0}, {100}, {-7}, {CTR_VALUE_MAX}, {CTR_VALUE_MIN}};
    static const struct ctr_origin origin = {.program = "fuzz"};
    static const char *const no_labels[] = {NULL};
    struct ctr_series before = {.origin = &origin, .name = "x", .labels = no_labels};

    before.kind = CTR_KIND_GAUGE;
    before.is_value = limit->has_decimals;
    struct ctr_series after = before;

    before.runs = values + 1;
    after.runs = values;
    for (size_t i = 0; i < LENGTH(values) * LENGTH(values); i++) {
        before.reading = values[i / LENGTH(values)];
        after.reading = values[i % LENGTH(values)];
        after.run_count = i % 3 ? 0 : i % LENGTH(values);
        before.run_count = i % 2 ? 0 : after.run_count;
        struct change change = measure_change(pool, &before, &after, (struct ctr_statistic){0});

        if (before.run_count)
            pair_runs(pool, &change);
        struct limit_check check = check_limit(limit, &change);

        if (change.after.run_count && check.change.verdict != VERDICT_UNSURE &&
            (check.change.verdict == VERDICT_HELD) != !check.excess)
            abort();
        text_clear(text);
        text_add_check(text, &check);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = allocate(size + 1, 1);
    struct input input = {"limits", size ? memcpy(bytes, data, size) : bytes, size, -1};
    struct limits limits = {0};
    struct ctr_error error;
    struct text text = {0};

    if (!read_rules(&input, "limit", add_limit, &limits, &error) && !limits.count)
        abort();
    for (size_t i = 0; i < limits.count; i++)
        check_extremes(&limits.items[i], &limits.pool, &text);
    text_release(&text);
    limits_release(&limits);
    free(bytes);
    return 0;
}
