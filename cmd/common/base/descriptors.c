/* Raises the soft limit on descriptors to the hard one. */
#include "common/base/descriptors.h"

#include <sys/resource.h>

uint64_t allow_most_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return 0;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max;
}
