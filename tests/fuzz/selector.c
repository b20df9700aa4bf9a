/*
 * Fuzzes the selector parser, and those of option values. What parses must print and parse again.
 */
#include "fuzz.h"

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/base/times.h"
#include "common/base/values.h"
#include "common/format/names.h"

#include <stdlib.h>
#include <string.h>

static void round_trip(struct ctr_pool *pool, const struct ctr_selector *selector)
{
    const struct ctr_series series = {
        .name = "cache.hits",
        .labels = ctr_labels_copy(pool, selector->labels),
        .kind = CTR_KIND_TIMER,
    };
    struct ctr_selector again;
    struct ctr_error error;
    struct text name = {0};

    ctr_selector_matches(selector, &series);
    text_add_name(&name, &series, selector->statistic);
    /* Escaping may take a name past the longest selector. */
    if (name.length < 4096 && (ctr_selector_parse(pool, name.data, &again, &error) ||
                               !ctr_selector_matches(&again, &series)))
        abort();
    text_release(&name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = must(strndup((const char *)data, size));
    struct ctr_pool pool = {0};
    struct ctr_selector selector;
    struct ctr_error error;
    int64_t number;

    if (!ctr_selector_parse(&pool, text, &selector, &error))
        round_trip(&pool, &selector);
    parse_integer(text, 0, INT64_MAX, &number, &error);
    parse_duration(text, &number, &error);
    parse_size(text, &number, &error);
    parse_time(text, &number, &error);
    parse_typed_time(text, INT64_C(1766632200000000000), 0, &number, &error);
    parse_typed_time(text, INT64_C(1766632200000000000), 1, &number, &error);
    ctr_pool_release(&pool);
    free(text);
    return 0;
}
