/* Processors' own event names, by libpfm4. A file apart, as its headers clash with the kernel's. */
#include "common/spawn/measure/event.h"

#include <errno.h>

#ifdef HAVE_LIBPFM
#include <perfmon/pfmlib_perf_event.h>

int encode_native_event(const char *name, struct kernel_event *event, struct ctr_error *error)
{
    struct perf_event_attr attributes = {.size = sizeof(attributes)};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof(request)};
    int result = pfm_initialize();

    if (result == PFM_SUCCESS)
        result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (result != PFM_SUCCESS)
        return ctr_fail(error, EINVAL, "libpfm4: %s", pfm_strerror(result));
    event->codes[0] = (struct event_code){
        attributes.type, {attributes.config, attributes.config1, attributes.config2}};
    event->code_count = 1;
    if (attributes.exclude_kernel != attributes.exclude_user)
        event->scope = attributes.exclude_kernel ? SCOPE_USER : SCOPE_KERNEL;
    return 0;
}
#else
int encode_native_event(const char *name, struct kernel_event *event, struct ctr_error *error)
{
    (void)name;
    (void)event;
    return ctr_fail(error, ENOSYS, "built without libpfm4");
}
#endif
