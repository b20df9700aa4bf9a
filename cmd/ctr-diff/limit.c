/* Takes limits from options and files. */
#include "ctr-diff/limit.h"

#include "common/base/list.h"

#include <stdlib.h>
#include <string.h>

int add_limit(void *context, const char *text, const char *place, struct ctr_error *error)
{
    struct limits *limits = context;
    struct limit limit;
    int result = parse_limit(&limits->pool, text, &limit, error);

    if (result)
        return result;
    limit.place = must(ctr_pool_copy(&limits->pool, place, strlen(place) + 1));
    APPEND(limits, limit);
    return 0;
}

void limits_release(struct limits *limits)
{
    free(limits->items);
    ctr_pool_release(&limits->pool);
    *limits = (struct limits){0};
}

int take_limit(void *target, const char *value, struct ctr_error *error)
{
    return add_limit(target, value, "", error);
}

int take_limits_file(void *target, const char *value, struct ctr_error *error)
{
    return read_rules_file(value, "limit", add_limit, target, error);
}
