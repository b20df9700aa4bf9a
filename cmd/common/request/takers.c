/* Adds to a request's filter. */
#include "common/request/takers.h"

#include "common/request/request.h"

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
