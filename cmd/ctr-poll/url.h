/* Fetches a URL with libcurl, which keeps the connection for the next time. */
#ifndef CTR_POLL_URL_H
#define CTR_POLL_URL_H

#include "ctr-poll/fetch.h"

/* Call this once, first. Dies if the URL could never be fetched. */
void url_prepare(const struct poll_source *source);

int fetch_url(const struct poll_source *source, struct poll_reply *reply, struct ctr_error *error);

#endif
