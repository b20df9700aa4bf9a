/* Takes a symbol's version, suffixes and hashes off. */
#include "common/spawn/measure/function_label.h"

#include "common/base/demangle.h"
#include "common/base/list.h"

#include <stdlib.h>
#include <string.h>

void label_function(char label[CTR_LABEL_SIZE], const char *symbol, const char *object)
{
    /* A versioned symbol is such as memcpy@@GLIBC_2.14. */
    char *bare = symbol ? must(strndup(symbol, strcspn(symbol, "@"))) : NULL;
    char *path = bare ? demangle_rust(bare) : NULL;

    ctr_label_whole_function(label, (struct ctr_location){path ? path : bare, object});
    free(path);
    free(bare);
}

/* Its labels are function, and perhaps caller. */
static void relabel(struct ctr_pool *pool, struct ctr_series *series)
{
    char values[2][CTR_LABEL_SIZE];
    const char *labels[2 * LENGTH(values) + 1] = {NULL};

    for (size_t i = 0; i < LENGTH(values) && series->labels[2 * i]; i++) {
        label_function(values[i], series->labels[2 * i + 1], NULL);
        labels[2 * i] = series->labels[2 * i];
        labels[2 * i + 1] = values[i];
    }
    series->labels = must((void *)ctr_labels_copy(pool, labels));
}

void relabel_rust_functions(struct ctr_snapshot *snapshot)
{
    ctr_each_series(series, snapshot) {
        bool is_heaps = strncmp(series->name, "heap.", strlen("heap.")) == 0 ||
                        strcmp(series->name, "callers.allocations") == 0;

        if (is_heaps && ctr_label_value(series->labels, "function"))
            relabel(&snapshot->pool, series);
    }
}
