/* What a request's members mean together. */
#include "common/request/request.h"

#include "common/base/list.h"
#include "common/base/memory.h"

#include <stdlib.h>
#include <string.h>

bool request_wants_ended(const struct request *request)
{
    return request->all || request->pids.count || request->arenas.count || request->paths.count;
}

bool request_allows_countd(const struct request *request)
{
    return !request->direct && !request->paths.count && !request->store;
}

bool request_allows_history(const struct request *request)
{
    return request->store || request_allows_countd(request);
}

bool request_finds_alike(const struct request *request, const struct ctr_series *a,
                         const struct ctr_series *b)
{
    if (!request->merges_alike || a->kind != b->kind || strcmp(a->name, b->name) != 0 ||
        !*a->labels || !*b->labels)
        return false;
    each_item(key, request->telling_keys) {
        const char *of_a = ctr_label_value(a->labels, key), *of_b = ctr_label_value(b->labels, key);

        if (!of_a || !of_b || strcmp(of_a, of_b) != 0)
            return false;
    }
    return true;
}

size_t request_bytes_to_match(const struct request *request)
{
    const struct ctr_filter *filter = &request->filter;
    const struct ctr_selectors selectors[] = {filter->selectors, filter->needed, filter->narrowed,
                                              filter->excluded};
    const struct ctr_words words[] = {filter->programs, filter->labels, request->arenas,
                                      request->telling_keys};
    size_t bytes = 0;

    for (size_t i = 0; i < LENGTH(selectors); i++)
        each_pointer(selector, selectors[i])
            bytes += strlen(selector->text) + 1;
    for (size_t i = 0; i < LENGTH(words); i++)
        each_item(word, words[i])
            bytes += strlen(word) + 1;
    return bytes;
}

bool request_wants_pid(const struct request *request, int64_t pid)
{
    each_item(wanted, request->pids)
        if (wanted == pid)
            return true;
    return request->pids.count == 0;
}

void keep_wanted_pids(struct ctr_snapshot *snapshot, const struct request *request)
{
    ctr_each_origin(origin, snapshot)
        origin->dropped = !request_wants_pid(request, origin->pid);
    ctr_snapshot_drop(snapshot);
}

const char *request_keep_text(struct request *request, const char *text)
{
    return must((char *)ctr_pool_text(&request->filter.pool, text));
}

void request_add_arena(struct request *request, const char *name)
{
    each_item(known, request->arenas)
        if (!strcmp(known, name))
            return;
    APPEND(&request->arenas, request_keep_text(request, name));
}

void request_release(struct request *request)
{
    ctr_filter_release(&request->filter);
    free(request->pids.items);
    free(request->arenas.items);
    free(request->earlier.items);
    free(request->paths.items);
    free(request->by.items);
    free(request->telling_keys.items);
    free(request->expressions.items);
    *request = (struct request){0};
}
