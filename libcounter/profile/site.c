/* Adds a site at the head of its bucket, by compare-and-swap. */
#include "profile/site.h"

#include "profile/memory.h"
#include "write/atomic.h"

#include <stdbool.h>
#include <string.h>

struct ctr_site *ctr_sites[CTR_SITE_BUCKETS];

void *ctr_site_add(const struct ctr_site *draft, size_t size)
{
    struct ctr_site **bucket = ctr_site_bucket(draft->address, draft->caller);
    struct ctr_site *site = ctr_profile_allocate(size);

    if (!site)
        return NULL;
    memcpy(site, draft, size);
    /* Each failure puts the bucket's present head in site->next. */
    while (!compare_and_swap(bucket, &site->next, site))
        continue;
    return site;
}
