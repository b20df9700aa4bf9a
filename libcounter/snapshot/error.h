/* The one way to report a failure: a negative errno, and a cause for the caller to print. */
#ifndef CTR_SNAPSHOT_ERROR_H
#define CTR_SNAPSHOT_ERROR_H

/* The place and the cause, such as "line 3: not a number". The caller adds the file's name. */
struct ctr_error {
    char text[512];
};

void ctr_error_format(struct ctr_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void ctr_error_system(struct ctr_error *error, int code);

/* Sets the cause and gives -code. */
#define ctr_fail(error, code, ...) (ctr_error_format(error, __VA_ARGS__), -(code))

/* The same, in the system's words for code: pass errno, or ENOMEM. */
static inline int ctr_fail_system(struct ctr_error *error, int code)
{
    ctr_error_system(error, code);
    return code > 0 ? -code : -1;
}

#endif
