/* The one user of libcurl, which is optional. It keeps the connection for the next time. */
#include "ctr-poll/fetch.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"

#include <errno.h>
#include <strings.h>

#ifdef HAVE_LIBCURL
#include <curl/curl.h>

#define ACCEPT "Accept: text/plain;version=0.0.4, application/openmetrics-text;q=0.5, */*;q=0.1"
#define MAX_REDIRECTS 5L

struct url_transfer {
    const struct poll_source *source;
    struct poll_reply *reply;
    struct ctr_error *error;
    int result;
};

static CURL *curl;
static struct curl_slist *headers;
static char cause[CURL_ERROR_SIZE];

static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
    struct url_transfer *transfer = context;

    transfer->result = reply_add(transfer->reply, bytes, size * count, transfer->error);
    return transfer->result ? 0 : size * count;
}

static int is_stopping(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    const struct url_transfer *transfer = context;

    return poll(&(struct pollfd){transfer->source->stop, POLLIN}, 1, 0) > 0;
}

void url_prepare(const struct poll_source *source)
{
    if (strncasecmp(source->url, "http://", 7) != 0 && strncasecmp(source->url, "https://", 8) != 0)
        die("a URL must start with http:// or https://");
    curl = must(curl_easy_init());
    headers = must(curl_slist_append(NULL, ACCEPT));
    curl_easy_setopt(curl, CURLOPT_URL, source->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "ctr-poll/" PACKAGE_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    /* To libcurl, 0 is no limit. */
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(source->timeout / MILLISECOND) + 1);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

int fetch_url(const struct poll_source *source, struct poll_reply *reply, struct ctr_error *error)
{
    struct url_transfer transfer = {source, reply, error};

    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
    CURLcode code = curl_easy_perform(curl);

    if (transfer.result || code == CURLE_OK)
        return transfer.result;
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return ctr_fail_system(error, EINTR);
    if (code == CURLE_OPERATION_TIMEDOUT)
        return fail_as_slow(source, error);
    return ctr_fail(error, EIO, "%s", *cause ? cause : curl_easy_strerror(code));
}

#else

void url_prepare(const struct poll_source *source)
{
    die("this was built without libcurl; use: ctr-poll -P NAME -- curl -sSf URL");
}

int fetch_url(const struct poll_source *source, struct poll_reply *reply, struct ctr_error *error)
{
    return ctr_fail_system(error, ENOSYS);
}

#endif
