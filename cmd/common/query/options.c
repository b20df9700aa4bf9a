/* Takes a request's options from the command line. */
#include "common/query/options.h"

#include "common/base/list.h"
#include "common/base/message.h"
#include "common/base/values.h"

#include <errno.h>
#include <limits.h>

int take_pid(void *target, const char *value, struct ctr_error *error)
{
    int64_t pid;

    if (parse_integer(value, 1, INT_MAX, &pid, error))
        return ctr_fail(error, EINVAL, "not a process id (-P takes a program's name)");
    APPEND(&((struct request *)target)->pids, (pid_t)pid);
    return 0;
}

int take_program(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_program(&((struct request *)target)->filter, value, error);
}

int take_label(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_label(&((struct request *)target)->filter, value, error);
}

int take_selector(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_select(&((struct request *)target)->filter, value, error);
}

int take_exclude(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_exclude(&((struct request *)target)->filter, value, error);
}

int take_kinds(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_kinds(&((struct request *)target)->filter, value, error);
}

void request_complete(struct request *request, char **selectors)
{
    struct ctr_error error;

    for (; selectors && *selectors; selectors++)
        if (take_selector(request, *selectors, &error))
            die("selector '%.200s': %s", *selectors, error.text);
    if (request->daemon && request->direct)
        die("--daemon and --direct exclude each other");
    if (request->daemon && request->paths.count)
        die("--daemon and --from exclude each other");
    if (period_is_span(&request->period))
        request->type = REQUEST_INCREASE;
}
