/* The hook of -fsanitize-coverage=trace-pc, which the compiler calls in each basic block. */
#include <libcounter.h>

#include "blocks/build.h"
#include "profile/aside.h"
#include "profile/label.h"
#include "profile/site.h"
#include "write/atomic.h"

struct ctr_basic_block {
    struct ctr_site site;
    struct ctr_counter *counter; /* that of the function which the block is in */
};

__attribute__((visibility("default"))) void __sanitizer_cov_trace_pc(void);

/* It is in this file so that a static link, which takes only the files that it needs, has it. */
void ctr_object_was_loaded(const struct dl_phdr_info *loaded, const struct ctr_image *image)
{
    ctr_describe_build(loaded, image);
}

static void add_and_count(void *address)
{
    struct ctr_basic_block block = {.site.address = (uintptr_t)address};
    char function[CTR_LABEL_SIZE];

    ctr_label_whole_function(function, ctr_locate_call(block.site.address));
    block.counter = ctr_counter_define("Calls", "Blocks", "Basic blocks run in the function",
                                       (const char *const[]){"function", function, NULL});
    ctr_site_add(&block.site, sizeof(block));
    ctr_counter_add(block.counter, 1);
}

/* It runs every few instructions of the program, so it should start a line of the cache. */
__attribute__((aligned(64))) void __sanitizer_cov_trace_pc(void)
{
    void *address = __builtin_return_address(0);
    struct ctr_basic_block *block = ctr_site_find((uintptr_t)address, 0);

    if (likely(block != NULL))
        ctr_counter_add(block->counter, 1);
    else
        ctr_run_aside(add_and_count, address);
}
