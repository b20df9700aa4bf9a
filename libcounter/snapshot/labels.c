/* Copies, orders and searches labels. */
#include "snapshot/labels.h"

#include <stdlib.h>
#include <string.h>

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *const *ctr_labels_copy(struct ctr_pool *pool, const char *const *labels)
{
    static const char *const none[] = {NULL};
    size_t count = 0;

    while (labels && labels[count])
        count += 2;
    if (!count)
        return none;
    const char **copy = ctr_pool_alloc(pool, (count + 1) * sizeof(*copy));

    if (!copy)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        copy[i] = ctr_pool_text(pool, labels[i]);
        if (!copy[i])
            return NULL;
    }
    copy[count] = NULL;
    qsort(copy, count / 2, 2 * sizeof(*copy), compare_keys);
    return copy;
}

int ctr_labels_compare(const char *const *a, const char *const *b)
{
    for (; *a && *b; a++, b++) {
        int order = strcmp(*a, *b);

        if (order)
            return order;
    }
    return !!*a - !!*b;
}

const char *ctr_label_value(const char *const *labels, const char *key)
{
    for (; *labels; labels += 2)
        if (!strcmp(*labels, key))
            return labels[1];
    return NULL;
}
