/* The first call from a place: names both ends, defines their series, and adds the edge. */
#include "calls/edge.h"

#include "profile/aside.h"
#include "profile/label.h"

static void add_and_count(void *site)
{
    struct ctr_edge edge = {.site = *(struct ctr_site *)site};
    char function[CTR_LABEL_SIZE], caller[CTR_LABEL_SIZE];

    ctr_label_callee(function, ctr_locate(edge.site.address));
    ctr_label_caller(caller, ctr_locate_call(edge.site.caller));
    edge.entries = ctr_counter_define("Calls", "Entries", "Times the function was entered",
                                      (const char *const[]){"function", function, NULL});
    edge.calls =
        ctr_counter_define("Calls", "Edges", "Times the caller called the function",
                           (const char *const[]){"caller", caller, "function", function, NULL});
    ctr_site_add(&edge.site, sizeof(edge));
    ctr_counter_add(edge.entries, 1);
    ctr_counter_add(edge.calls, 1);
}

void ctr_edge_count_new(uintptr_t function, uintptr_t return_address)
{
    struct ctr_site site = {function, return_address, NULL};

    ctr_run_aside(add_and_count, &site);
}
