/* Gets one reply from a URL, a file or a command, within limits on its size and its time. */
#ifndef CTR_POLL_FETCH_H
#define CTR_POLL_FETCH_H

#include "common/base/text.h"
#include "snapshot/error.h"

#define MAX_REPLY_SIZE ((size_t)64 << 20)

struct poll_source {
    const char *url, *path; /* one of these three is set */
    char **command;
    int64_t timeout;
    int stop; /* a fetch gives up once this descriptor is readable */
};

struct poll_reply {
    struct text text;
    int64_t written; /* when a regular file was, by the wall clock; else 0 */
};

/* For a URL, call this once, first. Dies if it could never be fetched. */
void url_prepare(const struct poll_source *source);

/* Replaces the reply. Fails with -EINTR if it is time to stop. */
int fetch(const struct poll_source *source, struct poll_reply *reply, struct ctr_error *error);

/* Between fetch.c and url.c. reply_add() fails once the reply is too large. */
int fetch_url(const struct poll_source *source, struct poll_reply *reply, struct ctr_error *error);
int reply_add(struct poll_reply *reply, const char *bytes, size_t size, struct ctr_error *error);
int fail_as_slow(const struct poll_source *source, struct ctr_error *error);

#endif
