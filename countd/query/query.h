/* A request, and who makes it. */
#ifndef COUNTD_QUERY_QUERY_H
#define COUNTD_QUERY_QUERY_H

#include "common/request/request.h"

#include <sys/types.h>

/* Who asks. Root sees everything, so /metrics asks as uid 0. */
struct viewer {
    uid_t uid;
    gid_t gid;
    const gid_t *groups;
    size_t group_count;
};

struct query {
    struct viewer viewer;
    struct request request;
    /*
     * Totals for Prometheus, which takes any fall for a reset. They leave out what forgotten series
     * counted, and all but the newest stale series, and they count from 0 after a power cut.
     */
    bool for_scraper;
};

#endif
