// oneTBB's counter for each thread, in its fastest form: with a key of its own.
#include <functional>
#include <oneapi/tbb/enumerable_thread_specific.h>

#include "contest.h"

static tbb::enumerable_thread_specific<int64_t, tbb::cache_aligned_allocator<int64_t>,
                                       tbb::ets_key_per_instance>
    counter;

CONTESTANT(increment, "onetbb", counter.local()++, counter.combine(std::plus<>()));
