// folly's counter for each thread. Debian has no folly, and the linters must do without it.
#if __has_include(<folly/ThreadCachedInt.h>)
#include <folly/ThreadCachedInt.h>

#include "contest.h"

static folly::ThreadCachedInt<int64_t> counter;

CONTESTANT(increment, "folly", counter.increment(1), counter.readFull());
#endif
