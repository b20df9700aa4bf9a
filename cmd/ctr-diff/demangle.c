/* Demangles the labels of rows, checks and causes. */
#include "ctr-diff/demangle.h"

#include "common/base/demangle.h"

#include <stdlib.h>
#include <string.h>

/* A copy in which each symbol is its name in the source; or the same labels, if they hold none. */
static const char *const *demangle_labels(struct ctr_pool *pool, const char *const *labels)
{
    size_t count = 0;
    bool any = false;

    while (labels[count])
        count += 2;
    const char **copy = must(ctr_pool_copy(pool, labels, (count + 1) * sizeof(*labels)));

    for (size_t i = 1; i < count; i += 2) {
        char *name = demangle(labels[i], true);

        if (name) {
            copy[i] = must(ctr_pool_copy(pool, name, strlen(name) + 1));
            any = true;
        }
        free(name);
    }
    return any ? copy : labels;
}

/* Like a selector, but with its spaces left as they are, for a signature is full of them. */
static const char *readable_name(struct ctr_pool *pool, const struct change *change)
{
    char statistic[CTR_STATISTIC_SIZE];
    struct text name = {0};

    text_add(&name, change->series->name);
    for (const char *const *label = change->series->labels; *label; label += 2)
        text_printf(&name, "%c%s=\"%s\"", label == change->series->labels ? '{' : ',', label[0],
                    label[1]);
    text_add_char(&name, '}');
    if (change->statistic.type != CTR_STAT_VALUE)
        text_printf(&name, ":%s", ctr_statistic_name(change->statistic, statistic));
    const char *kept = must(ctr_pool_copy(pool, name.data, name.length + 1));

    text_release(&name);
    return kept;
}

static void demangle_change(struct ctr_pool *pool, struct change *change)
{
    const char *const *labels = demangle_labels(pool, change->series->labels);

    if (labels == change->series->labels)
        return;
    struct ctr_series *series = must(ctr_pool_copy(pool, change->series, sizeof(*series)));

    series->labels = labels;
    change->series = series;
    change->name = readable_name(pool, change);
}

void demangle_diff(struct diff *diff)
{
    each_pointer(change, diff->changes)
        demangle_change(&diff->pool, change);
    each_pointer(result, diff->results) {
        each_pointer(check, result->checks) {
            demangle_change(&diff->pool, &check->change);
            for (size_t i = 0; check->causes && i < check->causes->count; i++) {
                struct cause *cause = &check->causes->items[i];

                cause->labels = demangle_labels(&diff->pool, cause->labels);
            }
        }
    }
}
