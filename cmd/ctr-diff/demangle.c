/* Demangles labels, with the C++ runtime's own function. */
#include "ctr-diff/demangle.h"

#include <stdlib.h>
#include <string.h>

/* From the Itanium C++ ABI. Its header, <cxxabi.h>, is not C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

/* NULL for any other text. Without the test of the prefix, a C function f would become "float". */
static const char *demangled(struct ctr_pool *pool, const char *text)
{
    char *plain = strncmp(text, "_Z", 2) == 0 ? __cxa_demangle(text, NULL, NULL, NULL) : NULL;

    if (!plain)
        return NULL;
    const char *kept = must(ctr_pool_copy(pool, plain, strlen(plain) + 1));

    free(plain);
    return kept;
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
    const char *const *labels = change->series->labels;
    size_t count = 0;
    bool any = false;

    while (labels[count])
        count += 2;
    const char **copy = must(ctr_pool_copy(pool, labels, (count + 1) * sizeof(*labels)));

    for (size_t i = 1; i < count; i += 2) {
        const char *plain = demangled(pool, labels[i]);

        if (plain) {
            copy[i] = plain;
            any = true;
        }
    }
    if (!any)
        return;
    struct ctr_series *series = must(ctr_pool_copy(pool, change->series, sizeof(*series)));

    series->labels = copy;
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
            for (size_t i = 0; check->causes && i < check->causes->count; i++)
                demangle_change(&diff->pool, &check->causes->parts[i]);
        }
    }
}
