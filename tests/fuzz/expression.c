/* Fuzzes the parser of expressions and conditions. What parses is worked out over a few series. */
#include "fuzz.h"

#include "common/ask/evaluate.h"
#include "common/ask/shape.h"

#include <stdlib.h>
#include <string.h>

static void add_series(struct ctr_snapshot *snapshot)
{
    static const struct ctr_bucket bucket = {100, 3};
    static const struct ctr_distribution distribution = {&bucket, 1, 3000, 900, 1100};
    const struct ctr_origin *origin =
        must(ctr_snapshot_add_origin(snapshot, &(struct ctr_origin){.program = "web"}));
    const struct ctr_series series[] = {
        {{INT64_MAX}, origin, "a", (const char *[]){"code", "200", NULL}, .kind = CTR_KIND_COUNTER},
        {{0}, origin, "a", (const char *[]){"code", "500", NULL}, .kind = CTR_KIND_COUNTER},
        {{-5}, origin, "g", .kind = CTR_KIND_GAUGE},
        {{3, &distribution}, origin, "t", .kind = CTR_KIND_TIMER},
        {{750000000}, origin, "v", .kind = CTR_KIND_GAUGE, .is_value = true},
    };

    for (size_t i = 0; i < LENGTH(series); i++)
        must(ctr_snapshot_add_series(snapshot, &series[i]));
    snapshot->window = SECOND;
}

static void work_out(struct expression *expression)
{
    /* With stdin as its source, explaining a missing name reads nothing. */
    struct request request = {.paths = {(const char *[]){"-"}, 1},
                              .expressions = {&expression, 1},
                              .keeps_unknown = true};
    struct answer answer = {.windowed = true};
    struct ctr_error error;

    add_series(&answer.increase);
    answer_shape(&answer, &request, &error);
    answer_release(&answer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = must(strndup((const char *)data, size));
    struct ctr_pool pool = {0};
    struct expression expression;
    struct condition condition;
    struct ctr_error error;

    if (!parse_expression(&pool, text, &expression, &error))
        work_out(&expression);
    if (!parse_condition(&pool, text, &condition, &error)) {
        work_out(&condition.left);
        work_out(&condition.right);
    }
    ctr_pool_release(&pool);
    free(text);
    return 0;
}
