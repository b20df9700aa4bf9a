/* Takes a symbol's version, suffixes and hashes off. */
#include "common/spawn/measure/function_label.h"

#include "common/base/demangle.h"
#include "common/base/memory.h"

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

void relabel_rust_functions(struct ctr_snapshot *snapshot)
{
    ctr_each_series(series, snapshot) {
        const char *symbol = ctr_label_value(series->labels, "function");
        char label[CTR_LABEL_SIZE];

        if (!symbol || strncmp(series->name, "heap.", strlen("heap.")) != 0)
            continue;
        label_function(label, symbol, NULL);
        if (strcmp(label, symbol) != 0)
            series->labels = must((void *)ctr_labels_copy(
                &snapshot->pool, (const char *const[]){"function", label, NULL}));
    }
}
