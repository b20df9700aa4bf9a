/* What a request's members mean together. */
#include "common/query/request.h"

#include "common/base/list.h"

#include <stdlib.h>

bool request_wants_ended(const struct request *request)
{
    return request->all || request->pids.count || request->arenas.count || request->paths.count;
}

bool request_allows_countd(const struct request *request)
{
    return !request->direct && !request->paths.count;
}

bool request_wants_pid(const struct request *request, int64_t pid)
{
    each_item(wanted, request->pids)
        if (wanted == pid)
            return true;
    return request->pids.count == 0;
}

void request_release(struct request *request)
{
    ctr_filter_release(&request->filter);
    free(request->pids.items);
    free(request->arenas.items);
    free(request->paths.items);
    *request = (struct request){0};
}
